"""The `avsrbench` command. Each sub-command is a module of `commands`, and only the chosen one is imported."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from avsrbench.collector import spare_old_objects
from avsrbench.errors import exit_on_user_error
from avsrbench.progress import show_progress

COMMANDS = {
    "init": "write the example configs and the SLURM profile into a folder",
    "run": "run the workflow in the current folder",
    "check": "say what a run of a config would meet, before any job",
    "crop": "make 96 x 96 mouth crops of videos",
    "transcribe": "print what is said in each file",
    "score": "the word error rate of a file of hypotheses",
    "events": "turn the lips of a video into an event stream",
    "speakers": "find who is speaking when, and cut a clip for each turn",
    "audit": "say where a number came from, and whether it is stale",
    "verify": "compute every cell again, and hash every file behind it",
    "diff": "compare two runs: the cells that moved, and why",
    "rebuild": "write and verify every table again from a bundle",
}


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser("avsrbench", description="From raw audio-visual speech to traceable tables.")
    parser.add_argument("--version", action="version", version=_version() if "--version" in arguments else "")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if name in arguments[:1]:
            module = importlib.import_module(f"avsrbench.commands.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    options = parser.parse_args(arguments or ["--help"])
    spare_old_objects()
    show_progress()
    try:
        with exit_on_user_error():
            options.run(options)
    except KeyboardInterrupt:
        sys.exit(130)


def _version() -> str:
    from importlib.metadata import version  # slow to import

    return version("avsrbench")
