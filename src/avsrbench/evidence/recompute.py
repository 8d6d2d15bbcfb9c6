"""Computes score sheets again from the hypotheses, and compares tables with what they should hold."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from avsrbench.errors import UserError
from avsrbench.evidence.results import Job, Results
from avsrbench.manifests import read_manifest
from avsrbench.reporting.formats import FORMATS
from avsrbench.reporting.selection import Sheets
from avsrbench.reporting.stored import Address, StoredCell
from avsrbench.reporting.tables import Table
from avsrbench.scoring.sheets import Sheet

UNREADABLE = (UserError, OSError, LookupError, TypeError, ValueError)  # what a file that was edited by hand raises
_BETWEEN_CELLS = {".md": re.compile(r"(?<!\\)\|"), ".tex": re.compile(r"(?<!\\)&")}
_MARK = re.compile(r"CELLNUMBER(\d+)")


class Rescored(Sheets):
    """Scored afresh. Where that cannot be done, the stored sheet stands in, and `failures` says why."""

    def __init__(self, results: Results) -> None:
        super().__init__(results.folder)
        self._results = results
        self._manifest = lru_cache(maxsize=8)(lambda file: read_manifest(results.folder / file))
        self.failures: dict[str, str] = {}
        self.changed_ids: dict[str, set[str]] = {}  # for each sheet that differs from the stored one

    def __missing__(self, file: str) -> Sheet:
        job = self._results.job(file)
        if job is None or job["stage"] != "score":
            return super().__missing__(file)
        try:
            self[file] = sheet = self._score(job)
        except UNREADABLE as error:
            self.failures[file] = str(error)
            return super().__missing__(file)
        try:
            stored = Sheet.read(self.results / file)
            if stored != sheet:
                self.changed_ids[file] = {str(row[0]) for row in _rows(stored) ^ _rows(sheet)}
        except UNREADABLE:
            self.changed_ids[file] = set()
        return sheet

    def _score(self, job: Job) -> Sheet:
        from avsrbench.scoring.files import read_transcripts
        from avsrbench.scoring.score import score_decoded, score_imported

        settings, facts = job["settings"], job["facts"]
        manifest = next((self._manifest(file) for file in job["inputs"] if file.startswith("manifests/")), None)
        if "hypotheses" not in facts:
            shards = [self.results / file for file in job["inputs"] if file.startswith("hypotheses/")]
            return score_decoded(manifest or [], shards, settings["spell_digits"])
        path = self._results.locate(job, facts["hypotheses"])
        references = self._results.locate(job, facts["references"]) if "references" in facts else None
        found = read_transcripts(path, references, settings["layout"])
        # Ids that the config's selection left out were checked at the import, and the file's hash vouches for them.
        return score_imported(path, found, settings["spell_digits"], manifest, found.hypotheses)


def _rows(sheet: Sheet) -> set[tuple[object, ...]]:
    columns = sheet.columns | sheet.attributes
    return set(zip(sheet.columns["id"], *(columns[name] for name in sorted(columns)), strict=True))


def differing_fields(one: StoredCell, other: StoredCell) -> list[str]:
    def same(first: str, second: str) -> bool:
        try:
            return first == second or math.isclose(float(first), float(second), rel_tol=1e-12, abs_tol=1e-12)
        except ValueError:
            return False

    return [name for name, text in one.fields.items() if not same(text, other.fields[name])]


def differing_cells(table: Table, suffix: str, found: str) -> Iterator[Address]:
    """Those that the Markdown or LaTeX text `found` does not print as the table has them."""
    addresses = [Address(table.name, row, column) for row, column, _ in table.keyed()]
    numbers = iter(range(len(addresses)))
    # A copy with a number in each cell shows where the format puts it.
    marked = replace(
        table, cells=[[replace(c, value=f"CELLNUMBER{next(numbers)}") for c in row] for row in table.cells]
    )
    wanted, places, lines = (text.splitlines() for text in (FORMATS[suffix](table), FORMATS[suffix](marked), found))
    split = _BETWEEN_CELLS[suffix].split
    for tag, start, stop, first, last in SequenceMatcher(None, wanted, lines, autojunk=False).get_opcodes():
        for number in range(start, stop) if tag != "equal" else ():
            own = split(lines[first + number - start]) if stop - start == last - first else []
            expected = split(wanted[number])
            for index, place in enumerate(split(places[number])):
                if (mark := _MARK.search(place)) and (len(own) != len(expected) or own[index] != expected[index]):
                    yield addresses[int(mark[1])]
