import numpy as np
import pytest

from avsrbench.trials import best_threshold, draw_trials, trial_counts


def voices(speakers, spread, seed=0):
    random = np.random.default_rng(seed)
    centres = {name: random.standard_normal(16) for name in dict.fromkeys(speakers)}
    return np.array([centres[name] + spread * random.standard_normal(16) for name in speakers])


@pytest.mark.parametrize("seed", range(20))
def test_each_clip_meets_its_own_speaker_and_another(seed):
    speakers = np.random.default_rng(seed).choice(["", *"abcdefgh"], 20)
    tried, same, other = draw_trials(speakers.tolist())
    assert sorted(tried) == [n for n, name in enumerate(speakers) if name and (speakers == name).sum() > 1]
    assert (speakers[tried] == speakers[same]).all() and (tried != same).all()
    assert (speakers[tried] != speakers[other]).all() and "" not in speakers[other]


@pytest.mark.parametrize("speakers", [[], ["a"] * 4, [""] * 4, list("abcd"), ["a", "a", ""]])
def test_without_two_speakers_there_is_no_threshold(speakers):
    assert best_threshold(voices(speakers, 1), speakers) is None


def test_no_other_threshold_gets_more_trials_right():
    speakers = list("abcde") * 20
    embeddings = voices(speakers, 1.2)

    def errors(threshold):
        return trial_counts(embeddings, speakers, threshold)[1].sum()

    assert 0 < errors(best_threshold(embeddings, speakers)) <= min(map(errors, np.linspace(-1, 1, 201)))


def test_distinct_voices_are_told_apart_and_equal_ones_score_chance():
    speakers = ["a"] * 50 + ["b"] * 5 + ["c"] * 5  # unequal, yet the trials are balanced
    distinct, equal = voices(speakers, 0.05), np.ones((60, 16))
    assert not trial_counts(7 * distinct, speakers, best_threshold(distinct, speakers))[1].any()
    trials, errors = trial_counts(equal, speakers, best_threshold(equal, speakers))
    assert (trials.sum(), errors.sum()) == (120, 60)
