"""Where a face seems to speak: LR-ASD's scores, with the boundaries of the voice."""

from typing import NamedTuple

import cv2
import numpy as np

from avsrbench.records import FRAME_RATE
from avsrbench.speakers.lips import moving
from avsrbench.speakers.scene import Track
from avsrbench.speakers.series import bridged, runs, smoothed, without_brief
from avsrbench.speakers.voice import Sound

SHORTEST_SPEECH = 5  # frames
_PAUSE = 8  # a longer one ends a segment
_LONGEST_HIDDEN = FRAME_RATE
_SNAP = 8  # frames by which a boundary may move outwards, to where the voice starts or stops
_OF_PEAK = 0.5  # of the highest score within a second
_VOICE_RANGE = 23  # decibels below a phrase's loud frames
_ABOVE_NOISE = 0.2  # of the way from the quiet frames around to the loud ones


class Speech(NamedTuple):
    whole: np.ndarray
    core: np.ndarray  # where the score is near its peak. It lingers on either side, over whatever voice comes there


def apparent_speech(track: Track, sound: Sound, least_score: float) -> Speech:
    scores, hidden = np.nan_to_num(smoothed(track.scores, 1.5), nan=-1e9), np.isnan(track.lips)
    peak = cv2.dilate(scores[:, None], np.ones((2 * FRAME_RATE + 1, 1), np.uint8))[:, 0]
    found = _unbroken(scores >= least_score, hidden)
    core = found & _unbroken((scores >= np.minimum(peak, _OF_PEAK * peak)) & (moving(track.lips) | hidden), hidden)
    loudness, whole = sound.loudness[track.first : track.stop], np.zeros_like(found)
    for first, stop in runs(found):
        start, end = max(0, first - _SNAP), min(len(found), stop + _SNAP)
        quiet = sound.quiet_level(track.first + first, track.first + stop)
        loud = np.percentile(loudness[first:stop], 90)
        level = max(loud - _VOICE_RANGE, quiet + _ABOVE_NOISE * (loud - quiet))
        for onset, offset in start + np.array(
            runs(bridged(without_brief(loudness[start:end] > level, 2), _PAUSE // 2))
        ):
            if len(own := onset + np.flatnonzero(core[onset:offset])):
                # A voice that goes on beyond reach is someone else's there, unless the face is hidden or gone.
                goes_back = onset == start > 0 and not hidden[start : own[0]].any()
                goes_on = offset == end < len(found) and not hidden[own[-1] : end].any()
                whole[own[0] if goes_back else onset : own[-1] + 1 if goes_on else offset] = True
    whole = without_brief(bridged(whole, _PAUSE), min(SHORTEST_SPEECH, len(whole)))
    return Speech(whole, core & whole)


def _unbroken(mask: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """By a short pause, or by the face being covered."""
    result = bridged(mask, _PAUSE)
    for first, stop in runs(bridged(result, _LONGEST_HIDDEN) & ~result):
        result[first:stop] = hidden[first:stop].mean() >= 0.4
    return result
