"""The small records that stages hand to each other."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

FRAME_RATE = 25
SAMPLE_RATE = 16_000
SAMPLES_PER_FRAME = SAMPLE_RATE // FRAME_RATE
CROP_SIZE = 96
LIP_HEIGHT, LIP_WIDTH = 64, 128
_LONGEST_PHRASE = 100  # words; it keeps the search for loops linear

Modality = Literal["vo", "ao", "av"]
MODALITIES: tuple[Modality, ...] = ("vo", "ao", "av")

Attribute = str | int | float | bool
# Seconds into the recording, then left, top, right and bottom as shares of the picture's width and height.
TimedBox = tuple[float, float, float, float, float]


@dataclass(frozen=True, slots=True)
class Degradation:
    """A seeded change to the raw video, made before faces are looked for."""

    kind: Literal["rapid_motion", "low_light", "occlusion"]
    seed: int  # of this utterance


@dataclass(frozen=True, slots=True)
class Utterance:
    """One thing that one person said, as a corpus describes it."""

    id: str
    speaker: str
    text: str
    video: Path
    audio: Path | None = None  # a separate file that starts with the video; otherwise the video's own sound
    span: tuple[float, float] | None = None  # seconds into a longer recording
    landmarks: Path | None = None  # 68 points per source frame, if the user has them
    cropped: bool = False  # the video shows only the mouth already
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    excluded: str | None = None  # why no model is scored on it
    degradation: Degradation | None = None
    boxes: tuple[TimedBox, ...] = ()  # where the talker's face is, in order of time, if others may be in view


@dataclass(frozen=True)
class Events:
    """Changes of brightness in order of time, from a sensor or simulated from video."""

    t: np.ndarray  # uint32, microseconds from the start of the clip
    x: np.ndarray  # uint16
    y: np.ndarray  # uint16
    p: np.ndarray  # uint8: 1 is brighter (ON), and 0 is darker (OFF)
    width: int
    height: int
    microseconds: int  # the length of the clip; every t is below it


@dataclass(frozen=True)
class Clip:
    """What a recogniser reads. The streams start together, but need not end together."""

    video: np.ndarray | None = None  # uint8, T x 96 x 96, grey, 25 frames a second
    audio: np.ndarray | None = None  # int16, 16 kHz, mono
    # A family that reads events gets either `lips` or `events` in place of `video`.
    lips: np.ndarray | None = None  # uint8, T x 64 x 128, grey, 25 frames a second
    flow: np.ndarray | None = None  # of `lips`, if it has been worked out already; see `events.flow`
    events: Events | None = None  # from a sensor

    @property
    def seconds(self) -> float:
        if (frames := self.video if self.lips is None else self.lips) is not None:
            return len(frames) / FRAME_RATE
        if self.events is not None:
            return self.events.microseconds / 1e6
        return 0.0 if self.audio is None else len(self.audio) / SAMPLE_RATE

    def digest(self) -> str:
        """Equal for clips with equal content, whatever they are called."""
        digest = hashlib.sha256()
        streams = [self.video if self.lips is None else self.lips, self.audio]
        if events := self.events:
            extent = np.array([events.width, events.height, events.microseconds])
            streams += [events.t, events.x, events.y, events.p, extent]
        for stream in streams:
            digest.update(b"-" if stream is None else hashlib.sha256(np.ascontiguousarray(stream).data).digest())
        return digest.hexdigest()


@dataclass(frozen=True)
class Hypothesis:
    text: str
    tokens: list[int] = field(default_factory=list)  # without start and end marks
    score: float | None = None  # the model's own log score
    truncated: bool = False  # the search reached its length limit
    repeats: bool = False  # the text goes round in a loop; `Recognizer.transcribe` sets it
    speaker: list[float] | None = None  # an embedding of who is talking, from a model that makes one


def repeats_itself(text: str) -> bool:
    """Whether a phrase comes three times in a row and fills six words, or a syllable comes six times in one word."""
    words = re.findall(r"[\w']+", text.casefold())
    for period in range(1, min(len(words) // 3, _LONGEST_PHRASE) + 1):
        run = period
        for word, earlier in zip(words[period:], words, strict=False):
            run = run + 1 if word == earlier else period
            if run >= max(3 * period, 6):
                return True
    return any(re.search(r"(\D{1,12})\1{5}", word) for word in words)


def fit_audio(audio: np.ndarray, frames: int) -> np.ndarray:
    """Cut or zero-pad to 640 samples for each video frame."""
    samples = frames * SAMPLES_PER_FRAME
    return np.pad(audio[:samples], (0, max(0, samples - len(audio))))


def stable_hash(*parts: object) -> int:
    """A 64-bit number that is the same in every process: for shards, samples and seeds."""
    return int.from_bytes(hashlib.sha256("\0".join(map(str, parts)).encode()).digest()[:8])
