"""Any program, in an environment of its own, that reads a manifest of clips and writes hypotheses."""

from avsrbench.recognizers.base import Family
from avsrbench.records import MODALITIES

FAMILY = Family(
    version=1,
    modalities=MODALITIES,
    recognizer="avsrbench.recognizers.command.recognizer:Command",
    settings={
        "command": {"type": "array", "items": {"type": ["string", "number"]}, "minItems": 1},
        "version": {"type": ["string", "number"]},  # only to be changed, when something that is not hashed has
        "batch_frames": {"type": "integer", "minimum": 1, "default": 50_000},  # half an hour, or 0.5 GB of video
    },
    files=("program", "checkpoint"),
    required=("command",),
)
