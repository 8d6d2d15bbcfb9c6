"""From raw audio-visual speech corpora to traceable paper tables."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from avsrbench.recognizers import Recognizer, load_recognizer
    from avsrbench.records import Clip, Hypothesis

__all__ = ["Clip", "Hypothesis", "Recognizer", "load_recognizer"]

_HOMES = {"Clip": "records", "Hypothesis": "records", "Recognizer": "recognizers", "load_recognizer": "recognizers"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command pays only for what it runs.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
