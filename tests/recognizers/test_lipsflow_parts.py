import math
from functools import partial

import pytest
import torch

from avsrbench.downloads import obtain
from avsrbench.events.rules import adjacent_rule
from avsrbench.recognizers.lipsflow.alignment import Progress, aligned
from avsrbench.recognizers.lipsflow.lexicon import Lexicon
from avsrbench.recognizers.lipsflow.network import Design, Network
from avsrbench.recognizers.lipsflow.paths import Diffusion, StraightFlow
from avsrbench.recognizers.lipsflow.presets import PRESETS
from avsrbench.recognizers.lipsflow.sentence import SentenceLoss
from avsrbench.recognizers.lipsflow.speaker import info_nce
from avsrbench.recognizers.lipsflow.thresholds import ThresholdMap
from avsrbench.recognizers.lipsflow.vocabulary import Vocabulary, as_text, until_pad

TEXTS = ["it's five o'clock", "lipreading isn't easy", "set blue at z zero"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def minilm():
    return obtain("sentence-transformers/all-MiniLM-L6-v2")


@pytest.mark.parametrize(("preset", "millions"), [("compact", 45.8), ("full", 158.5)])
def test_the_presets_have_their_stated_sizes(preset, millions):
    with torch.device("meta"):
        network = Network(Design(PRESETS[preset].sizes, "events", "flow", ["a"] * 29_524, 100, 768, 14))
    assert sum(value.numel() for value in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.05)


def test_the_quantiser_is_eq_1_forwards_and_a_sigmoid_backwards():
    levels, layer = torch.randn(9, 8, 8) / 50, ThresholdMap(0.01)
    frames, changes, weights = levels[:-1:4], levels.diff(dim=0).view(2, 4, 8, 8), torch.randn(2, 4, 2, 8, 8)
    events = layer.events(frames, changes)
    assert torch.equal((events[:, :, 1] - events[:, :, 0]).flatten(0, 1), adjacent_rule(levels, 0.01).float())

    soft = ((changes.abs() / layer(frames, changes)[:, None] - 1) / 0.5).sigmoid()
    relaxed = torch.stack([soft * (changes < 0), soft * (changes > 0)], dim=2)
    found, expected = (torch.autograd.grad((x * weights).sum(), layer.output.weight) for x in (events, relaxed))
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)


def test_slots_pool_the_clip_in_order():
    shares = torch.tensor([[0, 0.25, 0.25, 0, 0.75, 0.25]])
    weights = aligned(torch.eye(6)[None], Progress(shares, torch.empty(0)).positions(torch.tensor([3])), slots=4)[0]
    expected = [[0, 0.5, 0.5, 0, 0, 0], [0, 0, 0, 0, 1, 0], [0, 0, 0, 0, 0.5, 0.5], [0] * 6]
    torch.testing.assert_close(weights, torch.tensor(expected))


@pytest.mark.parametrize("path", [StraightFlow(), Diffusion()], ids=["flow", "diffusion"])
@pytest.mark.parametrize("steps", [1, 2, 50])
def test_with_a_perfect_network_a_sample_keeps_to_its_path(path, steps):
    x_1, times = torch.full((1, 20_000, 1), 3.0), []

    def perfect(x_t, t):
        times.append(t.item())
        mean, deviation = (path.at(t, *ends).item() for ends in torch.tensor([[0.0, 3.0], [1.0, 0.0]]))
        assert (x_t.mean().item(), x_t.std().item()) == pytest.approx((mean, deviation), abs=0.03)
        return x_1

    torch.testing.assert_close(path.sample(perfect, partial(torch.randn_like, x_1), steps), x_1)
    assert times == pytest.approx([step / steps for step in range(steps)])


def test_the_speaker_loss_wants_one_place_for_each_speaker():
    halves = torch.eye(2)[[0, 0, 1]].expand(2, -1, -1)
    assert info_nce(halves, ["a", "a", "b"]) == pytest.approx(math.log(3) * 4 / 6, abs=1e-3)
    assert info_nce(halves, ["a", "b", "b"]) > 3
    assert info_nce(halves, ["a", "a", ""]) == 0


@pytest.mark.parametrize("whole", [False, True])
def test_real_embeddings_lead_back_to_their_text(minilm, whole):
    vocabulary = Vocabulary(minilm, TEXTS, whole)
    embeddings = vocabulary.embeddings()
    lexicon = Lexicon(*embeddings.shape, width=256)
    lexicon.tie(embeddings)
    assert len(embeddings) == (29_524 if whole else vocabulary.seen)
    for text in TEXTS:
        x_1 = lexicon.targets(torch.tensor([*vocabulary.encode(text), 0, 1]))
        assert torch.equal(lexicon(x_1).argmax(1), lexicon.nearest(x_1))
        assert as_text(until_pad(lexicon.nearest(x_1).tolist()), vocabulary.pieces) == text


def test_the_sentence_loss_measures_meaning(minilm):
    texts = ["i love you", "i like you", "the red bat"]
    vocabulary = Vocabulary(minilm, texts, whole=False)
    tokens = torch.tensor([[*vocabulary.encode(text), 0] for text in texts])
    logits = 100.0 * torch.nn.functional.one_hot(tokens)
    same, alike, other = SentenceLoss(minilm, vocabulary.pieces, "cpu")(logits, tokens[[0] * 3], torch.tensor([3] * 3))
    assert same < 1e-6 < alike < other
