"""Catches a job of the workflow in the middle of its work."""

import time
from contextlib import suppress

import psutil

_PATIENCE = 300  # seconds; only a test that has failed waits that long


def wait_for(find, alive=lambda: True):
    deadline = time.monotonic() + _PATIENCE
    while not (found := find()):
        assert alive(), "the process ended first"
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def job_under(pid, *words):
    """The Python process of a job whose arguments start with each of `words`, if one runs below process `pid`."""
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            arguments = process.cmdline()
            if "avsrbench.workflow" in arguments and all(any(a.startswith(w) for a in arguments) for w in words):
                return process
    return None


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def await_saved_crops(job, folder):
    """Cropping saves every two seconds. A pause brings that about after a clip or two, so a small shard will do."""
    wait_for(lambda: any(path.stat().st_size for path in folder.glob("video")), job.is_running)
    job.suspend()
    time.sleep(2.1)
    job.resume()
    wait_for(lambda: lines_in(folder / "clips.jsonl") > 1, job.is_running)
