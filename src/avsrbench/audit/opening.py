"""How the commands find the results that they are asked about."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from avsrbench.errors import UserError

if TYPE_CHECKING:
    from avsrbench.evidence.results import Results


def add_results_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--configfile", type=Path, help="the config of the results (default: the demo's)")
    parser.add_argument("--results", type=Path, metavar="DIR", help="a results folder or a bundle; needs no config")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--all", action="store_true", help="print long lists in full")


@contextmanager
def open_results(configfile: Path | None, place: Path | None) -> Iterator["Results"]:
    """With both, the config is compared with the results in `place`."""
    from avsrbench.config import load_config, parse_config
    from avsrbench.evidence.results import Results

    if place is None:
        config = load_config(configfile)
        yield Results(config.results, config)
    elif place.is_dir():
        moved = parse_config({**load_config(configfile).given, "results": str(place)}) if configfile else None
        yield Results(place, moved)
    elif not place.exists():
        raise UserError(f"{place} does not exist. Name a results folder or a bundle.")
    else:
        from avsrbench.evidence.bundle import unpack

        with TemporaryDirectory() as folder:
            unpack(place, Path(folder))
            yield Results(Path(folder))
