"""Decides between `silence`, `oral_motion` and `active` for every frame of every track."""

import numpy as np

from avsrbench.records import FRAME_RATE
from avsrbench.speakers import ACTIVE, ORAL_MOTION, SILENCE, Thresholds
from avsrbench.speakers.lips import moving
from avsrbench.speakers.scene import Track
from avsrbench.speakers.series import bridged, runs, smoothed, widened, without_brief
from avsrbench.speakers.sync import measure_sync
from avsrbench.speakers.voice import Sound

_PAUSE = 8  # frames; a longer one ends a segment
_LONGEST_HIDDEN = FRAME_RATE
_SHORTEST_SPEECH = 5
_SNAP = 8  # frames by which a boundary may move outwards, to where the voice starts or stops
_VOICE_RANGE = 30  # decibels below a phrase's loud frames
_ABOVE_NOISE = 0.3  # of the way from the quiet frames around to the loud ones
_RIVAL_MARGIN = 0.1  # by which another face must be better in step to take the voice
_BEYOND_DOUBT = 0.55  # a correlation that holds against any rival: both speak at once
_OF_USUAL_SYNC = 0.6  # where lips and voice agree well, more is asked of every face
_LIPS_AROUND_SPEECH = 20  # frames; lips open before the voice starts, and close after it

Masks = dict[Track, np.ndarray]


def decide_states(tracks: list[Track], sound: Sound | None, thresholds: Thresholds) -> None:
    speech = active = {track: np.zeros(len(track.boxes), bool) for track in tracks}
    if sound:
        speech = {track: _apparent_speech(track, sound, thresholds.score) for track in tracks}
        leniency = measure_sync(speech, sound.openness)
        active = speech if thresholds.sync <= -1 else _in_step(speech, leniency, thresholds.sync)
    for track, speaking in active.items():
        motion = moving(track.lips, clearly=True) & ~speaking
        beside_speech = widened(speaking, _LIPS_AROUND_SPEECH)
        for first, stop in runs(motion):
            motion[first:stop] = not beside_speech[first:stop].all()
        motion |= without_brief(speech[track] & ~speaking & moving(track.lips), _SHORTEST_SPEECH)
        track.states[:] = np.select([speaking, motion], [ACTIVE, ORAL_MOTION], SILENCE)


def _in_step(speech: Masks, leniency: Masks, least_sync: float) -> Masks:
    """The part of each face's apparent speech for which it is confidently the source of the voice."""
    best = np.full(max((track.stop for track in speech), default=0), -1, np.float32)
    for track in speech:
        best[track.first : track.stop] = np.fmax(best[track.first : track.stop], track.sync)
    if least_sync > 0 and (best >= least_sync).any():
        least_sync = max(least_sync, _OF_USUAL_SYNC * float(np.median(best[best >= least_sync])))
    active = {}
    for track, mask in speech.items():
        # Lips that could not be measured, or not for long enough, pass unless another face is in step.
        least = np.minimum(least_sync, least_sync * leniency[track])
        sync = np.where(np.isnan(track.sync), least, track.sync)
        outdone = (sync < best[track.first : track.stop] - _RIVAL_MARGIN) & (sync < _BEYOND_DOUBT)
        kept = mask & (sync >= least) & ~outdone
        for first, stop in runs(mask):
            # What is left of a phrase that was mostly another's is not speech either.
            kept[first:stop] &= kept[first:stop].sum() >= min((stop - first) / 2, FRAME_RATE)
        active[track] = without_brief(kept, min(_SHORTEST_SPEECH, len(kept)))
    return active


def _apparent_speech(track: Track, sound: Sound, least_score: float) -> np.ndarray:
    """Where LR-ASD finds speech, with the boundaries of the voice."""
    found = bridged(smoothed(track.scores, 1.5) >= least_score, _PAUSE)
    hidden, loudness = np.isnan(track.lips), sound.loudness[track.first : track.stop]
    for first, stop in runs(bridged(found, _LONGEST_HIDDEN) & ~found):
        found[first:stop] = hidden[first:stop].mean() >= 0.4
    speech = np.zeros_like(found)
    for first, stop in runs(found):
        start, end = max(0, first - _SNAP), min(len(found), stop + _SNAP)
        quiet = sound.quiet_level(track.first + first, track.first + stop)
        loud = np.percentile(loudness[first:stop], 90)
        level = max(loud - _VOICE_RANGE, quiet + _ABOVE_NOISE * (loud - quiet))
        voiced = without_brief(loudness[start:end] > level, 2)
        for onset, offset in runs(bridged(voiced, _PAUSE // 2)):
            onset, offset = start + onset, start + offset
            if onset < stop and offset > first:
                # A voice that goes on beyond reach is someone else's there, unless the face is hidden or gone.
                onset = first if onset == start > 0 and not hidden[start:first].any() else onset
                offset = stop if offset == end < len(found) and not hidden[stop:end].any() else offset
                speech[onset:offset] = True
    return without_brief(bridged(speech, _PAUSE), min(_SHORTEST_SPEECH, len(speech)))
