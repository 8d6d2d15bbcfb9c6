"""Before any job, say what a run of a config would meet: corpora, model files, imports, and what stays empty.

Each line is marked `ok`, `later` (a rule will make or fetch it), `note` or `FAULT`. With a fault, a run would fail,
and the exit status is 1. Nothing is downloaded or written, and no video is opened.
"""

import argparse
import shutil
import sys
import textwrap
from pathlib import Path

_MARGIN = 9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--configfile", type=Path, help="the config to check (default: config/config.yaml)")
    parser.add_argument("--no-load", action="store_true", help="do not load checkpoints, as on a small login node")


def run(options: argparse.Namespace) -> None:
    from avsrbench.config import load_config
    from avsrbench.errors import counted
    from avsrbench.preflight import findings
    from avsrbench.workflow.plan import Plan

    faults, last_heading = 0, None
    for heading, finding in findings(Plan(load_config(options.configfile)), load=not options.no_load):
        if heading != last_heading:
            print(last_heading := heading)
        print(_line(finding.status, f"{finding.subject}: {finding.text}"), flush=True)
        faults += finding.status == "FAULT"
    print(f"\n{counted(faults, 'fault')}: a run would fail." if faults else "\nReady to run.")
    if faults:
        sys.exit(1)


def _line(status: str, text: str) -> str:
    """Wrapped on a terminal. In a pipe each finding keeps to one line, for grep."""
    return textwrap.fill(
        text,
        shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize,
        initial_indent=f"  {status}".ljust(_MARGIN),
        subsequent_indent=" " * _MARGIN,
        break_long_words=False,
        break_on_hyphens=False,
    )
