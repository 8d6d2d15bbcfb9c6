"""95% bootstrap intervals for error rates and their differences, resampling speakers."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

RESAMPLES = 4000
_BATCHES = 20  # of resamples, to bound memory
FEWEST_GROUPS = 10  # with fewer speakers than this, utterances are resampled instead
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Counts:
    """One value for each utterance."""

    ids: np.ndarray
    speakers: np.ndarray
    errors: np.ndarray
    lengths: np.ndarray
    scale: float = 100  # an error rate in percent, unless these say otherwise
    base: float = 0

    @property
    def value(self) -> float:
        return float(self.of_sums(self.errors.sum(), self.lengths.sum()))

    def of_sums(self, errors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return self.base + self.scale * errors / lengths


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    by_speaker: bool
    paired: bool = False

    @property
    def excludes_zero(self) -> bool:
        """Never claimed from utterances alone: they say nothing of how speakers differ."""
        return self.by_speaker and not self.low <= 0 <= self.high


def rate_interval(counts: Counts) -> Interval | None:
    """None if there is only one utterance."""
    by_speaker = _enough(counts.speakers)
    rates, groups = _resampled_rates([counts], counts.speakers if by_speaker else counts.ids)
    return _interval(rates[0], groups, by_speaker)


def difference_interval(first: Counts, second: Counts, compare: Callable = operator.sub) -> Interval | None:
    """Of the first rate minus the second: paired where the two share speakers, and otherwise independent.

    With another `compare`, of their ratio, for example.
    """
    by_speaker = _enough(first.speakers) and _enough(second.speakers)
    one, other = (counts.speakers if by_speaker else counts.ids for counts in (first, second))
    ones, others = set(one.tolist()), set(other.tolist())
    groups = min(len(ones), len(others))  # one side may be a small part of the other
    if not ones.isdisjoint(others):
        (minuend, subtrahend), _ = _resampled_rates([first, second], np.concatenate([one, other]))
        return _interval(compare(minuend, subtrahend), groups, by_speaker, paired=True)
    (minuend,), _ = _resampled_rates([first], one)
    (subtrahend,), _ = _resampled_rates([second], other, seed=1)
    return _interval(compare(minuend, subtrahend), groups, by_speaker)


def _enough(speakers: np.ndarray) -> bool:
    return len(set(speakers.tolist())) >= FEWEST_GROUPS


def _resampled_rates(parts: list[Counts], groups: np.ndarray, seed: int = 0) -> tuple[np.ndarray, int]:
    """Each part's rate in each resample, and the number of groups. `groups` runs over all parts, end to end."""
    numbers: dict[object, int] = {}
    group_of = np.array([numbers.setdefault(group, len(numbers)) for group in groups.tolist()])
    own_groups = np.split(group_of, np.cumsum([len(part.ids) for part in parts])[:-1])
    totals = [
        np.bincount(own, values, len(numbers))
        for part, own in zip(parts, own_groups, strict=True)
        for values in (part.errors, part.lengths)
    ]
    # Groups with equal totals are drawn as one kind. That is quick, and does not depend on names or order.
    kinds, frequency = np.unique(np.transpose(totals), axis=0, return_counts=True)
    sums = _resampled_sums(kinds, frequency, np.random.default_rng(seed))
    with np.errstate(divide="ignore", invalid="ignore"):  # a resample may hold no reference word
        return np.array(list(map(Counts.of_sums, parts, sums[0::2], sums[1::2]))), len(numbers)


def _resampled_sums(kinds: np.ndarray, frequency: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each column of `kinds`, its sum in each resample."""
    groups = int(frequency.sum())
    if groups > 4 * len(kinds):
        return (random.multinomial(groups, frequency / groups, RESAMPLES) @ kinds).T
    # With few of each kind, picking them one by one is several times faster.
    columns = np.repeat(kinds, frequency, axis=0).T.copy()
    picks = (random.integers(groups, size=(RESAMPLES // _BATCHES, groups)) for _ in range(_BATCHES))
    return np.hstack([columns.take(picked, axis=1).sum(axis=2) for picked in picks])


def _interval(resampled: np.ndarray, groups: int, by_speaker: bool, paired: bool = False) -> Interval | None:
    resampled = resampled[np.isfinite(resampled)]
    if groups < 2 or not len(resampled):
        return None
    # Plain percentiles are too narrow for few groups. Hesterberg's expanded percentiles (2015) mend that.
    tail = _NORMAL.cdf(-math.sqrt(groups / (groups - 1)) * _student_975(groups - 1))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return Interval(float(low), float(high), by_speaker, paired)


def _student_975(freedom: int) -> float:
    """By its Cornish-Fisher series: within 0.001 from nine degrees of freedom on."""
    z = _NORMAL.inv_cdf(0.975)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
