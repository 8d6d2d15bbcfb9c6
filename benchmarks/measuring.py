"""What a command costs from its start to its end, with all its children."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float
    peak: int  # bytes: the most that the processes held together
    output: str


def _memory(process: psutil.Process) -> int:
    """By command line, since a child that is only just starting shows its parent's line and memory."""
    family = (process, *process.children(recursive=True))
    return sum({tuple(one.cmdline()): one.memory_info().rss for one in family}.values())


def measure(*arguments: object) -> Cost:
    """Runs Python with these arguments. If that fails, the benchmark ends with its last words."""
    # An installed package has its bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before, started, peak = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)
        while process.poll() is None:
            time.sleep(min(0.2, 0.005 + (time.perf_counter() - started) / 50))
            try:
                peak = max(peak, _memory(process))
            except psutil.Error:  # it ended meanwhile
                continue
        after, wall = os.times(), time.perf_counter() - started
        output.seek(0)
        said = output.read()
    if process.returncode:
        sys.exit(said[-3000:] or f"{command} ended with status {process.returncode}.")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(wall, cpu, peak, said)
