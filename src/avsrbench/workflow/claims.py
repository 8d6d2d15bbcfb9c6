"""What a running job has to itself: its outputs and its GPUs. The system frees a claim however the job ends."""

import fcntl
import itertools
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from avsrbench.provenance import digest

log = logging.getLogger(__name__)


@contextmanager
def claim_output(lock: Path) -> Iterator[None]:
    """A cluster job outlives a Snakemake that is killed, and the next run submits it a second time."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with _locked(lock, wait=False) as held:
        if held:
            yield
            return
    log.warning("An earlier job still works on this output. Waiting for it to end.")
    with _locked(lock, wait=True):
        yield


@contextmanager
def claim_gpus(results: Path, count: int) -> Iterator[None]:
    """Hide all GPUs but some that no other job of this run has. Snakemake counts GPUs, but does not hand them out."""
    gpus = visible_gpus() if count else []
    if len(gpus) <= count:  # as in a SLURM job
        yield
        return
    claimed: list[str] = []
    with ExitStack() as locks:
        for slot in itertools.count():  # more jobs than GPUs share them evenly
            name = f"avsrbench-{digest(os.getuid(), results.resolve())[:16]}-gpu{slot}.lock"
            gpu = gpus[slot % len(gpus)]
            if gpu not in claimed and locks.enter_context(_locked(Path(tempfile.gettempdir(), name), wait=False)):
                claimed.append(gpu)
            if len(claimed) == count:
                break
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(claimed)
        yield


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. Asking torch would add seconds to every dry run."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        listed = subprocess.run(query, capture_output=True, text=True, check=False).stdout.replace("\n", ",")
    names = map(str.strip, (listed or "").split(","))
    # CUDA too stops at the first name that is not a device's, such as -1.
    return list(itertools.takewhile(lambda name: name.isdecimal() or name.startswith(("GPU-", "MIG-")), names))


@contextmanager
def _locked(path: Path, wait: bool) -> Iterator[bool]:
    """Not `filelock`, which leaves a file behind for each job, and a stale lock where the file system has no flock."""
    while True:
        with path.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                break
            except OSError as error:
                log.debug("%s cannot be locked: %s", path, error)
            if _still_names(path, file.fileno()):
                try:
                    yield True
                finally:
                    path.unlink(missing_ok=True)
                return
    yield False


def _still_names(path: Path, descriptor: int) -> bool:
    """The last holder deletes the file, and whoever waited then holds a lock that nobody else can find."""
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
