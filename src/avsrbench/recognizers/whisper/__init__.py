"""Whisper (Radford et al., 2023), from Hugging Face."""

from avsrbench.recognizers.base import PRECISION, Family

FAMILY = Family(
    version=1,
    modalities=("ao",),
    recognizer=f"{__name__}.recognizer:Whisper",
    settings={
        "beam": {"type": "integer", "minimum": 1, "maximum": 100, "default": 1},
        "language": {"type": "string", "default": "en"},
        "precision": PRECISION,
    },
)
