"""The description inside a checkpoint that this project trained. Reading it needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from avsrbench.textfiles import check_format

FORMAT = {"format": "avsrbench model", "version": 1}
_KEY = "avsrbench"


def as_metadata(description: Mapping[str, Any]) -> dict[str, str]:
    # One entry, because safetensors writes several in an order that changes from run to run.
    return {_KEY: json.dumps({**FORMAT, **description})}


def read_description(checkpoint: Path) -> dict[str, Any] | None:
    """Its `family`, `modality`, `trained_on` and what the family added; None for any other file or folder."""
    if not checkpoint.is_file():
        return None
    try:
        with safe_open(checkpoint, framework="numpy") as file:
            text = (file.metadata() or {}).get(_KEY)
    except SafetensorError:
        return None
    if text is None:
        return None
    description = json.loads(text)
    check_format(checkpoint, description, FORMAT)
    return description
