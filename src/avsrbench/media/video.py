"""Any video becomes a stream of pictures at 25 a second, chosen by their timestamps."""

import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition

from avsrbench import limits
from avsrbench.errors import UnreadableError
from avsrbench.media.container import CLOCK_JUMP, LONGEST_GAP, Container
from avsrbench.media.degradations import degrader
from avsrbench.media.picture import Axes, Picture
from avsrbench.records import FRAME_RATE, Degradation

_HALF_FRAME = 0.5 / FRAME_RATE
_MISSING_END = 0.5  # seconds by which an intact file's header and its frames may disagree


@dataclass(frozen=True, slots=True)
class _Shown:
    picture: Picture
    start: float
    end: float  # as the frame itself says; the next frame's start overrides it


class VideoReader(Container):
    """Reads forwards only, and decodes no frame twice. Times are seconds from the start of the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        streams = [stream for stream in self.file.streams.video if not stream.disposition & Disposition.attached_pic]
        if not streams or streams[0].codec_context is None:
            self.close()
            raise UnreadableError(f"{path} has no video stream{' in a known codec' if streams else ''}.")
        self._stream = stream = streams[0]
        try:
            self._check_size(stream.width, stream.height)
        except UnreadableError:
            self.close()
            raise
        self.frame_rate = float(stream.average_rate or stream.guessed_rate or FRAME_RATE)
        self.position = -math.inf  # nothing earlier can be read any more
        self.frames_read = 0
        self.degradation: Degradation | None = None  # of the pictures that are asked for next
        self.longest: float = limits.RECORDING_SECONDS  # of one call of `pictures`
        self._wanted = -math.inf
        self._frames = self._timed_frames()
        self._shown: deque[_Shown] = deque()  # the present frame and the next

    @property
    def seconds(self) -> float | None:
        """How long the file says that it is."""
        end = _declared_end(self._stream, float(self._stream.time_base or 0)) - self.start
        return end if end > _HALF_FRAME else (self.file.duration or 0) / av.time_base or None

    def first_time(self) -> float:
        """When the first picture appears. Ask before reading."""
        if not self._look_ahead(1):
            raise UnreadableError(f"{self.path} cannot be read: no frame of it decodes.")
        return self._shown[0].start

    def check_length(self, start: float, end: float | None) -> None:
        """By the file's header, so that nothing is decoded in vain."""
        what = self.path if end is None else f"The span from {start:g} s of {self.path}"
        limits.check_length(what, round((end or self.seconds or 0) - start, 1), self.longest)

    def pictures(self, start: float, end: float | None = None) -> Iterator[Picture]:
        """At least one, unless the video is over by `start`."""
        self.check_length(start, end)
        count = math.inf if end is None else max(1, round((end - start) * FRAME_RATE))
        self._wanted = start
        degrade = self.degradation and degrader(self.degradation, (end or self.seconds or math.inf) - start)
        number = 0
        while number < count:
            self.position = time = start + number / FRAME_RATE
            while self._look_ahead(2) and time > _handover(self._shown[0], self._shown[1]):
                self._shown.popleft()
            last = len(self._shown) < 2
            if last and (not self._shown or time + (_HALF_FRAME if number else 0) >= self._shown[0].end):
                return
            if end is None and number > self.longest * FRAME_RATE:  # the header gave no length, or a wrong one
                limits.check_length(f"What has been read of {self.path}", number / FRAME_RATE, self.longest)
            yield degrade(self._shown[0].picture, number) if degrade else self._shown[0].picture
            number += 1

    def _check_size(self, width: int, height: int) -> None:
        if width * height > limits.FRAME_WIDTH * limits.FRAME_HEIGHT:
            most = f"{limits.FRAME_WIDTH} x {limits.FRAME_HEIGHT}"
            raise UnreadableError(f"{self.path} has frames of {width} x {height}; the limit is {most}. Scale it down.")

    def _look_ahead(self, count: int) -> bool:
        while len(self._shown) < count and (shown := next(self._frames, None)):
            self._shown.append(shown)
        return len(self._shown) >= count

    def _timed_frames(self) -> Iterator[_Shown]:
        stream = self._stream
        tick, aspect = float(stream.time_base or 0), float(stream.sample_aspect_ratio or 1)
        clock, previous, axes = self.start, None, None
        for frame in self.decode(stream, self._needed_packets(tick)):
            self._check_size(frame.width, frame.height)  # it may change within a stream
            axes = axes or _axes(frame)
            expected = previous.end if previous else 0.0
            stamp = frame.best_effort_timestamp
            start = expected if stamp is None else stamp * tick - clock
            if previous and not -1 < start - previous.start < max(0, self._wanted - previous.start) + LONGEST_GAP:
                clock, start = clock + start - expected, expected
                self.damage = CLOCK_JUMP
            length = frame.duration * tick if frame.duration else 1 / self.frame_rate
            previous = _Shown(Picture(frame, self.frames_read, aspect, axes), start, start + length)
            self.frames_read += 1
            yield previous
        declared = _declared_end(stream, tick) - self.start
        if previous and previous.end < declared - _MISSING_END:
            self.damage = f"the video ends at {previous.end:.2f} s of {declared:.2f} s"

    def _needed_packets(self, tick: float) -> Iterator[av.Packet]:
        """Leaves out each group of pictures that is over before the wanted time. Unlike seeking, this is exact."""
        held: list[av.Packet] = []
        for packet in self.packets(self._stream):
            early = packet.pts is not None and packet.pts * tick - self.start < self._wanted - _HALF_FRAME
            if early and packet.is_keyframe:
                self.frames_read += len(held)
                held.clear()
            held.append(packet)
            if not early:
                yield from held
                held.clear()
        yield from held


def _axes(frame: av.VideoFrame) -> Axes:
    """From the tag that turns or mirrors the picture, to the nearest quarter turn."""
    tag = frame.side_data.get("DISPLAYMATRIX")
    if tag is None:
        return 1, 1j
    a, b, _, c, d = np.frombuffer(bytes(tag), np.int32)[:5].tolist()
    if abs(a) >= abs(c):
        return math.copysign(1, a), 1j * math.copysign(1, d)
    return 1j * math.copysign(1, c), math.copysign(1, b)


def _declared_end(stream: av.VideoStream, tick: float) -> float:
    clock = re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", ""))  # Matroska's way
    if clock and not stream.duration:
        return float(clock[1]) * 3600 + float(clock[2]) * 60 + float(clock[3])
    return ((stream.start_time or 0) + (stream.duration or 0)) * tick


def _handover(shown: _Shown, following: _Shown) -> float:
    """The nearer frame wins, but one that is held for long stays until the next is due."""
    return following.start - min((following.start - shown.start) / 2, _HALF_FRAME)
