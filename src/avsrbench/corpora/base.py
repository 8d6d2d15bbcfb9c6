"""What every corpus module provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from avsrbench.records import Utterance
from avsrbench.schema import Schema

VIDEO_ABSENT = "its video is absent"
NO_TRANSCRIPT = "it has no transcript"


@dataclass(frozen=True)
class ZenodoRecord:
    number: int
    archives: str  # a regular expression for the names of the files that the reader needs


@dataclass(frozen=True)
class LabelledTrack:
    """One face in one shot, and whether it speaks in each frame."""

    id: str
    film: str
    video: Path | None  # None if the film is absent
    labels: Path  # the file that lists it
    times: np.ndarray  # N seconds into the film, rising
    boxes: np.ndarray  # N x 4: left, top, right and bottom, as shares of the picture
    speaking: np.ndarray  # N truth values: it speaks, and can be heard


@dataclass(frozen=True)
class SpeakerLabels:
    """For a corpus that says who speaks when. Each function is called as `read` is."""

    files: Callable[..., list[Path]]
    films: Callable[..., dict[str, Path]]  # those that are there, by id
    tracks: Callable[..., Iterable[LabelledTrack]]
    has_text: Callable[..., bool]  # whether the user has added transcripts


@dataclass(frozen=True)
class CorpusFormat:
    title: str  # as printed in tables
    condition: str  # the kind of speech, in a few words
    layout: str  # completes "Expected ...", for a root that holds nothing
    read: Callable[..., Iterable[Utterance]]  # called with the root, and each setting by keyword; opens no media
    settings: Mapping[str, Schema] = field(default_factory=dict)  # JSON Schema, with defaults
    spell_digits: bool = False  # whether "7" and "seven" are one word in scoring
    paper_utterances: int | None = None  # as counted in the AVSRBench paper
    zenodo: ZenodoRecord | None = None  # for a corpus that anyone may download
    sensor: bool = False  # each utterance's `video` is a file of a sensor's events: there are no faces and no sound
    labels: SpeakerLabels | None = None
