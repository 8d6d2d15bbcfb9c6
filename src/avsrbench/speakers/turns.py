"""Cuts a scene into turns: what one person says at one go, short enough for a clip and a subtitle."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from avsrbench.records import FRAME_RATE, Utterance
from avsrbench.speakers import ACTIVE, ORAL_MOTION
from avsrbench.speakers.lips import quick_changes
from avsrbench.speakers.scene import Scene, Segment, Track
from avsrbench.speakers.series import bridged, runs, smoothed, widened

_PAUSE = 15  # frames; a longer one ends a turn
_MARGIN = 5  # frames before and after, in which the lips open and close
_LONGEST, _SHORTEST_PART = 15 * FRAME_RATE, 5 * FRAME_RATE


def turns(scene: Scene) -> list[Segment]:
    """In order of time. Without sound nobody is known to speak, so moving lips make the turns."""
    state = ACTIVE if scene.sound else ORAL_MOTION
    found = [
        Segment(track, track.first + first, track.first + stop, state)
        for track in scene.tracks
        for whole in runs(widened(bridged(track.states == state, _PAUSE), _MARGIN))
        for first, stop in _parts(scene, track, *whole)
    ]
    return sorted(found, key=lambda turn: (turn.first, turn.track.person))


def as_utterance(turn: Segment, scene: Scene, video: Path) -> Utterance:
    """For the cropper. The id serves as a file's path."""
    start, end, speaker = scene.time(turn.first), scene.time(turn.stop), turn.track.speaker
    boxes = scene.timed_boxes(turn.track, turn.rows)
    return Utterance(f"{speaker}/{start:08.2f}-{end:08.2f}", speaker, "", video, span=(start, end), boxes=boxes)


def _parts(scene: Scene, track: Track, first: int, stop: int) -> Iterator[tuple[int, int]]:
    """A long turn is cut where it is quietest."""
    while stop - first > _LONGEST:
        rows = slice(first + _SHORTEST_PART, min(first + _LONGEST, stop - _SHORTEST_PART))
        if scene.sound:
            activity = scene.sound.loudness[track.first : track.stop][rows]
        else:
            activity = np.nan_to_num(quick_changes(track.lips[rows]) ** 2)
        cut = rows.start + int(smoothed(activity, 2).argmin())
        yield first, cut
        first = cut
    yield first, stop
