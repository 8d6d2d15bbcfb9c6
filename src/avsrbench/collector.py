"""Keeps Python's cycle collector from searching where it finds nothing."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def spare_old_objects() -> None:
    """For a whole process. Most old objects are modules, and searching them is a quarter of importing transformers.

    Young cycles, which may hold frames, are freed as soon as ever.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    atexit.register(gc.freeze)


@contextmanager
def collector_paused() -> Iterator[None]:
    """It takes half the time of work on a corpus's rows. Also a decorator."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
