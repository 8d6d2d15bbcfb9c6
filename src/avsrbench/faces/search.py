"""Looks for the talker's face when it is not being followed, and keeps to one person."""

import math

import numpy as np

from avsrbench.faces.mediapipe import INPUT_SIZE, Detection, Detector
from avsrbench.media.picture import Picture, Similarity

_EAGER_FRAMES = 2  # a loss is usually brief, so every frame is searched at first
_FRAMES_BETWEEN_SEARCHES = 4
_FRAMES_BETWEEN_WIDE_SEARCHES = 48
_SECOND_WIDE_SEARCH = 16  # for a short clip that opens on blank frames
_FRAMES_TO_FORGET = 50  # after two seconds, a face of another size may be the talker in a new shot
_SIZE_CHANGE = 1.6
_SMALLEST_TILE = 200  # pixels; a finer search would only enlarge


class FaceSearch:
    """For one clip. The talker is the largest face when one is first seen."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._last: tuple[complex, float] | None = None
        self._bystanders: list[Detection] = []
        self._misses = 0

    def seen(self, centre: complex, size: float) -> None:
        self._last, self._misses = (centre, size), 0

    def __call__(self, picture: Picture) -> Detection | None:
        misses, self._misses = self._misses, self._misses + 1
        if misses >= _EAGER_FRAMES and misses % _FRAMES_BETWEEN_SEARCHES:
            return None
        passes = [[picture.whole(INPUT_SIZE)]]
        if self._last is not None:
            centre, size = self._last
            passes.insert(0, [Similarity.window(centre, 4 * size / INPUT_SIZE, INPUT_SIZE)])
        if misses % _FRAMES_BETWEEN_WIDE_SEARCHES == 0 or misses == _SECOND_WIDE_SEARCH:
            passes += _wide_passes(picture)
        for windows in passes:
            found = [face for window in windows for face in self._detector(picture, window)]
            if talker := self._talker(found, misses):
                self._bystanders += [
                    face for face in found if not any(_touch(face, known) for known in (talker, *self._bystanders))
                ]
                return talker
        return None

    def _talker(self, found: list[Detection], misses: int) -> Detection | None:
        if self._last is None:
            return max(found, key=lambda face: face.size, default=None)
        centre, size = self._last
        possible = [
            face
            for face in found
            if (misses >= _FRAMES_TO_FORGET or 1 / _SIZE_CHANGE < face.size / size < _SIZE_CHANGE)
            and all(abs(face.centre - centre) <= abs(face.centre - other.centre) for other in self._bystanders)
        ]
        return min(possible, key=lambda face: abs(face.centre - centre), default=None)


def _touch(one: Detection, other: Detection) -> bool:
    return abs(one.centre - other.centre) < (one.size + other.size) / 2


def _wide_passes(picture: Picture) -> list[list[Similarity]]:
    """For faces too large or too small for the detector: the frame from afar, then ever smaller tiles."""
    longer = max(picture.width, picture.height)
    middle = complex(picture.width, picture.height) / 2
    passes = [[Similarity.window(middle, 2 * longer / INPUT_SIZE, INPUT_SIZE)]]
    for side in (longer / 2, longer / 4):
        if side >= _SMALLEST_TILE:
            across, down = (_tile_centres(length, side) for length in (picture.width, picture.height))
            passes.append(
                [Similarity.window(complex(x, y), side / INPUT_SIZE, INPUT_SIZE) for y in down for x in across]
            )
    return passes


def _tile_centres(length: float, side: float) -> np.ndarray:
    """Tiles overlap by at least a fifth, so that a small face is whole in one of them."""
    if length <= side:
        return np.array([length / 2])
    return np.linspace(side / 2, length - side / 2, math.ceil((length - side) / (0.8 * side)) + 1)
