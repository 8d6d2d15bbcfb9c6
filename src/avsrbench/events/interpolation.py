"""Frames between frames, along optical flow, in a cascade of stages (section 3.2 of the LipsFlow paper)."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from avsrbench.events import FACTORS
from avsrbench.events.warp import grid_steps, pixel_grid, sample
from avsrbench.records import LIP_HEIGHT, LIP_WIDTH


def interpolate(frames: Tensor, flow: Tensor, factors: Sequence[int] = FACTORS) -> Tensor:
    """From T x H x W to ((T - 1) x the product of `factors` + 1) x H x W. The given frames stay as they are.

    `flow` is what `optical_flow` gives for the 128 x 64 crops, of which `frames` may be a shrunk copy.
    """
    if len(frames) < 2:
        return frames
    size = frames.shape[1:]
    flow = functional.interpolate(flow.to(frames).flatten(0, 1), size, mode="bilinear")
    forward, backward = grid_steps(flow, LIP_HEIGHT, LIP_WIDTH).unflatten(0, (-1, 2)).unbind(1)
    grid = pixel_grid(frames)
    # The velocity at each pixel changes evenly from the forward flow to the reverse of the backward flow.
    first, last = forward[:, None], -backward[:, None]

    def between(earlier: Tensor, later: Tensor, share: float) -> Tensor:
        parts = len(earlier) // len(first)  # into which earlier stages have cut each pair of given frames
        times = (torch.arange(parts, device=frames.device, dtype=frames.dtype) + share) / parts
        velocity = torch.lerp(first, last, times.view(-1, 1, 1, 1)).flatten(0, 1)
        before = sample(earlier[:, None], torch.add(grid, velocity, alpha=-share / parts))
        after = sample(later[:, None], torch.add(grid, velocity, alpha=(1 - share) / parts))
        return torch.lerp(before, after, share)[:, 0]

    return cascade(frames, factors, between)


def cascade(frames: Tensor, factors: Sequence[int], between: Callable[[Tensor, Tensor, float], Tensor]) -> Tensor:
    """Multiply the frame rate by each factor in turn. `between` gives the frames a share of the way through pairs."""
    for factor in factors if len(frames) > 1 else ():
        finer = frames.new_empty(((len(frames) - 1) * factor + 1, *frames.shape[1:]))
        finer[::factor] = frames
        for step in range(1, factor):
            finer[step::factor] = between(frames[:-1], frames[1:], step / factor)
        frames = finer
    return frames
