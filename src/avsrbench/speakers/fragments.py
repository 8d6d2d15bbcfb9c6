"""Joins the fragments of one shot into tracks, by where a face was heading and by how it looks."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from avsrbench.faces.detection import Detection
from avsrbench.records import FRAME_RATE
from avsrbench.speakers.scene import Track
from avsrbench.speakers.series import interpolated, widened

STEP = 3  # frames from one detection to the next
LONGEST_GAP = 2 * FRAME_RATE
_SHORTEST_TRACK = 5  # detections, or half of those of a shorter shot
_SETTLED = 10  # detections after which a fragment's look and speed can be trusted
_REACH, _REACH_PER_FRAME = 0.6, 0.04  # face sizes between the expected place and the true one
_SIZE_CHANGE = 1.6
_SIMILAR_LOOK = 0.18
_RETURNING_LOOK, _RETURNING_PLACE = 0.1, 0.7  # after a long gap
_SPEED_SPAN = 4  # detections
_ROW = 6  # frame, box and score


def look_distance(one: np.ndarray, other: np.ndarray) -> float:
    """The mean difference as a share of the mean level. A change of exposure counts for little."""
    levels = float(one.mean()) + 1, float(other.mean()) + 1
    return float(np.abs(one / levels[0] - other / levels[1]).mean()) + 0.2 * abs(math.log(levels[0] / levels[1]))


class Fragment:
    """Detections that ByteTrack gave one identity, and that look alike."""

    def __init__(self, identity: str, look: np.ndarray) -> None:
        self.identity = identity
        self.look = self.opening_look = self.usual_look = look
        self._rows = array("f")

    def __len__(self) -> int:
        return len(self._rows) // _ROW

    @property
    def first(self) -> int:
        return int(self._rows[0])

    @property
    def last(self) -> int:
        return int(self._rows[-_ROW])

    def rows(self) -> np.ndarray:
        return np.array(self._rows).reshape(-1, _ROW)

    def add(self, frame: int, face: Detection, look: np.ndarray, crowded: bool) -> None:
        self._rows.extend([frame, *face.box, face.score])
        # A face alone may turn. Beside another its look is held, lest it slide over into the other's.
        self.look = self.look + (look - self.look) * max(1 / len(self), 0.03 if crowded else 0.3)
        self.usual_look = self.usual_look + (look - self.usual_look) * max(1 / len(self), 0.01)
        if len(self) <= _SETTLED:
            self.opening_look = self.usual_look

    def last_before(self, frame: int) -> int:
        """The frame of the latest detection up to this one."""
        return int(self._rows[_ROW * self._latest(frame)])

    def expected(self, frame: int) -> tuple[complex, float]:
        """The centre and size, if the face keeps the speed with which it was last seen, or else first."""
        near = self._latest(frame)
        far = max(0, near - _SPEED_SPAN) if frame >= self.first else min(len(self) - 1, _SPEED_SPAN)
        (time, centre, size), (other_time, other_centre, _) = self._sighting(near), self._sighting(far)
        speed = (centre - other_centre) / (time - other_time) if near != far else 0
        return centre + speed * (frame - time), size

    def _latest(self, frame: int) -> int:
        if frame >= self.last:
            return len(self) - 1
        return max(0, bisect_right(range(len(self)), frame, key=lambda number: int(self._rows[_ROW * number])) - 1)

    def _sighting(self, number: int) -> tuple[float, complex, float]:
        frame, left, top, right, bottom, _ = self._rows[number * _ROW : (number + 1) * _ROW]
        return frame, complex(left + right, top + bottom) / 2, max(right - left, bottom - top)


Group = list[Fragment]  # of one face, in order of time


def tracks_of_shot(fragments: list[Fragment], frames: range, shot: int, size: tuple[float, float]) -> list[Track]:
    """`fragments` come in order of their first frames. People are numbered as they appear, from left to right."""
    shortest = min(_SHORTEST_TRACK, len(frames) / STEP / 2)
    groups = [group for group in _joined(fragments) if sum(map(len, group)) >= shortest]
    groups.sort(key=lambda group: (group[0].first, group[0].rows()[0, 1]))
    tracks: list[Track] = []
    latest: list[Group] = []  # of each person
    for group in groups:
        track = _track(group, frames, shot, size)
        if any(_lies_on(track, other) for other in tracks if other.stop > track.first):
            continue
        distances = [_returning(earlier, group) for earlier in latest]
        track.person = int(np.argmin([*distances, _RETURNING_LOOK]))
        latest[track.person : track.person + 1] = [group]
        tracks.append(track)
    return tracks


def _joined(fragments: list[Fragment]) -> list[Group]:
    """The likeliest pairs first, unless the face would then be in two places at once."""
    group_of = {fragment: [fragment] for fragment in fragments}
    for _, one, other in sorted(_pairs(fragments), key=lambda pair: pair[0]):
        ours, theirs = group_of[one], group_of[other]
        if ours is not theirs and not any(_at_once(mine, yours) for mine in ours for yours in theirs):
            both = sorted(ours + theirs, key=lambda fragment: fragment.first)
            group_of |= dict.fromkeys(both, both)
    return [group for fragment, group in group_of.items() if group[0] is fragment]


def _at_once(one: Fragment, other: Fragment) -> bool:
    if one.last < other.first or other.last < one.first:
        return False
    shorter, longer = sorted((one, other), key=len)
    return any(longer.last_before(frame) == frame for frame in shorter.rows()[:, 0].astype(int).tolist())


def _pairs(fragments: list[Fragment]) -> Iterator[tuple[float, Fragment, Fragment]]:
    """Each fragment with those that may carry it on or fill its gaps, and the cost of saying so."""
    firsts = [fragment.first for fragment in fragments]
    for one in fragments:
        for other in fragments[bisect_right(firsts, one.first) : bisect_right(firsts, one.last + LONGEST_GAP)]:
            last = one.last_before(other.first)
            gap = other.first - last
            (left, size), (arrived, later_size) = one.expected(last), other.expected(other.first)
            misses = one.expected(other.first)[0] - arrived, other.expected(last)[0] - left, arrived - left
            # The face went on as it was going, or came as it goes on, or stayed. Clear likeness excuses more.
            off = [abs(miss) / size / (_REACH + _REACH_PER_FRAME * gap) for miss in misses]
            unlike = _unlike(one, other) / _SIMILAR_LOOK
            if (
                gap
                and unlike < 1
                and min(off) < max(1, 3 - 3 * unlike)
                and 1 / _SIZE_CHANGE < later_size / size < _SIZE_CHANGE
            ):
                doubt = 1 - min(len(one), len(other), _SETTLED) / _SETTLED
                moved = min(sum(off[:2]) / 2, off[2] + 0.5)
                yield 2 * unlike + 0.5 * moved + doubt + 0.5 * gap / LONGEST_GAP, one, other


def _unlike(one: Fragment, later: Fragment) -> float:
    return min(look_distance(one.look, later.opening_look), look_distance(one.usual_look, later.usual_look))


def _returning(earlier: Group, group: Group) -> float:
    """How unlike two faces look, if the second appears where the first was lost."""
    lost = max(earlier, key=lambda fragment: fragment.last)
    (left, size), (arrived, _) = lost.expected(lost.last), group[0].expected(group[0].first)
    if lost.last + STEP > group[0].first or abs(arrived - left) > _RETURNING_PLACE * size:
        return math.inf
    return _unlike(max(earlier, key=len), max(group, key=len))


def _track(group: Group, frames: range, shot: int, size: tuple[float, float]) -> Track:
    rows = np.concatenate([fragment.rows() for fragment in group])
    rows = rows[rows[:, 0].argsort()]
    found = rows[:, 0].astype(int)
    every = np.arange(found[0], min(found[-1] + STEP, frames.stop))
    seen = widened(np.isin(every, found), STEP - 1)
    return Track(int(found[0]), interpolated(every, found, rows[:, 1:5]), seen, size, shot, 0, float(rows[:, 5].mean()))


def _lies_on(track: Track, earlier: Track) -> bool:
    """Whether it only fills a gap of the earlier track, as a half-covered face does, or doubles it."""
    if track.stop > earlier.stop:
        return False
    boxes = earlier.boxes[track.first - earlier.first : track.stop - earlier.first]
    apart = np.abs(track.boxes - boxes).mean(axis=1) / (boxes[:, 2] - boxes[:, 0])
    return bool(np.median(apart) < 0.4)
