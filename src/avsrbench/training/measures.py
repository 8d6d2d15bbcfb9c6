"""What an epoch records: mean losses and word errors."""

from collections.abc import Iterable, Mapping, Sequence

from torch import Tensor

Totals = dict[str, tuple[float, int]]  # for each name, a sum and the count that divides it


def loss_totals(means: Mapping[str, Tensor], clips: int) -> Totals:
    return {name: (clips * mean.item(), clips) for name, mean in means.items()}


def error_totals(references: Sequence[str], hypotheses: Sequence[str]) -> Totals:
    pairs = [(said.split(), read.split()) for said, read in zip(references, hypotheses, strict=True)]
    return {"wer": (100 * sum(_edit_distance(*pair) for pair in pairs), sum(len(said) for said, _ in pairs))}


def added(parts: Iterable[Totals]) -> Totals:
    totals: Totals = {}
    for part in parts:
        for name, (amount, count) in part.items():
            amount_before, count_before = totals.get(name, (0.0, 0))
            totals[name] = (amount_before + amount, count_before + count)
    return totals


def means(totals: Totals, prefix: str) -> dict[str, float]:
    return {f"{prefix}_{name}": amount / max(1, count) for name, (amount, count) in totals.items()}


def _edit_distance(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """Training comes before scoring, and must run where scoring's libraries are not installed."""
    row = list(range(len(hypothesis) + 1))
    for done, word in enumerate(reference, 1):
        above, row = row, [done]
        for index, guess in enumerate(hypothesis):
            row.append(min(above[index] + (word != guess), above[index + 1] + 1, row[index] + 1))
    return row[-1]
