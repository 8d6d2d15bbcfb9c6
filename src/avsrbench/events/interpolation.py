"""Frames between frames, along optical flow, in a cascade of stages (section 3.2 of the LipsFlow paper)."""

from collections.abc import Sequence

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
    pairs, parts = len(frames) - 1, 1
    for factor in factors:
        earlier, later = frames[:-1, None], frames[1:, None]
        finer = frames.new_empty((pairs * parts * factor + 1, *size))
        finer[::factor] = frames
        for step in range(1, factor):
            share = step / factor
            times = (torch.arange(parts, device=frames.device, dtype=frames.dtype) + share) / parts
            velocity = torch.lerp(first, last, times.view(-1, 1, 1, 1)).flatten(0, 1)
            before = sample(earlier, torch.add(grid, velocity, alpha=-share / parts))
            after = sample(later, torch.add(grid, velocity, alpha=(1 - share) / parts))
            finer[step::factor] = torch.lerp(before, after, share)[:, 0]
        frames, parts = finer, parts * factor
    return frames
