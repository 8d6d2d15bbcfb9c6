"""Utterances whose text lies in a small file of its own."""

from collections.abc import Callable
from pathlib import Path

from avsrbench import limits
from avsrbench.corpora.base import NO_TRANSCRIPT
from avsrbench.errors import UserError
from avsrbench.textfiles import read_text


def read_transcript(path: Path | None, parse: Callable[[str], str] = str) -> tuple[str, str | None]:
    """The words on one line; or none and the reason, so that one bad file costs no other clip its result."""
    try:
        text = "" if path is None else " ".join(parse(read_text(path, limits.TRANSCRIPT_BYTES)).split())
    except UserError as error:
        return "", str(error)
    return text, None if text else NO_TRANSCRIPT


def lrs_text(content: str) -> str:
    """What follows `Text:`. The other lines of an LRS2 or LRS3 file hold a confidence and word times."""
    return content.partition("Text:")[2].partition("\n")[0]
