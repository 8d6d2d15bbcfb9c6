"""Finds hard cuts: changes that are sudden and reach across the picture, unlike movement, a flash or a raised hand."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import cv2
import numpy as np

from avsrbench.media.picture import Picture

_THUMBNAIL = (64, 36)
_CHANGED = 16  # levels, in any colour
_AROUND = 2  # frames on either side that show how much the picture changes anyway; some may be repeats
_LEAST_SHARE = 0.08
_SUDDEN = 2.0  # times the change of the frames around
_ACROSS = 0.4  # of the picture's area, for the rectangle that holds the change


def marking_cuts(pictures: Iterable[Picture]) -> Iterator[tuple[Picture, bool]]:
    """Each picture, and whether a cut comes just before it."""
    nothing = [(None, np.zeros(_THUMBNAIL[::-1], np.uint8))] * _AROUND
    window: deque[tuple[Picture | None, np.ndarray]] = deque(nothing, maxlen=2 * _AROUND + 1)
    for item in chain(_changes(pictures), nothing):
        window.append(item)
        if len(window) == window.maxlen and (picture := window[_AROUND][0]):
            changes = [change for _, change in window]
            yield picture, _is_cut(changes.pop(_AROUND), changes)


def fitted(picture: Picture, longer_side: float) -> tuple[int, int]:
    """The size at which `Picture.shown` holds the whole picture."""
    scale = longer_side / max(picture.width, picture.height) / 4
    return 4 * max(1, round(picture.width * scale)), 4 * max(1, round(picture.height * scale))


def _changes(pictures: Iterable[Picture]) -> Iterator[tuple[Picture, np.ndarray]]:
    """By how many levels each part of the picture differs from the one before."""
    before, size = None, None
    for picture in pictures:
        small = cv2.resize(picture.shown(*fitted(picture, 2 * _THUMBNAIL[0])), _THUMBNAIL, interpolation=cv2.INTER_AREA)
        change = np.maximum.reduce(cv2.split(cv2.absdiff(small, small if before is None else before)))
        if size not in (None, (picture.width, picture.height)):
            change[:] = 255
        before, size = small, (picture.width, picture.height)
        yield picture, change


def _is_cut(change: np.ndarray, around: list[np.ndarray]) -> bool:
    if np.count_nonzero(change > _CHANGED) < _LEAST_SHARE * change.size:
        return False
    if change.mean() < _SUDDEN * max(other.mean() for other in around):
        return False
    places = np.argwhere(change > np.maximum(_CHANGED, _SUDDEN * np.maximum.reduce(around)))
    if len(places) < _LEAST_SHARE * change.size:
        return False
    low, high = np.percentile(places, (2, 98), axis=0)
    return bool(np.prod(high - low + 1) >= _ACROSS * change.size)
