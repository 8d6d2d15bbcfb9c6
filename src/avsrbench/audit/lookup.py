"""Finds cells by their names or by the number that they print."""

import re
from collections.abc import Mapping
from itertools import product

from avsrbench.errors import UserError, some_of, unknown
from avsrbench.evidence.results import Results
from avsrbench.reporting.layout import sources_of
from avsrbench.reporting.stored import Address, StoredCell
from avsrbench.reporting.tables import key

_TYPED = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-") | {"δ": "delta", "≥": ">="} | dict.fromkeys(" /_°", "")
)
_NUMBER = re.compile(r"([-+]?(?:\d[\d,]*)?\.?\d+)\s*%?\*?")


def as_number(text: str) -> str | None:
    match = _NUMBER.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-"))
    return match[1].replace(",", "") if match else None


def cells_printing(results: Results, number: str) -> list[StoredCell]:
    """Those that print the number, or else those that round to it."""
    decimals, wanted = len(number.partition(".")[2]), float(number)
    values = [
        (stored, cell) for stored in results.every_cell().values() if isinstance((cell := stored.cell).value, float)
    ]
    rounded = [(stored, cell) for stored, cell in values if round(float(cell.value or 0), decimals) == wanted]
    found = [stored for stored, cell in rounded if cell.decimals == decimals] or [stored for stored, _ in rounded]
    if not found:
        nearest = sorted(values, key=lambda pair: abs(float(pair[1].value or 0) - wanted))[:3]
        hints = "; ".join(f"{cell.printed} in {stored.address}" for stored, cell in nearest)
        raise UserError(f"No cell in {results.folder} holds {number}. Nearest: {hints or 'none'}.")
    return sorted(found, key=lambda stored: not sources_of(stored.spec))  # measured before quoted


def cell_named(results: Results, table: str, row: str | None, column: str | None) -> StoredCell:
    names = {
        _folded(spelling): name
        for name, file in reversed(results.tables.items())
        for spelling in (name, file, file.removesuffix(".csv"), file.removesuffix(".csv").replace("s/", "_", 1))
    }
    if _folded(table) not in names:
        raise UserError(unknown("table", table, results.tables))
    table = names[_folded(table)]
    results.layout(table)  # says so if the record is gone
    cells = results.cells(table)
    address = Address(table, _choose("row", row, table, cells), _choose("column", column, table, cells))
    if address not in cells:
        raise UserError(f"{results.tables[table]} lacks the cell {address}. `avsrbench verify` says more.")
    return cells[address]


def _choose(axis: str, wanted: str | None, table: str, cells: Mapping[Address, StoredCell]) -> str:
    config_names: dict[str, set[str]] = {}  # those that all of a line's cells share
    for address, cell in cells.items():
        sources = sources_of(cell.spec)
        config_names.setdefault(line := getattr(address, axis), set())
        for source in sources:
            own = {source[kind] for kind in ("model", "corpus", "condition") if kind in source} | {""}
            config_names[line] = (config_names[line] or own) & own
    choices = list(config_names)
    if wanted is None and len(choices) == 1:
        return choices[0]
    if wanted in choices:
        return wanted
    folded = _folded(wanted or "")

    def spellings(line: str) -> set[str]:
        options = ([label, *filter(None, config_names[line])] for label in line.split(key(["", ""]))[:4])
        return {_folded("".join(labels)) for labels in product(*options)}

    matches = (
        [line for line in choices if _folded(line) == folded]
        or [line for line in choices if folded in spellings(line)]
        or [line for line in choices if folded and any(one.startswith(folded + "(") for one in spellings(line))]
        or [line for line in choices if folded in {*map(_folded, [*line.split(key(["", ""])), *config_names[line]])}]
    )
    if len(matches) == 1 and wanted:
        return matches[0]
    fault = f"needs --{axis}" if not wanted else f"has {'more than one' if matches else 'no'} {axis} '{wanted}'"
    listed = some_of((matches if wanted else None) or choices, 200, "\n  ")
    raise UserError(f"The table {table} {fault}. Choose from:\n  {listed or '(it is empty)'}")


def _folded(name: str) -> str:
    return name.casefold().translate(_TYPED)
