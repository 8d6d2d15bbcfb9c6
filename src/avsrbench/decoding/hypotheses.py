"""The file of one shard's raw hypotheses."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from avsrbench.textfiles import read_rows, write_rows

FORMAT = {"format": "avsrbench hypotheses", "version": 1}


def write_hypotheses(path: Path, runs: Sequence[Mapping[str, Any]], rows: Iterable[Mapping[str, Any]]) -> None:
    """A row has an `id`, and either a hypothesis's fields and its `run`, or why it is `excluded`.

    A run is one process's share of the work: its device, time, memory, commit and SLURM job.
    """
    write_rows(path, {**FORMAT, "runs": runs}, rows)


def read_hypotheses(path: Path) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The runs and the rows."""
    header, rows = read_rows(path, FORMAT)
    return header["runs"], rows
