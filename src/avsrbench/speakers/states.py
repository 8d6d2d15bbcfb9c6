"""Decides between `silence`, `oral_motion` and `active` for every frame of every track."""

from collections.abc import Mapping

import numpy as np

from avsrbench.records import FRAME_RATE
from avsrbench.speakers import ACTIVE, ORAL_MOTION, SILENCE, Thresholds
from avsrbench.speakers.lips import moving
from avsrbench.speakers.scene import Track
from avsrbench.speakers.series import runs, smoothed, widened, without_brief
from avsrbench.speakers.speech import SHORTEST_SPEECH, Speech, apparent_speech
from avsrbench.speakers.sync import measure_sync
from avsrbench.speakers.voice import Sound

_LONGEST_HANDOVER = 15  # frames
_RIVAL_MARGIN = 0.1  # by which another face must be better in step to take the voice
_BEYOND_DOUBT = 0.55  # a correlation that holds against any rival: both speak at once
_OF_USUAL_SYNC = 0.6  # where lips and voice agree well, more is asked of every face
_LIPS_AROUND_SPEECH = 20  # frames; lips open before the voice starts, and close after it

Masks = dict[Track, np.ndarray]


def decide_states(tracks: list[Track], sound: Sound | None, thresholds: Thresholds) -> None:
    speech = active = unchecked = {track: np.zeros(len(track.boxes), bool) for track in tracks}
    if sound:
        apparent = {track: apparent_speech(track, sound, thresholds.score) for track in tracks}
        speech = {track: found.whole for track, found in apparent.items()}
        leniency = measure_sync(apparent, sound.openness)
        active = unchecked = _handed_over(speech, apparent, sound)
        if thresholds.sync > -1:
            active = _handed_over(_in_step(apparent, leniency, thresholds.sync, sound), apparent, sound)
    for track, speaking in active.items():
        motion = moving(track.lips, clearly=True) & ~speaking
        beside_speech = widened(speaking, _LIPS_AROUND_SPEECH)
        for first, stop in runs(motion):
            motion[first:stop] = not beside_speech[first:stop].all()
        motion |= without_brief(speech[track] & ~beside_speech & moving(track.lips), SHORTEST_SPEECH)
        track.states[:] = np.select([speaking, motion], [ACTIVE, ORAL_MOTION], SILENCE)
        track.refused[:] = unchecked[track] & ~speaking


def _in_step(speech: Mapping[Track, Speech], leniency: Masks, least_sync: float, sound: Sound) -> Masks:
    """The part of each face's apparent speech for which it is confidently the source of the voice."""
    best = _highest({track: np.where(found.core, track.sync, np.nan) for track, found in speech.items()}, sound)
    if least_sync > 0 and (best >= least_sync).any():
        least_sync = max(least_sync, _OF_USUAL_SYNC * float(np.median(best[best >= least_sync])))
    active = {}
    for track, (whole, core) in speech.items():
        # Lips that could not be measured, or not for long enough, pass unless another face is in step.
        least = np.minimum(least_sync, least_sync * leniency[track])
        sync = np.where(np.isnan(track.sync), least, track.sync)
        outdone = (sync < best[track.first : track.stop] - _RIVAL_MARGIN) & (sync < _BEYOND_DOUBT)
        kept = whole & (sync >= least) & ~outdone
        for first, stop in runs(whole):
            # What is left of a phrase that was mostly another's is not speech either.
            kept[first:stop] &= (kept[first:stop] & core[first:stop]).sum() >= min(
                core[first:stop].sum() / 2, FRAME_RATE
            )
        active[track] = kept
    return active


def _handed_over(active: Masks, speech: Mapping[Track, Speech], sound: Sound) -> Masks:
    """Where one speaker follows another without a pause, the voice goes to the face with the higher score."""
    claims = {track: np.where(mask, smoothed(track.scores, 1.5), np.nan) for track, mask in active.items()}
    best, result = _highest(claims, sound), {}
    for track, mask in active.items():
        lower = mask & (np.nan_to_num(claims[track], nan=-np.inf) < best[track.first : track.stop])
        for first, stop in runs(lower):
            # Only an edge is given up. For longer, or in the middle of a phrase, both speak at once.
            at_edge = not (first and mask[first - 1] and stop < len(mask) and mask[stop])
            lower[first:stop] = at_edge and speech[track].core[first:stop].sum() <= _LONGEST_HANDOVER
        result[track] = without_brief(mask & ~lower, min(SHORTEST_SPEECH, len(mask)))
    return result


def _highest(values: Masks, sound: Sound) -> np.ndarray:
    """Of any track, for each frame of the scene. NaN where none has a value."""
    best = np.full(len(sound.loudness), np.nan)
    for track, own in values.items():
        best[track.first : track.stop] = np.fmax(best[track.first : track.stop], own)
    return best
