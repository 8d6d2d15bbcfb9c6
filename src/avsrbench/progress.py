"""Progress as log lines, which stay readable in a log file and between those of parallel jobs."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")
_SECONDS_BETWEEN_LINES = 10


def progress(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    started = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if done == 1:  # the first item pays for loading a model, so it says nothing of the pace
            started = now
        if now - reported >= _SECONDS_BETWEEN_LINES and done < total:
            reported = now
            left = timedelta(seconds=round((now - started) / max(done - 1, 1) * (total - done)))
            log.info("%s: %d of %d%s", what, done, total, f", about {left} left" * (done > 1))


def show_progress() -> None:
    """Send this package's log lines to standard error."""
    handler = logging.StreamHandler()
    package = logging.getLogger(__package__)
    package.handlers, package.propagate = [handler], False
    package.setLevel(logging.INFO)
