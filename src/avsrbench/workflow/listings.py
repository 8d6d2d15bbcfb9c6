"""A corpus's utterances as they were when the run began. All its jobs see the same ones, and none lists again."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from avsrbench.provenance import atomic
from avsrbench.records import Utterance
from avsrbench.textfiles import read_rows, write_rows

FORMAT = {"format": "avsrbench listing", "version": 1}
_FIELDS = [field.name for field in fields(Utterance)]
_FILES = ("video", "audio", "landmarks")


def write_listing(destination: Path, utterances: Iterable[Utterance]) -> None:
    with atomic(destination) as path:
        write_rows(path, FORMAT, map(_row, utterances))


def read_listing(path: Path) -> list[Utterance]:
    return [*map(_utterance, read_rows(path, FORMAT)[1])]


def _row(utterance: Utterance) -> dict[str, Any]:
    row = {name: value for name in _FIELDS if (value := getattr(utterance, name)) not in (None, ())}
    return row | {name: str(row[name]) for name in _FILES if name in row}


def _utterance(row: dict[str, Any]) -> Utterance:
    row |= {name: Path(row[name]) for name in _FILES if name in row}
    if "span" in row:
        row["span"] = tuple(row["span"])
    if "boxes" in row:
        row["boxes"] = tuple(map(tuple, row["boxes"]))
    return Utterance(**row)
