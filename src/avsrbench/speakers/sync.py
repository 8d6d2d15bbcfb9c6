"""Whether lips move in step with the voice.

LR-ASD asks only whether a face looks as if it spoke while speech is heard: it scores lips that say other words just
as highly. So the opening of the lips is also correlated with the sound.
"""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from avsrbench.records import FRAME_RATE
from avsrbench.speakers.lips import quick_changes
from avsrbench.speakers.scene import Track
from avsrbench.speakers.series import runs, widened
from avsrbench.speakers.speech import Speech

_LAGS = np.arange(-12, 13) / 2  # frames by which the sound may be late or early
_CHANCE = 1.7  # unrelated lips and speech correlate by about this over the root of the number of frames
_DOUBT_OF_LAG = 4.5  # log odds against a lag of a frame or more
_PHRASE = 4 * FRAME_RATE  # a longer one is judged in parts
_CONTEXT = 3 * FRAME_RATE  # a short phrase is made up with the same face's speech before and after
_FEWEST_FRAMES, _WANTED_FRAMES = 20, 36
_AROUND = 2  # frames beside speech, in which the lips open and close
_ENOUGH_FRAMES = 75  # with more, a lower correlation is just as unlikely by chance


def measure_sync(speech: Mapping[Track, Speech], openness: np.ndarray) -> dict[Track, np.ndarray]:
    """Fills in each track's `sync` for its apparent speech, from the core of that.

    Also gives, for each frame, the share of the usual threshold that so much evidence calls for.
    """
    voice = quick_changes(openness)
    evidence = {track: _evidence(track, found.core, voice) for track, found in speech.items()}
    usual_lag = _likeliest_lag(sum(evidence.values(), np.zeros(len(_LAGS))), 0)
    leniency = {}
    for track, (mask, core) in speech.items():
        lips, used = _usable_lips(track, core)
        heard = _delayed(voice, track, _likeliest_lag(evidence[track], usual_lag))
        leniency[track] = np.ones(len(mask), np.float32)
        for start, end in runs(mask):
            edges = np.linspace(start, end, math.ceil((end - start) / _PHRASE) + 1).astype(int)
            for first, stop in pairwise(edges):
                rows = slice(max(0, first - _CONTEXT), stop + _CONTEXT)
                own = used[first:stop].sum()
                weights = used[rows] * np.clip((_WANTED_FRAMES - own) / max(1, used[rows].sum() - own), 0, 1)
                weights[first - rows.start : stop - rows.start] = used[first:stop]
                if weights.sum() >= _FEWEST_FRAMES:
                    track.sync[first:stop] = _correlation(lips[rows], heard[rows], weights)
                    leniency[track][first:stop] = min(1, math.sqrt(_ENOUGH_FRAMES / weights.sum()))
    return leniency


def _usable_lips(track: Track, speech: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lips = quick_changes(track.lips)
    return np.nan_to_num(lips), widened(speech, _AROUND) & ~np.isnan(lips)


def _delayed(voice: np.ndarray, track: Track, lag: float) -> np.ndarray:
    first = max(0, track.first - FRAME_RATE)
    near = voice[first : track.stop + FRAME_RATE]
    return np.interp(np.arange(track.first, track.stop) + lag, first + np.arange(len(near)), near)


def _evidence(track: Track, speech: np.ndarray, voice: np.ndarray) -> np.ndarray:
    """Log odds, for each lag, that all of a track's speech is in step rather than unrelated."""
    lips, used = _usable_lips(track, speech)
    correlations = np.array([_correlation(lips, _delayed(voice, track, lag), used) for lag in _LAGS])
    return np.maximum(correlations, 0) ** 2 * used.sum() / _CHANCE**2 / 2


def _likeliest_lag(evidence: np.ndarray, expected: float) -> float:
    """Recordings are often out of step as a whole, and in a call each person has a lag of their own."""
    return float(_LAGS[np.argmax(evidence - _DOUBT_OF_LAG * np.minimum(1, (_LAGS - expected) ** 2))])


def _correlation(one: np.ndarray, other: np.ndarray, weights: np.ndarray) -> float:
    one, other = (values - (values * weights).sum() / max(weights.sum(), 1) for values in (one, other))
    spread = math.sqrt((weights * one**2).sum() * (weights * other**2).sum())
    return float((weights * one * other).sum() / spread) if spread > 1e-9 else 0.0
