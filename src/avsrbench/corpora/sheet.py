"""Reads the user's table of clips, as a spreadsheet saves it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from avsrbench.errors import UserError
from avsrbench.records import Attribute
from avsrbench.textfiles import read_text

_USUAL_NAMES = ("transcripts.csv", "transcripts.tsv")
_SYNONYMS = {
    "transcript": "text",
    "transcription": "text",
    "file": "video",
    "filename": "video",
    "file_name": "video",
    "path": "video",
    "start_time": "start",
    "end_time": "end",
}
_TIME = re.compile(r"(?:(?:(\d{1,9}):)?(\d{1,9}):)?((?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d\d?)?)")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,99})([.,]\d+)?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    where: str
    cells: dict[str, str]  # those that are not empty, by column
    decimal_comma: bool  # a file whose columns are parted by semicolons comes from a locale that writes 1,5

    def text(self) -> str:
        return " ".join(self.cells.get("text", "").split())

    def span(self) -> tuple[float, float] | None:
        if "start" not in self.cells and "end" not in self.cells:
            return None
        start, end = self.seconds("start"), self.seconds("end")
        if end <= start:
            raise UserError(
                f"{self.where}: the end ({self.cells['end']}) must come after the start ({self.cells['start']})."
            )
        return start, end

    def id(self, name: str, taken: dict[str, str]) -> str:
        """Its own, or else `name` and the span. `taken` holds the places of earlier rows, by id."""
        span = self.span()
        id_ = self.cells.get("id") or (f"{name}/{span[0] * 1000:07.0f}-{span[1] * 1000:07.0f}" if span else name)
        if taken.setdefault(id_, self.where) != self.where:
            raise UserError(f"{self.where}: the id '{id_}' is already that of {taken[id_]}.")
        return id_

    def attributes(self, own_columns: Collection[str]) -> dict[str, Attribute]:
        return {column: self.value(column) for column in self.cells if column not in own_columns}

    def seconds(self, column: str) -> float:
        cell = self.cells.get(column, "")
        if (time := _TIME.fullmatch(cell)) is None or self._ambiguous(cell):
            raise UserError(f"{self.where}: write {column} as seconds (75.5) or a clock time (1:15.5), not '{cell}'.")
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 6)

    def value(self, column: str) -> Attribute:
        """Numbers and truth values are typed, so that a filter such as `angle: 30` finds them.

        1.10 stays text, since it may be a version or a take. A filter on numbers finds that too.
        """
        cell = self.cells[column]
        if _NUMBER.fullmatch(cell) and not self._ambiguous(cell):
            written = cell.replace(",", ".")
            if not written.partition(".")[2].strip("0"):
                return int(Decimal(written))
            return float(written) if str(float(written)) == written else written
        return {"true": True, "false": False}.get(cell.lower(), cell)

    def _ambiguous(self, cell: str) -> bool:
        return not self.decimal_comma and _MAYBE_THOUSANDS.fullmatch(cell) is not None


def find_sheet(root: Path, named: str | None) -> Path | None:
    """The table that a corpus's `transcripts` names, or else one with a usual name in its root."""
    if named:
        return root / Path(named).expanduser()
    return next((root / name for name in _USUAL_NAMES if (root / name).is_file()), None)


def read_sheet(path: Path, keys: Sequence[str] = ("id", "video")) -> Iterator[Row]:
    """The rows under the header, which is the first line that names a `text` column and one of `keys`."""
    if not path.is_file():
        raise UserError(f"{path} does not exist. `transcripts` names a CSV file, from the corpus's root.")
    lines = io.StringIO(read_text(path)).readlines()
    skipped, delimiter, header = _find_header(path, lines, keys)
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise UserError(f"{path}, line {skipped}: more than one column means '{repeated[0]}'.")
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True)
    line = skipped + 1
    for record in _checked(reader, path):
        where, line = f"{path}, line {line}", skipped + reader.line_num + 1
        cells = [cell.strip() for cell in record]
        if not any(cells) or _columns(cells) == header:
            continue
        if any(cells[len(header) :]):
            raise UserError(f"{where}: more cells than columns. Put quotes around text that holds '{delimiter}'.")
        if any("\n" in cell and cell.count(delimiter) >= len(header) - 1 for cell in cells):
            raise UserError(f"{where}: a quote is not closed, so this row runs into the next.")
        yield Row(
            where, {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}, delimiter == ";"
        )


def _find_header(path: Path, lines: list[str], keys: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            [cells] = _checked(csv.reader([line], delimiter=delimiter, skipinitialspace=True), path)
            header = _columns(cells)
            if "text" in header and any(key in header for key in keys):
                return number, delimiter, header
    wanted = " or ".join(f"`{key}`" for key in keys)
    raise UserError(f"{path} has no header row with the column `text`, and {wanted}.")


def _checked(reader: Iterator[list[str]], path: Path) -> Iterator[list[str]]:
    try:
        yield from reader
    except csv.Error as error:
        raise UserError(f"{path} cannot be read as CSV: {error}. Is a quote left open?") from None


def _columns(cells: list[str]) -> list[str]:
    names = ["_".join(cell.lower().split()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return [_SYNONYMS.get(name, name) for name in names]
