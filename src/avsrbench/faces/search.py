"""Looks for the talker's face when it is not being followed, and keeps to one person."""

from typing import NamedTuple

import numpy as np

from avsrbench.faces.detection import Detection
from avsrbench.faces.mediapipe import INPUT_SIZE, SMALLEST_TILE, Detector, from_afar, nearby, tiles
from avsrbench.media.picture import Picture, Similarity

_EAGER_FRAMES = 2  # a loss is usually brief, so every frame is searched at first
_FRAMES_BETWEEN_SEARCHES = 4
_FRAMES_BETWEEN_WIDE_SEARCHES = 48
_SECOND_WIDE_SEARCH = 16  # for a short clip that opens on blank frames
_FRAMES_TO_FORGET = 50  # after two seconds, the talker may be nearer or further
_SIZE_CHANGE = 1.6
_REACH, _REACH_PER_FRAME = 1.5, 0.1  # face sizes that a lost talker can have moved
_LARGER = 1.25
_SMALL_FACE = 1 / 3  # of the frame's shorter side; beside a larger face there is no room for one larger still
_CUT_LEVELS = 20  # in a new shot, most of the picture differs by more than this
_LARGEST_MOUTH_CROP = 100  # pixels; in a mouth crop the detector takes the nostrils for eyes


class _Sighting(NamedTuple):
    picture: Picture
    centre: complex
    size: float


class FaceSearch:
    """For one clip. The talker is the largest face in its opening frames, or in a new shot."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._last: _Sighting | None = None
        self._misses = 0
        self.bystanders: list[Detection] = []

    def seen(self, picture: Picture, centre: complex, size: float) -> None:
        self._last, self._misses = _Sighting(picture, centre, size), 0

    def __call__(self, picture: Picture) -> Detection | None:
        misses, self._misses = self._misses, self._misses + 1
        resting = misses >= _EAGER_FRAMES and misses % _FRAMES_BETWEEN_SEARCHES
        if resting or max(picture.width, picture.height) <= _LARGEST_MOUTH_CROP:
            return None
        passes = [[picture.whole(INPUT_SIZE)]]
        if self._last is not None:
            passes.insert(0, [nearby(self._last.centre, self._last.size)])
        if misses % _FRAMES_BETWEEN_WIDE_SEARCHES == 0 or misses == _SECOND_WIDE_SEARCH:
            passes += _wide_passes(picture)
        for windows in passes:
            found = [face for window in windows for face in self._detector(picture, window)]
            talker = self._talker(picture, found, misses)
            self._note_bystanders([face for face in found if self._is_another(face, talker, misses)])
            if talker:
                self.bystanders = [face for face in self.bystanders if not face.touches(talker)]
                return talker
        return None

    def larger_face(self, picture: Picture) -> Detection | None:
        """Clearly larger than the face being followed, which then was only a bystander."""
        last = self._last
        if last is None or last.size > _SMALL_FACE * min(picture.width, picture.height):
            return None
        found = self._detector.overview(picture)
        largest = max(found, key=lambda face: face.size, default=None)
        if largest is None or largest.size < _LARGER * last.size or abs(largest.centre - last.centre) < last.size:
            return None
        self.bystanders = [face for face in found if face is not largest]
        return largest

    def _talker(self, picture: Picture, found: list[Detection], misses: int) -> Detection | None:
        last = self._last
        if last is not None:
            possible = [
                face
                for face in found
                if self._in_reach(face, misses)
                and (misses >= _FRAMES_TO_FORGET or 1 / _SIZE_CHANGE < face.size / last.size < _SIZE_CHANGE)
                and all(abs(face.centre - last.centre) <= abs(face.centre - one.centre) for one in self.bystanders)
            ]
            if possible or not found or not _is_new_shot(last.picture, picture):
                return min(possible, key=lambda face: abs(face.centre - last.centre), default=None)
        return max(found, key=lambda face: face.size, default=None)

    def _in_reach(self, face: Detection, misses: int) -> bool:
        last = self._last
        return last is None or abs(face.centre - last.centre) < last.size * (_REACH + _REACH_PER_FRAME * misses)

    def _is_another(self, face: Detection, talker: Detection | None, misses: int) -> bool:
        return not face.touches(talker) if talker else not self._in_reach(face, misses)

    def _note_bystanders(self, faces: list[Detection]) -> None:
        for face in faces:
            self.bystanders = [*(known for known in self.bystanders if not face.touches(known)), face]


def _is_new_shot(before: Picture, after: Picture) -> bool:
    one, other = (picture.luma(picture.whole(32, fill=True), 32).astype(int) for picture in (before, after))
    return bool((np.abs(one - other) > _CUT_LEVELS).mean() > 0.6)


def _wide_passes(picture: Picture) -> list[list[Similarity]]:
    """For faces too large or too small for the detector: the frame from afar, then ever smaller tiles."""
    longer = max(picture.width, picture.height)
    return [[from_afar(picture)], *(tiles(picture, side) for side in (longer / 2, longer / 4) if side >= SMALLEST_TILE)]
