"""Event streams: simulated from the lips of a video, or read from a sensor's files."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from avsrbench.records import FRAME_RATE
from avsrbench.schema import Schema

# Raise the first when the same video and track give other lip crops or flow, and the second when the same crops and
# settings give other events. Whatever was made from them is then made again.
LIPS_VERSION = 1
EVENTS_VERSION = 1

FACTORS = (2, 2, 5)
STEP_RATE = FRAME_RATE * math.prod(FACTORS)  # interpolated frames a second
FRAME_MICROSECONDS = 1_000_000 // FRAME_RATE

DEFAULT_THRESHOLDS = {"adjacent": 0.01, "sensor": 0.2}
SETTINGS: dict[str, Schema] = {
    "rule": {"enum": list(DEFAULT_THRESHOLDS), "default": "adjacent"},
    "threshold": {"type": "number", "minimum": 0.001, "maximum": 5},  # its default depends on the rule
    "rife": {"type": "string", "minLength": 1},  # the path of RIFE's weights
}


@dataclass(frozen=True)
class Settings:
    """How frames become events."""

    rule: str = "adjacent"
    threshold: float | None = None  # None becomes the rule's default
    rife: Path | None = None  # without these weights, frames are interpolated along classical flow

    def __post_init__(self) -> None:
        if self.threshold is None:
            object.__setattr__(self, "threshold", DEFAULT_THRESHOLDS[self.rule])

    def facts(self) -> dict[str, Any]:
        """What an event file and its provenance say of how it was made."""
        method = "rife" if self.rife else "dis"
        return {"origin": "simulated", "rule": self.rule, "threshold": self.threshold, "interpolation": method}
