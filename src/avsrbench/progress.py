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
        if (now := time.monotonic()) - reported >= _SECONDS_BETWEEN_LINES and done < total:
            reported = now
            left = timedelta(seconds=round((now - started) / done * (total - done)))
            log.info("%s: %d of %d, about %s left", what, done, total, left)


def show_progress() -> None:
    """Send this package's log lines to standard error."""
    handler = logging.StreamHandler()
    package = logging.getLogger(__package__)
    package.handlers, package.propagate = [handler], False
    package.setLevel(logging.INFO)
