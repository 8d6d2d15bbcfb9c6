"""From lip crops to events, a few frames at a time, so that memory does not depend on the length of a clip."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from avsrbench import limits
from avsrbench.events import FRAME_MICROSECONDS, STEP_RATE, Settings
from avsrbench.events.flow import optical_flow
from avsrbench.events.interpolation import interpolate
from avsrbench.events.rules import SensorRule, adjacent_rule, log_intensity
from avsrbench.media.spool import Spool
from avsrbench.progress import progress
from avsrbench.records import FRAME_RATE, Events

PAIRS_AT_ONCE = 4  # of frames; their 80 steps stay in the processor's cache
_PAIRS_FOR_RIFE = 16  # a network wants larger batches

Frames = np.ndarray | Spool | Any  # uint8 T x H x W; the last is an HDF5 dataset


def simulate(lips: Frames, settings: Settings, flow: np.ndarray | None = None, device: str = "cpu") -> Events:
    """`flow` is that of `optical_flow`, if it is known already. RIFE runs on `device`, and needs no flow."""
    parts = list(simulate_parts(lips, settings, flow, device))
    t, x, y, p = (np.concatenate([getattr(part, name) for part in parts]) for name in "txyp")
    return replace(parts[-1], t=t, x=x, y=y, p=p)


def simulate_parts(
    lips: Frames, settings: Settings, flow: np.ndarray | None = None, device: str = "cpu"
) -> Iterator[Events]:
    """The same events in at least one part. Times count from the start of the clip, whose length each part has."""
    limits.check_length("A clip", len(lips) // FRAME_RATE, limits.EVENT_SECONDS)
    return events_of_steps(_steps(lips, settings.rife, flow, device), settings, len(lips) * FRAME_MICROSECONDS)


def events_of_steps(parts: Iterable[Tensor], settings: Settings, microseconds: int) -> Iterator[Events]:
    """From grey frames at 500 a second, in parts that each begin with the last frame of the one before."""
    assert settings.threshold is not None
    rule: Callable[[Tensor], Tensor] = partial(adjacent_rule, threshold=settings.threshold)
    if settings.rule == "sensor":
        rule = SensorRule(settings.threshold)
    done = 0
    for frames in parts:
        yield events_of_counts(rule(log_intensity(frames)), STEP_RATE, microseconds, first_step=done)
        done += len(frames) - 1


def events_of_counts(
    counts: Tensor, rate: int = STEP_RATE, microseconds: int | None = None, first_step: int = 0
) -> Events:
    """From whole numbers, steps x H x W, with ON above zero. A pixel's events are spread evenly over their step."""
    steps, height, width = counts.shape
    signed = counts.detach().to("cpu", torch.int16 if counts.is_floating_point() else counts.dtype).numpy().ravel()
    places = np.flatnonzero(signed != 0)  # several times as fast as on the numbers themselves
    found = signed[places]
    repeats = np.abs(found).astype(np.int64)
    share: np.ndarray | float = 0.5
    if several := bool(len(repeats) and repeats.max() > 1):
        places, found = places.repeat(repeats), found.repeat(repeats)
        share = (np.arange(len(places)) - (repeats.cumsum() - repeats).repeat(repeats) + 0.5) / repeats.repeat(repeats)
    step = places // (height * width)
    # Rounded inwards, so that an event is in its own step's bin at any rate.
    start, stop = (-(-(first_step + step + after) * 1_000_000 // rate) for after in (0, 1))
    t = (start + (share * (stop - start)).astype(np.int64)).astype(np.uint32)
    order = np.argsort(t, kind="stable") if several else slice(None)
    y, x = np.divmod((places - step * (height * width))[order].astype(np.uint32), width)
    microseconds = -(-(first_step + steps) * 1_000_000 // rate) if microseconds is None else microseconds
    p = (found[order] > 0).view(np.uint8)
    return Events(t[order], x.astype(np.uint16), y.astype(np.uint16), p, width, height, microseconds)


def _steps(lips: Frames, rife: Path | None, flow: np.ndarray | None, device: str) -> Iterator[Tensor]:
    pairs = _PAIRS_FOR_RIFE if rife else PAIRS_AT_ONCE
    starts = range(0, max(1, len(lips) - 1), pairs)
    for first in progress(starts, len(starts), "Parts turned into events"):
        stop = first + pairs
        part = lips.read(first, stop + 1) if isinstance(lips, Spool) else lips[first : stop + 1]
        frames = torch.tensor(np.ascontiguousarray(part), dtype=torch.float32)
        if rife:
            yield load_rife(rife, device)(frames.to(device))
        else:
            yield interpolate(frames, torch.tensor(optical_flow(part) if flow is None else flow[first:stop]))


@lru_cache(maxsize=1)
def load_rife(weights: Path, device: str) -> Callable[[Tensor], Tensor]:
    from avsrbench.events.rife import Rife

    return Rife(weights, device)
