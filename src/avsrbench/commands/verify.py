"""Score every hypothesis again, compute every cell again, and hash every file behind them.

Exits with 1 if anything differs or is stale, and names each file with the cells that it affects.
"""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from avsrbench.audit.opening import add_results_arguments, open_results
from avsrbench.collector import collector_paused
from avsrbench.errors import counted, some_of

if TYPE_CHECKING:
    from avsrbench.audit.verification import Verification
    from avsrbench.reporting.stored import Address

FORMAT = {"format": "avsrbench verification", "version": 1}
_SHOWN = 40  # faults
_SHOWN_IN_A_TABLE = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results_arguments(parser)


@collector_paused()
def run(options: argparse.Namespace) -> None:
    from avsrbench.audit.verification import Verification

    with open_results(options.configfile, options.results) as results:
        report(Verification(results), options.json, None if options.all else _SHOWN)


def report(verification: "Verification", as_json: bool = False, shown: int | None = _SHOWN) -> None:
    """Exits with 1 if there is a fault."""
    from avsrbench.audit.hashing import NOT_CHECKED, REHASHED

    how, faults = verification.checker.hasher.how, verification.faults
    counts = {"tables": len(verification.rebuilt), "cells": len(verification.recomputed), "files": len(how[REHASHED])}
    affected = {address for cells in faults.values() for address in cells}
    if as_json:
        found = [
            {**asdict(finding), "cells": [{**cell._asdict(), "change": verification.change(cell)} for cell in cells]}
            for finding, cells in faults.items()
        ]
        print(json.dumps({**FORMAT, "ok": not faults, **counts, "faults": found, "not_checked": [*how[NOT_CHECKED]]}))
    else:
        # Edited files come first, since they explain the rest.
        for finding in sorted(faults, key=lambda finding: finding.kind in ("code", "config"))[:shown]:
            lines = list(_cell_lines(verification, faults[finding], shown and _SHOWN_IN_A_TABLE))
            print(finding, *(lines or ["no cell is affected"]), sep="\n  ")
        if shown and len(faults) > shown:
            print(f"and {len(faults) - shown:,} more faults; --all prints them")
        if unchecked := how[NOT_CHECKED]:
            print(
                f"Not checked, since a bundle holds only their hashes: {len(unchecked):,} raw files, crops, "
                f"checkpoints and pictures ({some_of(unchecked, 3 if shown else len(unchecked))}).\n"
                "So this shows that the tables follow from the hypotheses, not that the models gave those hypotheses."
            )
        elif verification.results.config is None:
            print("No config was given, so settings were not compared with one.")
        cells, tables, files = (counted(counts[f"{noun}s"], noun) for noun in ("cell", "table", "file"))
        print(f"Computed {cells} of {tables} again, figures included, and hashed {files}.")
        print(f"FAILED. Faults: {len(faults):,}. Cells affected: {len(affected):,}." if faults else "OK: all agree.")
    if faults:
        sys.exit(1)


def _cell_lines(verification: "Verification", cells: Iterable["Address"], shown: int | None) -> Iterator[str]:
    """Table by table, and in each the cells that moved first."""
    changes = {address: verification.change(address) for address in cells}
    for table in dict.fromkeys(address.table for address in changes):
        own = sorted((address for address in changes if address.table == table), key=lambda one: not changes[one])
        yield from (f"{address}: {changes[address]}".removesuffix(": ") for address in own[:shown])
        if shown and len(own) > shown:
            yield f"and {len(own) - shown:,} more cells of {table}"
