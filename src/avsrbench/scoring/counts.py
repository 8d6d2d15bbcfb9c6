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
    shapes = list(map(_shape, references, hypotheses))
    examples = dict(zip(shapes, zip(references, hypotheses, strict=True), strict=True))
    pairs = list(examples.values())
    scripts: list[str] = []
    for first in range(0, len(pairs), _PAIRS_AT_ONCE):
        scripts += map(_script, align(pairs[first : first + _PAIRS_AT_ONCE]))
    script_of = dict(zip(examples, scripts, strict=True))
    return [script_of[shape] for shape in shapes]


def _shape(reference: str, hypothesis: str) -> tuple[int | None, ...]:
    """Which words are equal, which is all that an alignment depends on. Short sentences have few shapes."""
    words = reference.split()
    places = {word: place for place, word in enumerate(words)}
    return len(words), *map(places.get, words + hypothesis.split())


def _script(alignment: list[jiwer.AlignmentChunk]) -> str:
    return "".join(
        _LETTERS[run.type] * max(run.ref_end_idx - run.ref_start_idx, run.hyp_end_idx - run.hyp_start_idx)
        for run in alignment
    )


def align(pairs: Sequence[tuple[str, str]]) -> list[list[jiwer.AlignmentChunk]]:
    """Word by word, for each pair of reference and hypothesis."""
    references, hypotheses = map(list, zip(*pairs, strict=True))
    return jiwer.process_words(references, hypotheses, _split, _split).alignments  # type: ignore[arg-type]


def _split(texts: list[str]) -> list[list[str]]:
    return [text.split() for text in texts]
