"""One of the processes of `launch`: python -m avsrbench.training.worker FOLDER LAUNCHER_PID"""

import json
import logging
import os
import pickle
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch
from torch import distributed

from avsrbench.errors import UserError
from avsrbench.progress import show_progress
from avsrbench.training.run import run_training
from avsrbench.training.team import Team


def _work(folder: Path, team: Team) -> None:
    job, level = pickle.loads((folder / "job").read_bytes())
    show_progress()
    logging.getLogger("avsrbench").setLevel(logging.CRITICAL if team.rank else level)
    backend = "gloo"
    if job.device.startswith("cuda"):
        job, backend = replace(job, device=f"cuda:{team.rank}"), "cpu:gloo,cuda:nccl"
        torch.cuda.set_device(job.device)
    store = distributed.FileStore(str(folder / "store"), team.size)
    distributed.init_process_group(backend, store=store, rank=team.rank, world_size=team.size)
    facts = run_training(job, team)
    if team.rank == 0:
        (folder / "facts").write_text(json.dumps(facts))
    distributed.destroy_process_group()


def _report_if_first(error: Exception, failure: Path, rank: int) -> None:
    if not isinstance(error, UserError | OSError):
        error = RuntimeError(f"Training process {rank + 1} failed:\n{traceback.format_exc()}")
    own = failure.with_suffix(f".{rank}")
    own.write_bytes(pickle.dumps(error))
    with suppress(FileExistsError):
        failure.hardlink_to(own)


def _end_with(launcher: int) -> None:
    """Once the job is killed its lock is free, and the next run will write the same files."""
    while os.getppid() == launcher:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    folder, team = Path(sys.argv[1]), Team(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    threading.Thread(target=_end_with, args=[int(sys.argv[2])], daemon=True).start()
    try:
        _work(folder, team)
    except Exception as error:
        _report_if_first(error, folder / "failure", team.rank)
        os._exit(1)  # an orderly exit would wait for the others, which wait for this one
    os._exit(0)  # Gloo's threads can abort a process while its interpreter shuts down
