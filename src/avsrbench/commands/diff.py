"""Compare two runs: which cells moved, and which settings or inputs differ.

A and B are results folders, bundles or configs. Without B, A is compared with the results that --configfile or
--results names.
"""

import argparse
import json
from collections import Counter
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avsrbench.audit.opening import add_results_arguments, open_results
from avsrbench.errors import some_of

if TYPE_CHECKING:
    from avsrbench.evidence.results import Results

_SHOWN = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A")
    parser.add_argument("second", type=Path, metavar="B", nargs="?")
    add_results_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from avsrbench.audit.comparison import compare

    other = _open(options.second) if options.second else open_results(options.configfile, options.results)
    with _open(options.first) as first, other as second:
        found = compare(first, second)
    if options.json:
        print(json.dumps(found))
        return
    numbers = {cause: number for number, cause in enumerate(found["causes"], 1)}
    lists = {
        f"{len(found['moved']):,} of {found['compared']:,} cells moved": [
            _move(one, numbers) for one in found["moved"]
        ],
        **{
            f"Cells only in {side.upper()}": [
                f"{table}: {count}"
                for table, count in Counter(one["table"] for one in found[f"only_in_{side}"]).items()
            ]
            for side in "ab"
        },
        "Settings and inputs that differ": [
            f"({numbers[cause]}) {cause}, for {some_of(outputs, 2)}" for cause, outputs in found["causes"].items()
        ],
        "Environment": found["environment"],
    }
    for number, (heading, lines) in enumerate(lists.items()):
        if lines or not number:
            listed = some_of(lines, len(lines) if options.all else _SHOWN, "\n  ")
            print(f"{heading}:\n  {listed}" if lines else f"{heading}.")


def _open(path: Path) -> AbstractContextManager["Results"]:
    return open_results(path, None) if path.suffix in (".yaml", ".yml") else open_results(None, path)


def _move(cell: dict[str, Any], numbers: dict[str, int]) -> str:
    old, new = cell["printed"]
    detail = f" ({cell['change']:+.4g})" if cell["change"] else f" (other {', '.join(cell['fields'])})" * (old == new)
    causes = ", ".join(f"({numbers[cause]})" if cause in numbers else cause for cause in cell["causes"])
    return (
        f"{cell['table']} [{cell['row']}] [{cell['column']}]: {old} -> {new}{detail}; {causes or 'no recorded cause'}"
    )
