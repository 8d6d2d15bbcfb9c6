"""From clips to what the network reads."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from avsrbench import limits
from avsrbench.errors import UserError
from avsrbench.events import STEP_RATE
from avsrbench.events.bins import binned
from avsrbench.events.flow import optical_flow
from avsrbench.events.interpolation import interpolate
from avsrbench.events.rife import Rife
from avsrbench.events.rules import log_intensity
from avsrbench.networks.padding import with_rows
from avsrbench.recognizers.lipsflow.presets import Sizes
from avsrbench.records import FRAME_RATE, LIP_HEIGHT, LIP_WIDTH, Clip

_MOST_CELLS = limits.LIPSFLOW_SECONDS * STEP_RATE * LIP_HEIGHT * LIP_WIDTH  # bins x pixels, with which memory grows


class Signal(NamedTuple):
    """One clip, in frames of 40 ms. Lips give `frames` and `changes`, and a sensor gives `events`."""

    frames: Tensor | None = None  # frames x height x width, in log intensity
    changes: Tensor | None = None  # frames x bins x height x width: the difference in Eq. 1
    events: Tensor | None = None  # frames x bins x (OFF, ON) x height x width, 0 or 1


class Reader:
    def __init__(self, sizes: Sizes, input: str, device: str, rife: Path | None = None) -> None:
        self._sizes, self._input, self._device = sizes, input, device
        self._rife = Rife(rife, device) if rife else None

    @torch.no_grad()
    def __call__(self, clip: Clip) -> Signal:
        self.check_length(clip, "A clip")
        # Half precision would be coarser than the thresholds.
        with torch.autocast(torch.device(self._device).type, enabled=False):
            return self._from_sensor(clip) if clip.lips is None else self._from_lips(clip)

    def longest_seconds(self, clip: Clip) -> float:
        """Of pictures of this clip's size."""
        pixels = math.prod(picture_size(clip)) / self._sizes.shrink**2
        return _MOST_CELLS / (pixels * FRAME_RATE * self._sizes.bins_per_frame)

    def check_length(self, clip: Clip, what: object) -> None:
        limits.check_length(what, round(clip.seconds, 1), self.longest_seconds(clip))

    def _from_sensor(self, clip: Clip) -> Signal:
        assert clip.events
        if self._input != "events":
            raise UserError(
                f"This LipsFlow model reads video frames (`input: {self._input}`); the clip has only events."
            )
        bins = self._sizes.bins_per_frame
        fired = binned(clip.events, FRAME_RATE * bins, self._sizes.shrink, self._device).clamp_(max=1)
        return Signal(events=with_rows(fired, math.ceil(len(fired) / bins) * bins).unflatten(0, (-1, bins)))

    def _from_lips(self, clip: Clip) -> Signal:
        assert clip.lips is not None
        sizes, lips = self._sizes, self._tensor(clip.lips)
        frames = functional.avg_pool2d(lips, sizes.shrink)
        if self._input == "rgb":
            return Signal(log_intensity(frames))
        if self._rife:
            dense = functional.avg_pool2d(self._rife(lips, sizes.factors), sizes.shrink)
        else:
            flow = optical_flow(clip.lips) if clip.flow is None else clip.flow
            dense = interpolate(frames, self._tensor(flow), sizes.factors)
        changes = with_rows(log_intensity(dense).diff(dim=0), len(frames) * sizes.bins_per_frame)
        return Signal(log_intensity(frames), changes.unflatten(0, (len(frames), -1)))

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(np.ascontiguousarray(values), device=self._device).float()  # torch refuses a mirrored view


def picture_size(clip: Clip) -> tuple[int, int]:
    return (clip.events.height, clip.events.width) if clip.lips is None and clip.events else (LIP_HEIGHT, LIP_WIDTH)


def frame_counts(signals: Sequence[Signal]) -> Tensor:
    streams = [next(stream for stream in signal if stream is not None) for signal in signals]
    return torch.tensor([len(stream) for stream in streams], device=streams[0].device)


def jittered(signal: Signal) -> Signal:
    """Up to a tenth faster or slower, shifted by up to a sixteenth of its height, and mirrored half of the time."""
    tempo, down, across, mirror = (2 * torch.rand(4) - 1).tolist()

    def moved(stream: Tensor) -> Tensor:
        kept = torch.linspace(0, len(stream) - 1, round(len(stream) * (1 + tempo / 10)), device=stream.device)
        reach = stream.shape[-2] // 16 + 0.5
        top, left = round(down * reach), round(across * reach)
        stream = functional.pad(stream[kept.round().long()], (left, -left, top, -top))
        return stream.flip(-1) if mirror > 0 else stream

    return Signal(*(None if stream is None else moved(stream) for stream in signal))
