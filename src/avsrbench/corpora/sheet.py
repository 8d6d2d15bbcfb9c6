"""Reads the user's table of clips, as a spreadsheet saves it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from avsrbench.errors import UserError
from avsrbench.records import Attribute
from avsrbench.textfiles import read_text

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
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d\d?)?)")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)([.,]\d+)?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    where: str
    cells: dict[str, str]  # those that are not empty, by column
    decimal_comma: bool  # a file whose columns are parted by semicolons comes from a locale that writes 1,5

    def seconds(self, column: str) -> float:
        cell = self.cells.get(column, "")
        if (time := _TIME.fullmatch(cell)) is None or self._ambiguous(cell):
            raise UserError(f"{self.where}: write {column} as seconds (75.5) or a clock time (1:15.5), not '{cell}'.")
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 6)

    def value(self, column: str) -> Attribute:
        """Numbers and truth values are typed, so that a filter such as `angle: 30` finds them."""
        cell = self.cells[column]
        if _NUMBER.fullmatch(cell) and not self._ambiguous(cell):
            number = Decimal(cell.replace(",", "."))
            return int(number) if number == int(number) else float(number)
        return {"true": True, "false": False}.get(cell.lower(), cell)

    def _ambiguous(self, cell: str) -> bool:
        return not self.decimal_comma and _MAYBE_THOUSANDS.fullmatch(cell) is not None


def read_sheet(path: Path) -> Iterator[Row]:
    """The rows under the header, which is the first line that names a `text` column and an `id` or `video` column."""
    lines = io.StringIO(read_text(path)).readlines()
    skipped, delimiter, header = _find_header(path, lines)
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


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            [cells] = _checked(csv.reader([line], delimiter=delimiter, skipinitialspace=True), path)
            header = _columns(cells)
            if "text" in header and ("id" in header or "video" in header):
                return number, delimiter, header
    raise UserError(f"{path} has no header row with the column `text`, and `id` or `video`.")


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
