"""Auto-AVSR's list of units, which numbers its tokens in checkpoints and label files."""

from pathlib import Path

from avsrbench.errors import UserError
from avsrbench.textfiles import read_text


def read_units(path: Path) -> dict[int, str]:
    """Each id's piece. The blank, 0, and the end mark after the last id are not listed."""
    try:
        lines = [line.split() for line in read_text(path).splitlines() if line.strip()]
    except UserError:  # most likely the SentencePiece model, whose ids are different
        lines = []
    if not lines or any(line[1:] != [str(number)] for number, line in enumerate(lines, 1)):
        raise UserError(f"{path} is not a token list like unigram5000_units.txt: lines of `piece id`, from id 1.")
    return {number: piece for number, (piece, _) in enumerate(lines, 1)}
