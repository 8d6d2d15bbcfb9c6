"""Tells a tracker which face to follow, from boxes that a corpus or the speaker detector gave."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from avsrbench.faces.detection import Detection
from avsrbench.records import FRAME_RATE, TimedBox

if TYPE_CHECKING:
    from avsrbench.media.picture import Picture

_TOLERANCE = 0.05  # box sizes by which a thinned track may be off
_REACH = 0.5  # box sizes between the centres of a box and its face
_REACH_PER_MISS, _LONGEST_REACH = 0.05, 1.0  # for a face that was lost, and has no later box
_SIZE_CHANGE = 2.0


def thinned(times: np.ndarray, boxes: np.ndarray, span: tuple[float, float] | None = None) -> tuple[TimedBox, ...]:
    """The few boxes of a dense track from which the rest can be interpolated; with `span`, those needed in it."""
    rows = np.column_stack([times, boxes])
    if span is not None:
        first, last = np.searchsorted(times, span)
        rows = rows[max(0, first - 1) : last + 1]
    kept, stretches = {0, len(rows) - 1}, [(0, len(rows) - 1)]
    allowed = _TOLERANCE * (rows[:, [3, 4, 3, 4]] - rows[:, [1, 2, 1, 2]])
    while stretches:
        first, last = stretches.pop()
        if last - first > 1:
            between, change = slice(first + 1, last), rows[last] - rows[first]
            straight = rows[first] + np.outer((rows[between, 0] - rows[first, 0]) / (change[0] or 1), change)
            if (np.abs(straight - rows[between])[:, 1:] > allowed[between]).any():
                kept.add(middle := (first + last) // 2)
                stretches += [(first, middle), (middle, last)]
    return tuple(map(tuple, rows[sorted(kept)].round(4).tolist()))


class Guide:
    """For one clip. Several boxes hold the tracker to them. A single one only says where the face starts."""

    def __init__(self, boxes: Sequence[TimedBox], start: float) -> None:
        self._times, *self._edges = np.array(boxes, float).T.copy()
        self._start = start
        self._last: tuple[int, complex, float] | None = None

    def place(self, number: int, picture: "Picture") -> tuple[complex, float]:
        """The centre and the longer side, in pixels, that the face should have in the clip's frame of this number."""
        if self._last is not None:
            return self._last[1:]
        time = self._start + number / FRAME_RATE
        left, top, right, bottom = (float(np.interp(time, self._times, edge)) for edge in self._edges)
        centre = complex((left + right) * picture.width - 1, (top + bottom) * picture.height - 1) / 2
        return picture.moved(centre), max((right - left) * picture.width, (bottom - top) * picture.height, 1)

    def fits(self, number: int, picture: "Picture", centre: complex, size: float) -> bool:
        expected, side = self.place(number, picture)
        misses = number - self._last[0] - 1 if self._last else 0
        reach = min(_REACH + _REACH_PER_MISS * max(0, misses), _LONGEST_REACH)
        return abs(centre - expected) <= reach * side and 1 / _SIZE_CHANGE < size / side < _SIZE_CHANGE

    def choose(self, number: int, picture: "Picture", faces: Iterable[Detection]) -> Detection | None:
        expected, _ = self.place(number, picture)
        fitting = (face for face in faces if self.fits(number, picture, face.centre, face.size))
        return min(fitting, key=lambda face: abs(face.centre - expected), default=None)

    def seen(self, number: int, centre: complex, size: float) -> None:
        if len(self._times) == 1:
            self._last = number, centre, size
