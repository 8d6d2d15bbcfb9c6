"""Reads a finished table or figure back: its CSV, with each cell joined to its spec in the recorded layout."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from avsrbench.reporting.cells import Cell, decimals_of
from avsrbench.reporting.formats import CSV_COLUMNS
from avsrbench.reporting.layout import Layout, Spec
from avsrbench.reporting.tables import key
from avsrbench.scoring.intervals import Interval


class Address(NamedTuple):
    table: str
    row: str
    column: str

    def __str__(self) -> str:
        return f"{self.table} [{self.row}] [{self.column}]"


@dataclass(frozen=True)
class StoredCell:
    address: Address
    fields: Mapping[str, str]  # its line of the CSV
    spec: Spec
    utterance: str | None = None  # in a table that has a row for each utterance

    @property
    def cell(self) -> Cell:
        """Enough of it to be printed."""
        text, low, high = (self.fields[name] for name in ("value", "ci_low", "ci_high"))
        if not text and self.fields["note"]:
            return Cell(note=self.fields["note"])
        if self.utterance is not None or isinstance(self.spec.get("value"), str):
            return Cell(_unguarded(text), self.fields["origin"])
        try:
            interval = Interval(float(low), float(high), self.fields["resampled"] == "speakers") if low else None
            signed = "difference" in self.spec and not self.spec["absolute"]
            return Cell(float(text), self.fields["origin"], "", decimals_of(self.spec), signed, interval=interval)
        except ValueError:
            return Cell(_unguarded(text), self.fields["origin"])


def lists_utterances(layout: Layout) -> bool:
    return "examples" in layout or "list" in layout


def read_cells(path: Path, layout: Layout) -> dict[Address, StoredCell]:
    return parse_cells(path.read_bytes().decode("utf-8-sig", errors="replace"), layout)


def parse_cells(text: str, layout: Layout) -> dict[Address, StoredCell]:
    return {cell.address: cell for cell in _cells(text, layout)}


def spec_at(layout: Layout, address: Address) -> tuple[Spec, str | None]:
    """A cell's spec, and its utterance if the table has a row for each."""
    columns = list(map(key, layout["columns"]))
    for labels, specs in zip(layout["rows"], layout["cells"], strict=True):
        row = key(labels)
        if lists_utterances(layout) and (address.row == row or address.row.startswith(key([row, ""]))):
            filled = next((spec for spec in specs if "empty" not in spec), specs[0])
            own = "examples" in layout and address.column in columns
            return specs[columns.index(address.column)] if own else filled, address.row[len(key([row, ""])) :]
        if address.row == row and address.column in columns:
            return specs[columns.index(address.column)], None
    return {"empty": "the table's layout has no such cell"}, None


def _cells(text: str, layout: Layout) -> Iterator[StoredCell]:
    places = product(map(key, layout["rows"]), map(key, layout["columns"]))
    specs = {} if lists_utterances(layout) else dict(zip(places, chain(*layout["cells"]), strict=True))
    for line in csv.DictReader(io.StringIO(text, newline="")):
        fields = {name: line.get(name) or "" for name in CSV_COLUMNS}
        address = Address(layout["name"], _unguarded(fields["row"]), _unguarded(fields["column"]))
        spec, utterance = (specs[address[1:]], None) if address[1:] in specs else spec_at(layout, address)
        yield StoredCell(address, fields, spec, utterance)


def _unguarded(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    return text[1:] if text[:1] == "'" and text[1:].lstrip()[:1] in ("=", "+", "-", "@") else text
