"""Unpack a bundle, write every table again from its hypotheses into DIR/rebuilt, and verify it.

It needs no corpus, config, checkpoint or GPU. Exits with 1 if anything differs.
"""

import argparse
from pathlib import Path

from avsrbench.collector import collector_paused
from avsrbench.commands.verify import report
from avsrbench.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, metavar="BUNDLE")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder (default: the bundle's name)")


@collector_paused()
def run(options: argparse.Namespace) -> None:
    from avsrbench.audit.verification import Verification
    from avsrbench.evidence.bundle import unpack
    from avsrbench.evidence.results import Results

    folder = options.out or Path(options.bundle.stem)
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new folder with --out.")
    unpack(options.bundle, folder)
    verification = Verification(Results(folder))
    verification.write_rebuilt(folder / "rebuilt")
    print(f"The tables are written again in {folder / 'rebuilt'}.")
    report(verification)
