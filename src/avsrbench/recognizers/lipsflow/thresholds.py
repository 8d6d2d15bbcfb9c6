"""Eq. 1 with a learned threshold for each pixel and frame."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_LOG_RANGE = 2.0  # a threshold stays within e^2 of its start, so that no pixel falls silent for good
_SOFTNESS = 0.5  # of the step in the backward pass, as a share of the threshold


class ThresholdMap(nn.Module):
    """A small CNN on a frame, and on how much that frame changes."""

    def __init__(self, start: float, width: int = 8) -> None:
        super().__init__()
        self.start = start
        self.hidden = nn.Conv2d(2, width, 4, stride=4)
        self.output = nn.Conv2d(width, 1, 3, padding=1)
        for parameter in self.output.parameters():
            nn.init.zeros_(parameter)

    def forward(self, frames: Tensor, changes: Tensor) -> Tensor:
        """Takes the fields of a `Signal`, and gives frames x height x width."""
        shading = frames - frames.mean((1, 2), keepdim=True)
        activity = (changes.abs().mean(1) / self.start).log1p()
        coarse = self.output(functional.silu(self.hidden(torch.stack([shading, activity], dim=1)))).float()
        thresholds = self.start * (_LOG_RANGE * coarse.tanh()).exp()
        return functional.interpolate(thresholds, frames.shape[1:], mode="bilinear")[:, 0]

    def events(self, frames: Tensor, changes: Tensor) -> Tensor:
        """Frames x bins x (OFF, ON) x height x width."""
        return _Quantiser.apply(changes, self(frames, changes)[:, None])


class _Quantiser(torch.autograd.Function):
    """A step forwards and a sigmoid backwards. It keeps only its inputs, which at 500 Hz halves the memory."""

    @staticmethod
    def forward(context: Any, changes: Tensor, thresholds: Tensor) -> Tensor:
        context.save_for_backward(changes, thresholds)
        return torch.stack([changes < -thresholds, changes > thresholds], dim=2).float()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        changes, thresholds = context.saved_tensors
        ratio = changes.abs().div_(thresholds)
        soft = (ratio - 1).div_(_SOFTNESS).sigmoid_()
        slope = ratio.mul_(soft).mul_(soft.neg_().add_(1))
        fired = torch.where(changes > 0, gradient[:, :, 1], gradient[:, :, 0])
        return None, slope.mul_(fired).sum(1, keepdim=True) / (-_SOFTNESS * thresholds)
