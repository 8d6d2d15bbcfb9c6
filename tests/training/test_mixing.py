from collections import Counter

import pytest
import torch

from avsrbench.networks.padding import within
from avsrbench.training.mixing import Mixing

LENGTHS = torch.tensor([100, 80])
STREAM = (within(LENGTHS, 100) * torch.tensor([[1.0], [3.0]]))[:, :, None]


@pytest.fixture(scope="module")
def draws():
    torch.manual_seed(0)
    return [Mixing.draw(LENGTHS) for _ in range(1000)]


def test_the_chances_are_the_papers(draws):
    chances = {kind: count / len(draws) for kind, count in Counter(draw.kind for draw in draws).items()}
    assert chances == pytest.approx({"mixup": 0.3, "cutmix": 0.3, "occlusion": 0.2, "identity": 0.2}, abs=0.04)


def test_a_transcript_weighs_what_its_clip_does(draws):
    for mixing in draws[:100]:
        lengths, mixed, absent = mixing(LENGTHS, STREAM, None)
        assert absent is None
        assert not mixed[~within(lengths, 100)].any()
        if mixing.mixes:
            expected = sum(share * texts[1] for share, texts in mixing.targets([1.0, 3.0]))
            assert mixed[1, :80].mean() == pytest.approx(expected, abs=0.03)
        else:
            assert mixing.targets(["a", "b"]) == [(1.0, ["a", "b"])]


@pytest.mark.parametrize(("kind", "least", "most"), [("cutmix", 25, 50), ("occlusion", 5, 15)])
def test_one_stretch_is_replaced(draws, kind, least, most):
    for mixing in (draw for draw in draws[:100] if draw.kind == kind):
        changed = (mixing(LENGTHS, STREAM)[1] != STREAM)[0, :, 0].nonzero()[:, 0]
        assert least <= len(changed) == changed[-1] - changed[0] + 1 <= most
