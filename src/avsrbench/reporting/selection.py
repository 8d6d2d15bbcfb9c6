"""The utterances behind a cell: rows of score sheets or manifests that pass its filters."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.errors import UserError, some_of, unknown
from avsrbench.manifests import read_manifest
from avsrbench.reporting.catalog import NotAvailableError
from avsrbench.reporting.filters import passes
from avsrbench.scoring.sheets import Sheet


def is_manifest(file: str) -> bool:
    return file.endswith(".jsonl")


class Sheets(dict[str, Sheet]):
    """Those of a results folder by their relative paths, each read once."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self.computed: dict[str, Any] = {}  # cells by their spec, since a table may use one several times

    def __missing__(self, file: str) -> Sheet:
        path = self.results / file
        self[file] = Sheet.of_manifest(read_manifest(path)) if is_manifest(file) else Sheet.read(path)
        return self[file]


class Selection:
    def __init__(self, sheets: Sheets, sources: Sequence[Mapping[str, str]], where: Mapping[str, Any]) -> None:
        self.sources = sources
        self.sheets = [sheets[source["file"]] for source in sources]
        self.expected = [_passing(sheet, where) for sheet in self.sheets]
        self._scored = [mask & sheet.is_scored for sheet, mask in self._with(self.expected)]
        self.utterances = sum(int(mask.sum()) for mask in self._scored)
        self.excluded = sum(int(mask.sum()) for mask in self.expected) - self.utterances

    def __getitem__(self, column: str) -> np.ndarray:
        """Over the utterances that are scored."""
        return np.concatenate([sheet[column][mask] for sheet, mask in self._with(self._scored)])

    def with_excluded(self, column: str) -> np.ndarray:
        return np.concatenate([sheet[column][mask] for sheet, mask in self._with(self.expected)])

    def check_fields(self, names: Iterable[str]) -> None:
        known = {name for sheet in self.sheets for name in (*sheet.columns, *sheet.attributes, *sheet.lacks)}
        if (self.utterances or self.excluded) and (stray := [name for name in names if name not in known]):
            raise UserError(f"A table's `list` has an {unknown('field', stray[0], known)}")

    def total(self, *columns: str) -> int:
        return sum(int(self[column].sum()) for column in columns)

    def require(self, column: str) -> np.ndarray:
        """A column that not every sheet has."""
        if reason := next((sheet.lacks[column] for sheet in self.sheets if column in sheet.lacks), None):
            raise NotAvailableError(reason)
        return self[column]

    def names(self, column: str) -> np.ndarray:
        """Ids or speakers, kept apart between corpora."""
        parts = zip((source["corpus"] for source in self.sources), self._with(self._scored), strict=True)
        return np.concatenate([sheet.prefixed(f"{corpus}:", column)[mask] for corpus, (sheet, mask) in parts])

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        return [run for sheet in self.sheets for run in sheet.runs]

    def _with(self, masks: list[np.ndarray]) -> list[tuple[Sheet, np.ndarray]]:
        return list(zip(self.sheets, masks, strict=True))


def may_be_shown(attributes: Mapping[str, Any]) -> bool:
    """A person who gave no consent to publishing appears in no picture and no clip."""
    return str(attributes.get("consent", True)).lower() in ("true", "yes", "1")


def _passing(sheet: Sheet, where: Mapping[str, Any]) -> np.ndarray:
    mask = np.ones(len(sheet), bool)
    for name, wanted in where.items():
        values = sheet.attributes.get(name, sheet.columns.get(name))
        if values is None:
            raise NotAvailableError(
                f"no utterance has '{name}' (they have {some_of([*sheet.attributes, 'speaker'], 9)})"
            )
        verdicts = {value: passes(value, wanted) for value in set(values)}
        mask &= np.array([verdicts[value] for value in values], bool)
    return mask
