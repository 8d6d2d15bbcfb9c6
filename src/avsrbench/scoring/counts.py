"""Edit counts between normalised texts."""

from collections.abc import Sequence

import jiwer
from rapidfuzz.distance import Levenshtein

_LETTERS = {"equal": "=", "substitute": "S", "delete": "D", "insert": "I"}
_PAIRS_AT_ONCE = 2000  # jiwer keeps every alignment of a call in memory


def count_errors(references: Sequence[str], hypotheses: Sequence[str]) -> dict[str, list[int]]:
    """For each pair, the words and characters of the reference, and the errors against them."""
    pairs = list(zip(references, hypotheses, strict=True))
    scripts = edit_scripts(references, hypotheses)
    return {
        "words": [len(reference.split()) for reference in references],
        "substitutions": [script.count("S") for script in scripts],
        "deletions": [script.count("D") for script in scripts],
        "insertions": [script.count("I") for script in scripts],
        "characters": [len(reference) for reference in references],
        # jiwer's own distance, without the alignment that it would build around it.
        "character_errors": [Levenshtein.distance(*pair) for pair in pairs],
    }


def edit_scripts(references: Sequence[str], hypotheses: Sequence[str]) -> list[str]:
    """For each pair, a letter for each step of its alignment: = for a match, or S, D or I."""
    pairs = list(zip(references, hypotheses, strict=True))
    scripts = {pair: "=" * len(pair[0].split()) for pair in pairs}
    wrong = [pair for pair in scripts if pair[0] != pair[1]]
    for first in range(0, len(wrong), _PAIRS_AT_ONCE):
        chunk = wrong[first : first + _PAIRS_AT_ONCE]
        for pair, alignment in zip(chunk, align(chunk), strict=True):
            scripts[pair] = "".join(
                _LETTERS[run.type] * max(run.ref_end_idx - run.ref_start_idx, run.hyp_end_idx - run.hyp_start_idx)
                for run in alignment
            )
    return [scripts[pair] for pair in pairs]


def align(pairs: Sequence[tuple[str, str]]) -> list[list[jiwer.AlignmentChunk]]:
    """Word by word, for each pair of reference and hypothesis."""
    references, hypotheses = map(list, zip(*pairs, strict=True))
    return jiwer.process_words(references, hypotheses, _split, _split).alignments  # type: ignore[arg-type]


def _split(texts: list[str]) -> list[list[str]]:
    return [text.split() for text in texts]
