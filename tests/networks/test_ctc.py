import math

import pytest
import torch

from avsrbench.networks.ctc import ctc_loss


def loss_of(spelling, done):
    """Of the sentence 1 2, for a network that is sure of this token in each frame."""
    logits = 30.0 * torch.nn.functional.one_hot(torch.tensor([[int(token) for token in spelling]]), 3)
    sentence = torch.tensor([[1, 2]])
    return ctc_loss(logits.log_softmax(2), torch.tensor([len(spelling)]), sentence, torch.tensor([2]), done).item()


@pytest.mark.parametrize("poor", ["1122000000", "0000120000"], ids=["at the edge", "in a burst"])
def test_a_poor_alignment_costs_only_early_in_training(poor):
    assert loss_of(poor, done=0) > 1 > loss_of("0011002200", done=0)
    assert loss_of(poor, done=1) == pytest.approx(0, abs=1e-4)


def test_the_guided_loss_fades_into_the_plain_one():
    generator = torch.Generator().manual_seed(0)
    log_probabilities = torch.randn(2, 9, 4, generator=generator).log_softmax(2)
    # Any edge at all holds the first frame, so no token is likely there anyway.
    log_probabilities[:, 0] = torch.tensor([0, -99, -99, -99])
    batch = torch.tensor([9, 6]), torch.tensor([[1, 2, 3], [3, 1, 0]]), torch.tensor([3, 2])
    plain, last_guided = (ctc_loss(log_probabilities, *batch, done).item() for done in (1, 0.599))
    assert math.isclose(plain, last_guided, rel_tol=1e-5)


def test_the_guided_gradient_is_exact():
    logits = torch.randn(2, 12, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    batch = torch.tensor([12, 8]), torch.tensor([[1, 1], [3, 0]]), torch.tensor([2, 1])
    assert torch.autograd.gradcheck(lambda x: ctc_loss(x.log_softmax(2), *batch, done=0), logits)
