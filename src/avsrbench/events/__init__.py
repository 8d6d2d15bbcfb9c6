"""Event streams: simulated from the lips of a video, or read from a sensor's files."""

import math

from avsrbench.records import FRAME_RATE
from avsrbench.schema import Schema

# Raise the first when the same video and track give other lip crops or flow, and the second when the same crops and
# settings give other events. Whatever was made from them is then made again.
LIPS_VERSION = 1
EVENTS_VERSION = 1

FACTORS = (2, 2, 5)
STEP_RATE = FRAME_RATE * math.prod(FACTORS)  # interpolated frames a second
STEP_MICROSECONDS = 1_000_000 // STEP_RATE

DEFAULT_THRESHOLDS = {"adjacent": 0.01, "sensor": 0.2}
SETTINGS: dict[str, Schema] = {
    "rule": {"enum": list(DEFAULT_THRESHOLDS), "default": "adjacent"},
    "threshold": {"type": "number", "minimum": 0.001, "maximum": 5},  # its default depends on the rule
    "rife": {"type": "string", "minLength": 1},  # the path of RIFE's weights
}
