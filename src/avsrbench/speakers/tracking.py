"""Finds every face, and follows it through its shot with ByteTrack."""

import cmath
from collections.abc import Iterable

import cv2
import numpy as np
from edgefirst.tracker import ByteTrack

from avsrbench.faces.detection import Detection, FaceDetector
from avsrbench.media.picture import Picture, Similarity
from avsrbench.records import FRAME_RATE
from avsrbench.speakers.fragments import LONGEST_GAP, STEP, Fragment, look_distance, tracks_of_shot
from avsrbench.speakers.scene import Track
from avsrbench.speakers.shots import marking_cuts

LEAST_SCORE = 0.3  # a weak detection can carry a track on, but not start one
_SURE_SCORE = 0.6
_LEAST_OVERLAP = 0.15
_LOST_FRAMES = FRAME_RATE  # for which a face is still looked for
_FRAMES_BETWEEN_SWEEPS = 17 * STEP
_SMALLEST_FACE, _SMALLEST_SHARE = 24, 1 / 40  # in pixels, and of the picture's longer side
_WIDER = 2  # a look for a small face is made wide enough to find its neighbours too
_SAME_PLACE = 0.4  # face sizes
_CROWDED = 1.5  # face sizes
_SAME_LOOK = 0.2
_AGAINST_TRACKER = 1.5  # times more alike that another fragment must look
_LOOK_PATCH, _LOOK_CELLS = 32, 8


def find_tracks(pictures: Iterable[Picture], detector: FaceDetector) -> tuple[int, list[int], list[Track]]:
    """The number of frames, the cuts, and the tracks in order of their first frames."""
    shot, cuts, tracks, frames = _Shot(detector, 0), [], [], 0
    for frames, (picture, is_cut) in enumerate(marking_cuts(pictures), 1):
        if is_cut:
            tracks += shot.tracks(frames - 1, len(cuts))
            cuts.append(frames - 1)
            shot = _Shot(detector, frames - 1)
        shot.add(picture, frames - 1)
    return frames, cuts, tracks + shot.tracks(frames, len(cuts))


class _Shot:
    """Each has a tracker of its own, so no track outlives it."""

    def __init__(self, detector: FaceDetector, first: int) -> None:
        self._detector, self._first = detector, first
        self._tracker = ByteTrack(_SURE_SCORE, _LEAST_OVERLAP, lifespan_ns=_nanoseconds(_LOST_FRAMES))
        self._fragments: list[Fragment] = []
        self._recent: list[Fragment] = []
        self._size = (0.0, 0.0)

    def add(self, picture: Picture, frame: int) -> None:
        if (frame - self._first) % STEP:
            return
        self._size = picture.width, picture.height
        self._recent = [fragment for fragment in self._recent if frame - fragment.last <= LONGEST_GAP]
        faces = self._faces(picture, frame)
        boxes = np.array([face.box for face in faces], np.float32).reshape(-1, 4)
        scores = np.array([face.score for face in faces], np.float32)
        matches = self._tracker.update(boxes, scores, np.zeros(len(faces), np.uintp), _nanoseconds(frame))
        for face, match in zip(faces, matches, strict=True):
            if match is not None:
                self._place(face, match.uuid, _look(picture, face), frame)

    def tracks(self, stop: int, number: int) -> list[Track]:
        return tracks_of_shot(self._fragments, range(self._first, stop), number, self._size)

    def _faces(self, picture: Picture, frame: int) -> list[Detection]:
        """The whole picture is swept for small faces now and then. In between, they are looked for where they were."""
        if (frame - self._first) % _FRAMES_BETWEEN_SWEEPS:
            faces = _with_new([], self._detector.overview(picture))
        else:
            smallest = max(_SMALLEST_FACE, _SMALLEST_SHARE * max(self._size))
            faces = _with_new([], self._detector.everywhere(picture, smallest))
        looked: list[complex] = []
        for fragment in (fragment for fragment in self._recent if frame - fragment.last <= _LOST_FRAMES):
            centre, size = fragment.expected(frame)
            sure = (face.centre for face in faces if face.score >= _SURE_SCORE)
            if all(abs(place - centre) > _SAME_PLACE * size for place in (*sure, *looked)):
                looked.append(centre)
                faces = _with_new(faces, self._detector.near(picture, centre, _WIDER * size))
        return faces

    def _place(self, face: Detection, identity: str, look: np.ndarray, frame: int) -> None:
        """ByteTrack knows only boxes, so where faces cross, their looks have the last word."""
        near = [
            fragment
            for fragment in self._recent
            if fragment.identity == identity
            or any(abs(fragment.expected(at)[0] - face.centre) < _CROWDED * face.size for at in (frame, fragment.last))
        ]

        def distance(fragment: Fragment) -> float:
            return look_distance(fragment.look, look) * (1 if fragment.identity == identity else _AGAINST_TRACKER)

        fragment = min((fragment for fragment in near if fragment.last < frame), key=distance, default=None)
        if fragment is None or look_distance(fragment.look, look) > _SAME_LOOK:
            fragment = Fragment(identity, look)
            self._fragments.append(fragment)
            self._recent.append(fragment)
        fragment.identity = identity
        fragment.add(frame, face, look, crowded=any(other.identity != identity for other in near))


def _with_new(faces: list[Detection], more: list[Detection]) -> list[Detection]:
    """Of two detections of one face, the surer."""
    kept: list[Detection] = []
    for face in sorted(faces + more, key=lambda face: -face.score):
        if all(abs(face.centre - other.centre) > _SAME_PLACE * max(face.size, other.size) for other in kept):
            kept.append(face)
    return kept


def _look(picture: Picture, face: Detection) -> np.ndarray:
    """A tiny upright picture of the face and hair, enough to tell apart the few people of one shot."""
    across = cmath.rect(face.size, cmath.phase(face.key_points[1] - face.key_points[0]))
    head = Similarity.window(face.centre - 0.15j * across, 1.3 * across / _LOOK_PATCH, _LOOK_PATCH)
    patch = picture.rgb(head, _LOOK_PATCH)
    return cv2.resize(patch, (_LOOK_CELLS, _LOOK_CELLS), interpolation=cv2.INTER_AREA).astype(np.float32)


def _nanoseconds(frames: int) -> int:
    return frames * 10**9 // FRAME_RATE
