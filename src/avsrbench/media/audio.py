"""Any sound becomes 16 kHz mono, placed by its timestamps."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import av
import numpy as np

from avsrbench import limits
from avsrbench.media.container import CLOCK_JUMP, LONGEST_GAP, Container
from avsrbench.media.spool import Spool
from avsrbench.records import FRAME_RATE, SAMPLE_RATE

_SAMPLES_AT_ONCE = 1 << 16  # converting a codec's own small frames one by one takes four times as long
_SLACK = 0.5 / FRAME_RATE  # timestamps are rounded, so a smaller step is no gap


@dataclass(frozen=True)
class Soundtrack:
    samples: Spool
    start: float  # seconds from the start of the file to the first sample
    damage: str | None

    def between(self, start: float, end: float | None = None) -> Spool:
        """Silence stands in for what comes before the first sample; nothing is added after the last."""
        first = round((start - self.start) * SAMPLE_RATE)
        stop = len(self.samples) if end is None else first + round((end - start) * SAMPLE_RATE)
        part = Spool(np.int16)
        part.append_zeros(min(0, stop) - first)
        for chunk in self.samples.chunks(max(0, first), stop):
            part.append(chunk)
        return part


def read_soundtrack(path: Path) -> Soundtrack | None:
    """None if the file has no sound."""
    with closing(Container(path)) as container:
        if not container.file.streams.audio:
            return None
        stream = container.file.streams.audio[0]
        limits.check_length(path, float((stream.duration or 0) * (stream.time_base or 0)), limits.RECORDING_SECONDS)
        samples, start = Spool(np.int16), None
        read_so_far = f"What has been read of {path}"
        clock = 0.0  # the timestamp, in samples, that the first sample has by the present clock
        for time, run in _unbroken_runs(container.decode(stream, container.packets(stream))):
            if start is None:
                clock, start = time * SAMPLE_RATE, time - container.start
            gap = round(time * SAMPLE_RATE - clock) - len(samples)
            if not -1 < gap / SAMPLE_RATE < LONGEST_GAP:
                clock, gap = clock + gap, 0
                container.damage = CLOCK_JUMP
            samples.append_zeros(gap)
            for chunk in _resampled(run):
                samples.append(chunk[max(0, -gap) :])
                gap += len(chunk)
                limits.check_length(read_so_far, len(samples) / SAMPLE_RATE, limits.RECORDING_SECONDS)
            gc.collect(1)  # a spent resampler holds half a megabyte in a reference cycle
        return None if start is None else Soundtrack(samples, start, container.damage)


def _unbroken_runs(frames: Iterable[av.AudioFrame]) -> Iterator[tuple[float, Iterator[av.AudioFrame]]]:
    """Frames that follow each other without a gap and in one layout, with the time of the first."""
    start, expected, layout = 0.0, 0.0, None

    def run_of(frame: av.AudioFrame) -> tuple[float, object]:
        nonlocal start, expected, layout
        time = expected if frame.time is None else frame.time
        present = frame.format.name, frame.layout.name, frame.sample_rate
        if present != layout or abs(time - expected) > _SLACK:
            start, expected, layout = time, time, present
        expected += frame.samples / frame.sample_rate
        return start, layout

    return ((time, run) for (time, _), run in groupby(frames, run_of))


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    resampler, gathered = av.AudioResampler("s16", "mono", SAMPLE_RATE), av.AudioFifo()

    def convert(frame: av.AudioFrame | None) -> Iterator[np.ndarray]:
        return (converted.to_ndarray()[0] for converted in resampler.resample(frame))

    for frame in frames:
        frame.pts = None
        gathered.write(frame)
        if gathered.samples >= _SAMPLES_AT_ONCE:
            yield from convert(gathered.read())
    if gathered.samples:
        yield from convert(gathered.read())
    yield from convert(None)
