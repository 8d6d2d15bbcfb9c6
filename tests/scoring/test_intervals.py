import numpy as np
import pytest

from avsrbench.scoring.intervals import Counts, difference_interval, rate_interval


def simulate(random, speakers, each=20, prefix="s", extra=0.0):
    """Speakers whose error rates vary around 30%."""
    who = np.repeat(np.arange(speakers), each)
    words = random.integers(4, 13, len(who))
    errors = random.binomial(words, random.beta(6, 14, speakers)[who] + extra)
    ids = np.array([f"{prefix}{number}" for number in range(len(who))])
    return Counts(ids, np.array([f"{prefix}{number}" for number in who]), errors, words)


@pytest.mark.parametrize("speakers", [12, 34])
def test_intervals_cover_the_true_rate_with_speaker_effects(speakers):
    random = np.random.default_rng(speakers)
    intervals = [rate_interval(simulate(random, speakers)) for _ in range(400)]
    assert 0.92 <= np.mean([interval.low <= 30 <= interval.high for interval in intervals]) <= 0.98


def test_intervals_of_differences_between_other_speakers_cover_zero():
    random = np.random.default_rng(0)
    intervals = [difference_interval(simulate(random, 15), simulate(random, 25, prefix="t")) for _ in range(200)]
    assert not any(interval.paired for interval in intervals)
    assert 0.92 <= 1 - np.mean([interval.excludes_zero for interval in intervals]) <= 0.99


def test_pairing_finds_a_small_steady_gap_that_speakers_would_hide():
    random = np.random.default_rng(1)
    first = simulate(random, 20)
    worse = first.errors + (random.random(len(first.ids)) < 0.1)
    paired = difference_interval(Counts(first.ids, first.speakers, worse, first.lengths), first)
    strangers = Counts(np.char.add("t", first.ids), np.char.add("t", first.speakers), worse, first.lengths)
    assert paired.paired and paired.excludes_zero
    assert not difference_interval(strangers, first).excludes_zero


def test_few_speakers_resample_utterances_and_are_never_marked():
    random = np.random.default_rng(2)
    interval = difference_interval(simulate(random, 3, 200, extra=0.3), simulate(random, 30, prefix="t"))
    assert interval.low > 5
    assert not interval.by_speaker and not interval.excludes_zero
    assert [rate_interval(simulate(random, count)).by_speaker for count in (9, 10)] == [False, True]


def test_order_does_not_matter_and_one_utterance_has_no_interval():
    counts = simulate(np.random.default_rng(3), 12)
    backwards = Counts(counts.ids[::-1], counts.speakers[::-1], counts.errors[::-1], counts.lengths[::-1])
    assert rate_interval(backwards) == rate_interval(counts)
    assert rate_interval(Counts(counts.ids[:1], counts.speakers[:1], counts.errors[:1], counts.lengths[:1])) is None


def test_one_utterance_against_a_set_that_holds_it_has_no_interval():
    counts = simulate(np.random.default_rng(3), 12)
    first = Counts(counts.ids[:1], counts.speakers[:1], counts.errors[:1], counts.lengths[:1])
    assert difference_interval(first, counts) is None
