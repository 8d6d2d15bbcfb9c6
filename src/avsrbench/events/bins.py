"""Events as counts on a regular grid: the one form in which simulated and real events reach a model."""

import numpy as np
import torch
from torch import Tensor

from avsrbench.records import Events


def binned(events: Events, rate: int, shrink: int = 1, device: torch.device | str = "cpu") -> Tensor:
    """float32 counts: bins x 2 (OFF, ON) x H / shrink x W / shrink, rounded up, with `rate` bins a second."""
    bins = max(1, -(-events.microseconds * rate // 1_000_000))
    height, width = -(-events.height // shrink), -(-events.width // shrink)
    step = events.t.astype(np.int64) * rate // 1_000_000
    places = ((step * 2 + events.p) * height + events.y // shrink) * width + events.x // shrink
    counts = torch.zeros(bins * 2 * height * width, device=device)
    counts.index_add_(0, torch.from_numpy(places).to(device), counts.new_ones(()).expand(len(places)))
    return counts.view(bins, 2, height, width)
