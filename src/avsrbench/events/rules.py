"""When a change of brightness is an event. Both rules give signed counts: steps x H x W, with ON above zero."""

import torch
from torch import Tensor

# In grey levels. Without it the log of black is infinite, and one level of noise in the dark is a large contrast.
EPSILON = 8.0


def log_intensity(frames: Tensor) -> Tensor:
    """Of grey levels from 0 to 255."""
    return torch.log(frames + EPSILON)


def adjacent_rule(levels: Tensor, threshold: Tensor | float) -> Tensor:
    """Eq. 1: one event where the log intensity differs from the frame before by more than the threshold."""
    change = levels.diff(dim=0)
    return (change > threshold).to(torch.int8) - (change < -threshold).to(torch.int8)


def sensor_rule(levels: Tensor, threshold: Tensor | float, reference: Tensor) -> Tensor:
    """One event for each whole threshold between the log intensity and its level at the pixel's last event.

    `reference` (H x W) holds those levels, and is brought up to date in place. At first it is a copy of `levels[0]`.
    """
    counts = torch.empty_like(levels[1:])
    threshold = torch.as_tensor(threshold).to(levels)
    for level, count in zip(levels[1:], counts, strict=True):
        torch.sub(level, reference, out=count).div_(threshold).trunc_()
        reference.addcmul_(count, threshold)
    return counts.to(torch.int16)
