"""Spiking neurons and their synapses.

Inputs are laid out as in torch's `PackedSequence`: the first frame of every clip, then the second, with the longest
clip first. `steps` holds how many clips reach each frame.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

_THRESHOLD = 1.0
_SHARPNESS = 2.0  # of the error function whose slope stands in for that of a spike


class Neurons(nn.Module):
    """Parametric leaky integrate-and-fire neurons (Fang et al., 2021), which share one learned time constant."""

    def __init__(self) -> None:
        super().__init__()
        self.rate_logit = nn.Parameter(torch.zeros(()))  # of 1 / tau, so tau starts at two frames

    def forward(self, current: Tensor, steps: Sequence[int]) -> Tensor:
        rate = self.rate_logit.float().sigmoid()
        return _IntegrateAndFire.apply(rate * current.float(), 1 - rate, steps).to(current.dtype)


class _IntegrateAndFire(torch.autograd.Function):
    """H[t] = drive[t] + leak V[t - 1]; S[t] = H[t] >= 1; V[t] = H[t] (1 - S[t]). No gradient passes the reset's S.

    Written out, it keeps only H for the backward pass, where autograd would keep several tensors for every frame.
    """

    @staticmethod
    def forward(ctx: Any, drive: Tensor, leak: Tensor, steps: Sequence[int]) -> Tensor:
        charged = drive.clone()
        frames = charged.split(list(steps))
        for before, now in pairwise(frames):
            before = before[: len(now)]
            now.addcmul_(before.masked_fill(before >= _THRESHOLD, 0), leak)
        ctx.save_for_backward(charged, leak)
        ctx.steps = list(steps)
        return (charged >= _THRESHOLD).to(drive.dtype)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        charged, leak = ctx.saved_tensors
        slope = (charged - _THRESHOLD).square_().mul_(-(_SHARPNESS**2)).exp_().mul_(_SHARPNESS / math.sqrt(math.pi))
        of_charge, of_potential = slope.mul_(gradients[0]), torch.zeros_like(charged)
        frames = list(zip(*(x.split(ctx.steps) for x in (of_charge, of_potential, charged >= _THRESHOLD)), strict=True))
        for (later, _, _), (now, passed, fired) in pairwise(reversed(frames)):
            passed[: len(later)] = later
            now.addcmul_(passed.masked_fill_(fired, 0), leak)
        return of_charge, of_potential.mul_(charged).sum(), None


class Synapses(nn.Module):
    """Stateful synapses (Fang et al., 2020): a current that each spike raises by one, and that decays between them."""

    def __init__(self) -> None:
        super().__init__()
        self.rate_logit = nn.Parameter(torch.zeros(()))

    def forward(self, spikes: Tensor, steps: Sequence[int]) -> Tensor:
        kept = 1 - (1 - spikes.float()) * self.rate_logit.float().sigmoid()
        currents = [torch.zeros_like(kept[: steps[0]])]
        for share, fired in zip(kept.split(list(steps)), spikes.float().split(list(steps)), strict=True):
            currents.append(fired.addcmul(currents[-1][: len(fired)], share))
        return torch.cat(currents[1:]).to(spikes.dtype)
