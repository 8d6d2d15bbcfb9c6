"""A score sheet: the counts of one model on one corpus, with all that tables filter on, stored by column."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.errors import UserError
from avsrbench.textfiles import check_format

FORMAT = {"format": "avsrbench scores", "version": 1}
_COUNTS = {
    "words",
    "substitutions",
    "deletions",
    "insertions",
    "characters",
    "character_errors",
    "visemes",
    "viseme_errors",
    "trials",
    "trial_errors",
    "truncated",
    "repeats",
}


@dataclass
class Sheet:
    columns: dict[str, list[Any]]
    attributes: dict[str, list[Any]]  # None where an utterance lacks one
    runs: list[dict[str, Any]] = field(default_factory=list)  # as in the hypothesis files
    lacks: dict[str, str] = field(default_factory=dict)  # why a column is absent

    def __post_init__(self) -> None:
        self._arrays: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.columns["id"])

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            values = self.columns[name] if name in self.columns else self.attributes.get(name, [None] * len(self))
            self._arrays[name] = np.array(values, np.int64 if name in _COUNTS else object)
        return self._arrays[name]

    @cached_property
    def is_scored(self) -> np.ndarray:
        return ~self["excluded"].astype(bool)

    @property
    def has_text(self) -> bool:
        """As opposed to a manifest's columns, timings, or the scores of speaker detection."""
        return "hypothesis" in self.columns

    def prefixed(self, prefix: str, name: str) -> np.ndarray:
        return _prefixed(prefix, tuple(self.columns[name]))

    @staticmethod
    def of_manifest(rows: Sequence[Mapping[str, Any]]) -> "Sheet":
        """The columns that do not depend on a model."""
        columns = {name: [row.get(name) for row in rows] for name in ("id", "speaker", "seconds", "excluded")}
        qualities = [row.get("quality", {}) for row in rows]
        columns |= {name: [one.get(name) for one in qualities] for name in ("method", "damage", "interpolated_share")}
        if any(talkers := [one.get("talker") for one in qualities]):
            columns["talker"] = talkers
        names = dict.fromkeys(name for row in rows for name in row.get("attributes", ()))
        return Sheet(columns, {name: [row["attributes"].get(name) for row in rows] for name in names})

    @staticmethod
    def read(path: Path) -> "Sheet":
        try:
            stored = json.loads(path.read_bytes())
        except ValueError as error:
            raise UserError(f"{path} is damaged ({error}). Delete it, and the workflow makes it again.") from None
        check_format(path, stored, FORMAT)
        return Sheet(stored["columns"], stored["attributes"], stored["runs"], stored["lacks"])

    def write(self, path: Path) -> None:
        stored = {
            **FORMAT,
            "runs": self.runs,
            "lacks": self.lacks,
            "columns": self.columns,
            "attributes": self.attributes,
        }
        path.write_text(json.dumps(stored, separators=(",", ":")) + "\n", encoding="utf-8")


@lru_cache(maxsize=32)
def _prefixed(prefix: str, names: tuple[str, ...]) -> np.ndarray:
    """Every model's sheet of a corpus has the same names, so they share one array."""
    return prefix + np.array(names, object)
