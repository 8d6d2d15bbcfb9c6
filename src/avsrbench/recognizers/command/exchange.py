"""The files that a command reads and writes. Both lists are JSON lines, one object for each clip."""

import json
import wave
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.errors import UserError, some_of
from avsrbench.records import SAMPLE_RATE, Clip, Hypothesis
from avsrbench.schema import validate
from avsrbench.textfiles import read_text

_HYPOTHESIS_FIELDS = {
    "text": {"type": "string"},
    "tokens": {"type": "array", "items": {"type": "integer"}},
    "score": {"type": ["number", "null"]},
    "truncated": {"type": "boolean"},
}
_ROW = {"type": "object", "required": ["id", "text"], "properties": {"id": {"type": "string"}, **_HYPOTHESIS_FIELDS}}


def write_manifest(path: Path, clips: Sequence[Clip]) -> list[str]:
    """Write the clips beside it, and give their ids."""
    rows = [_write_clip(clip, path.with_name(f"clip{number:06d}")) for number, clip in enumerate(clips)]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return [row["id"] for row in rows]


def read_hypotheses(path: Path, ids: Sequence[str]) -> list[Hypothesis]:
    """In the order of `ids`, each of which must come exactly once."""
    if not path.is_file():
        raise UserError("it wrote no file at {hypotheses}.")
    rows = [_parse(line, number) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    counts = Counter(row["id"] for row in rows)
    faults = {
        "ids that are not in the manifest": sorted(counts.keys() - set(ids)),
        "more than one hypothesis for": [name for name, count in counts.items() if count > 1],
        "no hypothesis (not even an empty text) for": [name for name in ids if name not in counts],
    }
    if found := [f"{fault}: {some_of(names)}" for fault, names in faults.items() if names]:
        raise UserError(f"it wrote {'; and '.join(found)}.")
    by_id = {row["id"]: Hypothesis(**{key: row[key] for key in _HYPOTHESIS_FIELDS if key in row}) for row in rows}
    return [by_id[name] for name in ids]


def _write_clip(clip: Clip, stem: Path) -> dict[str, Any]:
    row: dict[str, Any] = {"id": stem.name, "seconds": clip.seconds}
    if clip.video is not None:
        row["video"] = f"{stem}.npy"
        np.save(row["video"], clip.video)
    if clip.audio is not None:
        row["audio"] = f"{stem}.wav"
        with wave.open(row["audio"], "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, len(clip.audio), "NONE", ""))
            file.writeframes(clip.audio.tobytes())
    return row


def _parse(line: str, number: int) -> dict[str, Any]:
    where = f"line {number} of its hypotheses"
    try:
        row = json.loads(line)
    except ValueError:
        raise UserError(f'{where} is not JSON such as {{"id": "clip000000", "text": "hello"}}: {line[:80]}') from None
    validate(row, _ROW, where)
    return row
