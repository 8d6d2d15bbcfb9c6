"""What is found in a video: face tracks, and what each face does in each frame."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from avsrbench.faces.guide import thinned
from avsrbench.records import FRAME_RATE, TimedBox
from avsrbench.speakers.series import runs
from avsrbench.speakers.voice import Sound


@dataclass(eq=False)
class Track:
    """One face, in one shot, without a long gap. Each array has a row for every frame from `first` on."""

    first: int
    boxes: np.ndarray  # left, top, right and bottom, in pixels
    seen: np.ndarray  # False where the face is hidden, and its box interpolated
    picture_size: tuple[float, float]
    shot: int = 0
    person: int = 0  # tracks of one shot share it if a face comes back to its place
    confidence: float = 1.0  # the detector's mean score
    lips: np.ndarray = field(init=False)  # how far open, in eye spans; NaN where that cannot be measured
    scores: np.ndarray = field(init=False)  # LR-ASD's: 0 or more is speech; NaN where it was not needed
    sync: np.ndarray = field(init=False)  # correlation of lips and voice; NaN where it was not measured
    states: np.ndarray = field(init=False)
    refused: np.ndarray = field(init=False)  # True where only the check of sync keeps the face from being active

    def __post_init__(self) -> None:
        self.lips, self.scores, self.sync = np.full((3, len(self.boxes)), np.nan, np.float32)
        self.states = np.zeros(len(self.boxes), np.uint8)
        self.refused = np.zeros(len(self.boxes), bool)

    @property
    def stop(self) -> int:
        return self.first + len(self.boxes)

    @property
    def speaker(self) -> str:
        return f"speaker_{self.person + 1:02}"


class Segment(NamedTuple):
    """Frames of a track that are in one state."""

    track: Track
    first: int
    stop: int
    state: int

    @property
    def rows(self) -> slice:
        return slice(self.first - self.track.first, self.stop - self.track.first)


@dataclass(eq=False)
class Scene:
    start: float  # seconds from the start of the file to frame 0
    frames: int
    cuts: list[int]  # the first frame of every shot but the first
    tracks: list[Track]  # in order of their first frames
    sound: Sound | None = None  # None if nothing can be heard
    damage: str | None = None

    def time(self, frame: int) -> float:
        return self.start + frame / FRAME_RATE

    def segments(self) -> list[Segment]:
        """In order of time."""
        found = (
            Segment(track, track.first + first, track.first + stop, int(state))
            for track in self.tracks
            for state in np.unique(track.states)
            for first, stop in runs(track.states == state)
        )
        return sorted(found, key=lambda segment: (segment.first, segment.track.person))

    def timed_boxes(self, track: Track, rows: slice = slice(None)) -> tuple[TimedBox, ...]:
        """By which the cropper follows this face."""
        times = self.start + np.arange(*rows.indices(len(track.boxes))) / FRAME_RATE + track.first / FRAME_RATE
        return thinned(times, track.boxes[rows] / (track.picture_size * 2))


class InView:
    """Gives the tracks of each frame in turn, at a cost that does not grow with the video."""

    def __init__(self, tracks: list[Track]) -> None:
        self._coming = sorted(tracks, key=lambda track: -track.first)
        self._present: list[Track] = []

    def at(self, frame: int) -> Iterator[tuple[Track, int]]:
        """Each track with its row."""
        while self._coming and self._coming[-1].first <= frame:
            self._present.append(self._coming.pop())
        self._present = [track for track in self._present if frame < track.stop]
        return ((track, frame - track.first) for track in self._present)
