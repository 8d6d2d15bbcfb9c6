"""From clips to signed voxel grids (Zhu et al., 2019), which both baselines read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from avsrbench.events import Settings
from avsrbench.events.simulation import simulate
from avsrbench.recognizers.event_baselines import Voxels
from avsrbench.records import FRAME_RATE, Clip, Events

_MAX_SHIFT = 4  # pixels: the published random crop takes 88 of the central 96
_FEWEST_FRAMES = 2  # batch norm cannot train on one


def events_of(clip: Clip, simulation: Mapping[str, Any]) -> Events:
    if clip.events is not None:
        return clip.events
    assert clip.lips is not None
    return simulate(clip.lips, Settings(**simulation), clip.flow)


def voxel_grids(
    streams: Sequence[Events], voxels: Voxels, device: str, *, words: bool, jitter: bool = False
) -> tuple[list[Tensor], Tensor]:
    """For each of `voxels.bins`, batch x bins x height x width, padded with zeros; and each clip's number of frames."""
    fixed = voxels.word_frames if words else None
    lengths = [fixed or max(_FEWEST_FRAMES, round(events.microseconds * FRAME_RATE / 1e6)) for events in streams]
    size = (voxels.height // voxels.shrink, voxels.width // voxels.shrink)
    grids = [torch.zeros(len(streams), max(lengths) * bins, *size, device=device) for bins in voxels.bins]
    for index, (events, frames) in enumerate(zip(streams, lengths, strict=True)):
        seen = _in_window(events, voxels, device, jitter)
        for grid, bins in zip(grids, voxels.bins, strict=True):
            _add_events(grid[index, : frames * bins], *seen)
    return grids, torch.tensor(lengths, device=device)


def _in_window(events: Events, voxels: Voxels, device: str, jitter: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Each event's time as a share of the clip, its place in a flattened bin, and its sign."""
    t, x, y, p = (
        torch.from_numpy(values.astype(kind)).to(device)
        for values, kind in ((events.t, np.float64), (events.x, np.int32), (events.y, np.int32), (events.p, np.float32))
    )
    right, down = torch.randint(-_MAX_SHIFT, _MAX_SHIFT + 1, (2,)).tolist() if jitter else (0, 0)
    x -= (events.width - voxels.width) // 2 + right
    y -= (events.height - voxels.height) // 2 + down
    if jitter and torch.rand(()) < 0.5:
        x = voxels.width - 1 - x
    inside = (x >= 0) & (x < voxels.width) & (y >= 0) & (y < voxels.height)
    places = y // voxels.shrink * (voxels.width // voxels.shrink) + x // voxels.shrink
    return t / events.microseconds, places * inside, (2 * p - 1) * inside  # masking is faster than selecting


def _add_events(grid: Tensor, times: Tensor, places: Tensor, signs: Tensor) -> None:
    """An event is shared between the two nearest bins, of which the first and last lie at the clip's ends."""
    positions = times * (len(grid) - 1)
    earlier, later_share = positions.long(), positions.frac().float()
    cells, area = grid.view(-1), grid[0].numel()
    cells.index_add_(0, earlier * area + places, signs * (1 - later_share))
    cells.index_add_(0, (earlier + 1) * area + places, signs * later_share)
