"""The file of one shard's raw hypotheses."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.records import Hypothesis
from avsrbench.textfiles import read_rows, write_rows

FORMAT = {"format": "avsrbench hypotheses", "version": 1}

_EMBEDDING = np.dtype("<f2")  # a cosine keeps three decimals, at an eighth of the size of JSON's numbers


def as_row(hypothesis: Hypothesis) -> dict[str, Any]:
    row = asdict(hypothesis)
    if (speaker := row.pop("speaker")) is not None:
        row["speaker"] = b64encode(np.array(speaker, _EMBEDDING).tobytes()).decode()
    return row


def write_hypotheses(path: Path, runs: Sequence[Mapping[str, Any]], rows: Iterable[Mapping[str, Any]]) -> None:
    """A row has an `id`, and either a hypothesis's fields and its `run`, or why it is `excluded`.

    A run is one process's share of the work: its device, time, memory, commit and SLURM job.
    """
    write_rows(path, {**FORMAT, "runs": runs}, rows)


def read_hypotheses(path: Path) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The runs and the rows. A `speaker` embedding comes as an array."""
    header, rows = read_rows(path, FORMAT)
    for row in rows:
        if "speaker" in row:
            row["speaker"] = np.frombuffer(b64decode(row["speaker"]), _EMBEDDING).astype(np.float32)
    return header["runs"], rows
