"""When a change of brightness is an event. Both rules give signed counts: steps x H x W, with ON above zero."""

import torch
from torch import Tensor

# In grey levels. Without it the log of black is infinite, and one level of noise in the dark is a large contrast.
EPSILON = 8.0


def log_intensity(frames: Tensor) -> Tensor:
    """Of grey levels from 0 to 255."""
    return (frames + EPSILON).log_()


def adjacent_rule(levels: Tensor, threshold: Tensor | float) -> Tensor:
    """Eq. 1: one event where the log intensity differs from the frame before by more than the threshold."""
    change = levels.diff(dim=0)
    return (change > threshold).to(torch.int8) - (change < -threshold).to(torch.int8)


class SensorRule:
    """One event for each whole threshold between the log intensity and its level at the pixel's last event.

    Call it with the parts of a clip in turn, each beginning with the last frame of the one before.
    """

    def __init__(self, threshold: Tensor | float) -> None:
        self._threshold = threshold
        self._start: Tensor | None = None

    def __call__(self, levels: Tensor) -> Tensor:
        if self._start is None:
            self._start, self._rung = levels[:1].clone(), levels.new_zeros(levels.shape[1:])
        # A pixel's reference climbs a ladder of whole thresholds, so no rounding error builds up. It stays on its
        # rung for as long as that is one of the two around the present level.
        heights = (levels - self._start).div_(self._threshold)
        rungs, above = heights.floor(), heights.ceil_()
        rung = self._rung
        for below, over in zip(rungs, above, strict=True):
            rung = torch.clamp(rung, below, over, out=below)
        self._rung = rung.clone()
        return rungs.to(torch.int16).diff(dim=0)
