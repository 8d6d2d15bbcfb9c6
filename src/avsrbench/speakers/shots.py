"""Finds hard cuts: changes that are sudden and reach across the picture, unlike movement, a flash or a raised hand."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from avsrbench.media.picture import Picture

_THUMBNAIL = (64, 36)
_CHANGED = 16  # levels, in any colour
_AROUND = 2  # frames on either side that show how much the picture changes anyway; some may be repeats
_LEAST_SHARE = 0.08
_SUDDEN = 2.0  # times the change of the frames around
_ACROSS = 0.4  # of the picture's area, for the rectangle that holds the change
_LONGEST_COVER, _LARGEST_COVER = 25, 0.7  # in frames, and as a share of the picture


class Change(Enum):
    NONE = auto()
    CUT = auto()
    UNCOVERED = auto()  # the last cut was none: something covered a part of the picture, and has gone again


class _Frame(NamedTuple):
    picture: Picture | None
    before: np.ndarray  # the thumbnail of the frame before
    thumbnail: np.ndarray
    difference: np.ndarray


def marking_cuts(pictures: Iterable[Picture]) -> Iterator[tuple[Picture, Change]]:
    """Each picture, and what has happened just before it."""
    blank = np.zeros(_THUMBNAIL[::-1], np.uint8)
    nothing = [_Frame(None, blank, blank, blank)] * _AROUND
    window = deque(nothing, maxlen=2 * _AROUND + 1)
    cut, cut_number = None, 0
    for number, latest in enumerate(chain(_frames(pictures), nothing)):
        window.append(latest)
        if len(window) == window.maxlen and (picture := (frame := window[_AROUND]).picture):
            if not _is_cut(frame.difference, [other.difference for other in window if other is not frame]):
                yield picture, Change.NONE
            elif cut and number - cut_number <= _LONGEST_COVER and _undoes(frame, cut):
                cut = None
                yield picture, Change.UNCOVERED
            else:
                cut, cut_number = frame, number
                yield picture, Change.CUT


def fitted(picture: Picture, longer_side: float) -> tuple[int, int]:
    """The size at which `Picture.shown` holds the whole picture."""
    scale = longer_side / max(picture.width, picture.height) / 4
    return 4 * max(1, round(picture.width * scale)), 4 * max(1, round(picture.height * scale))


def _frames(pictures: Iterable[Picture]) -> Iterator[_Frame]:
    before, size = None, None
    for picture in pictures:
        small = cv2.resize(picture.shown(*fitted(picture, 2 * _THUMBNAIL[0])), _THUMBNAIL, interpolation=cv2.INTER_AREA)
        before = small if before is None else before
        difference = _difference(before, small)
        if size not in (None, (picture.width, picture.height)):
            difference[:] = 255
        yield _Frame(picture, before, small, difference)
        before, size = small, (picture.width, picture.height)


def _difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(cv2.absdiff(one, other)))


def _share(difference: np.ndarray) -> float:
    return np.count_nonzero(difference > _CHANGED) / difference.size


def _undoes(frame: _Frame, cut: _Frame) -> bool:
    covered = _share(cut.difference)
    return covered < _LARGEST_COVER and _share(_difference(cut.before, frame.thumbnail)) < covered / 2


def _is_cut(change: np.ndarray, around: list[np.ndarray]) -> bool:
    if _share(change) < _LEAST_SHARE:
        return False
    if change.mean() < _SUDDEN * max(other.mean() for other in around):
        return False
    places = np.argwhere(change > np.maximum(_CHANGED, _SUDDEN * np.maximum.reduce(around)))
    if len(places) < _LEAST_SHARE * change.size:
        return False
    low, high = np.percentile(places, (2, 98), axis=0)
    return bool(np.prod(high - low + 1) >= _ACROSS * change.size)
