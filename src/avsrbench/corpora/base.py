"""What every corpus module provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from avsrbench.records import Utterance
from avsrbench.schema import Schema

VIDEO_ABSENT = "its video is absent"
NO_TRANSCRIPT = "it has no transcript"


@dataclass(frozen=True)
class ZenodoRecord:
    number: int
    archives: str  # a regular expression for the names of the files that the reader needs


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
