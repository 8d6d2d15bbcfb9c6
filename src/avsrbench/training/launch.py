"""A training in several processes on one machine, which torchrun starts and watches.

They meet through files in a private folder, and exchange gradients over the loopback interface alone.
"""

import json
import logging
import os
import pickle
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch.distributed import run as torchrun
from torch.distributed.elastic.multiprocessing import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

from avsrbench.errors import UserError
from avsrbench.training import Job

log = logging.getLogger(__name__)

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


def launch(job: Job) -> dict[str, Any]:
    """The facts of the run. If a process fails, all end, and the first failure is raised here."""
    processes = job.settings["gpus"]
    if job.device.startswith("cuda") and processes > (visible := torch.cuda.device_count()):
        raise UserError(f"The training asks for {processes} `gpus`, and can see {visible}.")
    loopback = socket.if_indextoname(1)
    environment = {
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",  # that store would listen on every interface
        "GLOO_SOCKET_IFNAME": loopback,
        "NCCL_SOCKET_IFNAME": loopback,
        "TORCH_CPP_LOG_LEVEL": "ERROR",  # or each process would give advice on arguments that the user never set
        # Snakemake sets both to the whole job's threads, and torch prefers the second.
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(max(1, torch.get_num_threads() // processes))),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    with tempfile.TemporaryDirectory(prefix="avsrbench-training-") as name:
        folder = Path(name)
        (folder / "job").write_bytes(pickle.dumps((job, log.getEffectiveLevel())))
        arguments = [
            *(f"--nproc-per-node={processes}", "--local-addr=127.0.0.1", f"--log-dir={folder}"),
            *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={folder / 'rendezvous'}"),
            *("--module", "avsrbench.training.worker", name, str(os.getpid())),
        ]
        try:
            with _lent_to_torchrun(environment):
                torchrun.run(torchrun.parse_args(arguments))
        except ChildFailedError as error:
            raise _first_failure(error, folder) from None
        except SignalException as stop:
            stopped_by = stop.sigval
        else:
            return json.loads((folder / "facts").read_bytes())
    signal.raise_signal(stopped_by)  # now with the effect that it would have had on a single process
    raise UserError(f"The training was stopped by {stopped_by.name}.")


@contextmanager
def _lent_to_torchrun(environment: Mapping[str, str]) -> Iterator[None]:
    """It takes over the signals for good, and would log each failure at length."""
    handlers, before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}, dict(os.environ)
    os.environ.update(environment)
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        os.environ.clear()
        os.environ.update(before)
        for number, handler in handlers.items():
            if signal.getsignal(number) is not handler:
                signal.signal(number, handler)


def _first_failure(error: ChildFailedError, folder: Path) -> Exception:
    # A process that is killed reports nothing, and the others report only that they lost it.
    killed = [failure for failure in error.failures.values() if failure.exitcode == -signal.SIGKILL]
    if not killed and (folder / "failure").exists():
        return pickle.loads((folder / "failure").read_bytes())
    first = killed[0] if killed else error.get_first_failure()[1]
    how = f"by {first.signal_name()}" if first.exitcode < 0 else f"with status {first.exitcode}"
    cause = ", as happens when memory runs out" if killed else ""
    return UserError(f"Training process {first.local_rank + 1} ended {how}{cause}. Run again to resume.")
