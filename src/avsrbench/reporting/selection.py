"""The utterances behind a cell: rows of score sheets or manifests that pass its filters."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.errors import some_of
from avsrbench.manifests import read_manifest
from avsrbench.reporting.catalog import NotAvailableError
from avsrbench.scoring.intervals import Counts
from avsrbench.scoring.sheets import Sheet


class Sheets(dict[str, Sheet]):
    """Those of a results folder by their relative paths, each read once."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self.computed: dict[str, Any] = {}  # cells by their spec, since a table may use one several times

    def __missing__(self, file: str) -> Sheet:
        path = self.results / file
        self[file] = Sheet.of_manifest(read_manifest(path)) if path.suffix == ".jsonl" else Sheet.read(path)
        return self[file]


class Selection:
    def __init__(self, sheets: Sheets, sources: Sequence[Mapping[str, str]], where: Mapping[str, Any]) -> None:
        self._corpora = [source["corpus"] for source in sources]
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

    def total(self, *columns: str) -> int:
        return sum(int(self[column].sum()) for column in columns)

    def counts(self, errors: Sequence[str], length: str) -> Counts:
        return Counts(self.names("id"), self.names("speaker"), np.sum([self[name] for name in errors], 0), self[length])

    def names(self, column: str) -> np.ndarray:
        """Ids or speakers, kept apart between corpora."""
        parts = zip(self._corpora, self._with(self._scored), strict=True)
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
        verdicts = {value: _passes(value, wanted) for value in set(values)}
        mask &= np.array([verdicts[value] for value in values], bool)
    return mask


def _passes(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):
        return any(_passes(value, one) for one in wanted)
    if isinstance(wanted, Mapping) and "present" in wanted:
        return (value is not None) == wanted["present"]
    if value is None:
        return False
    if isinstance(wanted, bool):  # YAML reads yes and no as truth values, and a spreadsheet's stay text
        return str(value).lower() in (("true", "yes") if wanted else ("false", "no"))
    if isinstance(wanted, str) and isinstance(value, str):
        return value == wanted
    if isinstance(wanted, Mapping):
        return wanted.get("from", -np.inf) <= _number(value) < wanted.get("below", np.inf)
    return _number(value) == _number(wanted) or str(value).lower() == wanted


def _number(value: Any) -> float:
    try:
        return float(str(value))
    except ValueError:
        return np.nan
