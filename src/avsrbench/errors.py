"""Mistakes that a user can mend, which are reported as one message and no traceback."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice


class UserError(Exception):
    """The message says what is wrong, where, and what was expected."""


class UnreadableError(UserError):
    """One input cannot be used. The others can."""


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(f"avsrbench: {error}")
    except BrokenPipeError:  # the reader has seen enough, as `head` has
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
        sys.exit(1)
    except OSError as error:
        sys.exit(f"avsrbench: {error.filename}: {error.strerror}" if error.filename else f"avsrbench: {error}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(names: Collection[object], shown: int = 5, separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    listed = separator.join(map(str, islice(names, shown)))
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown} more"


def unknown(kind: str, name: object, known: Collection[str]) -> str:
    """A sentence about a name that does not exist, with the likely spelling."""
    if close := get_close_matches(str(name), known, n=1):
        return f"unknown {kind} '{name}'. Did you mean '{close[0]}'?"
    return f"unknown {kind} '{name}'. Known: {some_of(sorted(known), 20) or 'none'}."
