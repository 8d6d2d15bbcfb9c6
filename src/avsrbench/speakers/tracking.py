"""Finds every face, and follows it through its shot with ByteTrack."""

import cmath
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from edgefirst.tracker import ByteTrack

from avsrbench.faces.detection import Detection, FaceDetector, distinct
from avsrbench.media.picture import Picture, Similarity
from avsrbench.records import FRAME_RATE
from avsrbench.speakers.fragments import LONGEST_GAP, STEP, Fragment, look_distance, tracks_of_shot
from avsrbench.speakers.scene import Track
from avsrbench.speakers.shots import Change, marking_cuts

LEAST_SCORE = 0.3  # a weak detection can carry a track on, but not start one
_SURE_SCORE = 0.6
_LEAST_OVERLAP = 0.15
_LOST_FRAMES = FRAME_RATE  # for which a face is still looked for
_FRAMES_BETWEEN_SWEEPS = 17 * STEP
_SMALLEST_FACE, _SMALLEST_SHARE = 24, 1 / 40  # in pixels, and of the picture's longer side
_WIDER = (2, 1)  # the first look for a small face is wide enough to find its neighbours too
_SAME_PLACE = 0.4  # face sizes
_CROWDED = 1.5  # face sizes
_SAME_LOOK = 0.2
_COST_OF_MISS, _COST_OF_OVERRULING = 0.08, 0.005  # as distances of look: for a face size off, and against ByteTrack
_LOOK_PATCH, _LOOK_CELLS = 32, 8


def find_tracks(pictures: Iterable[Picture], detector: FaceDetector) -> tuple[int, list[int], list[Track]]:
    """The number of frames, the cuts, and the tracks in order of their first frames."""
    shots, cuts, tracks, frames = [_Shot(detector, 0)], [0], [], 0  # the shot before is kept, in case it goes on
    for frames, (picture, change) in enumerate(marking_cuts(pictures), 1):
        if change is Change.CUT:
            tracks += shots.pop(0).tracks(cuts[-1], len(cuts) - 2) if len(shots) > 1 else []
            shots.append(_Shot(detector, frames - 1))
            cuts.append(frames - 1)
        elif change is Change.UNCOVERED:
            shots[0].take_over(shots.pop())
            cuts.pop()
        shots[-1].add(picture, frames - 1)
    for back, shot in zip(range(-len(shots), 0), shots, strict=True):
        tracks += shot.tracks([*cuts, frames][back], len(cuts) + back)
    return frames, cuts[1:], tracks


class _Sighting(NamedTuple):
    face: Detection
    identity: str  # by ByteTrack
    look: np.ndarray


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
        matched = [(face, match.uuid) for face, match in zip(faces, matches, strict=True) if match is not None]
        self._place([_Sighting(face, identity, _look(picture, face)) for face, identity in matched], frame)

    def take_over(self, later: "_Shot") -> None:
        self._fragments += later._fragments

    def tracks(self, stop: int, number: int) -> list[Track]:
        return tracks_of_shot(self._fragments, range(self._first, stop), number, self._size)

    def _faces(self, picture: Picture, frame: int) -> list[Detection]:
        """The whole picture is swept for small faces now and then. In between, they are looked for where they were."""
        if (frame - self._first) % _FRAMES_BETWEEN_SWEEPS:
            faces = distinct(self._detector.overview(picture), _SAME_PLACE)
        else:
            smallest = max(_SMALLEST_FACE, _SMALLEST_SHARE * max(self._size))
            faces = self._detector.everywhere(picture, smallest)
        looked: list[complex] = []
        for fragment in (fragment for fragment in self._recent if frame - fragment.last <= _LOST_FRAMES):
            centre, size = fragment.expected(frame)
            for wider in _WIDER:
                sure = (face.centre for face in faces if face.score >= _SURE_SCORE)
                if all(abs(place - centre) > _SAME_PLACE * size for place in (*sure, *looked)):
                    faces = distinct(faces + self._detector.near(picture, centre, wider * size), _SAME_PLACE)
            looked.append(centre)
        return faces

    def _place(self, sightings: list[_Sighting], frame: int) -> None:
        """ByteTrack knows only how boxes overlap, so where faces cross, their looks and headings have a say too."""
        places = {
            fragment: (fragment.expected(frame)[0], fragment.expected(fragment.last)[0]) for fragment in self._recent
        }
        offers, crowded = [], set()
        for number, (face, identity, look) in enumerate(sightings):
            for fragment, (expected, left) in places.items():
                is_own, off = fragment.identity == identity, abs(expected - face.centre) / face.size
                if is_own or min(off, abs(left - face.centre) / face.size) < _CROWDED:
                    crowded |= set() if is_own else {number}
                    if (unlike := look_distance(fragment.look, look)) < _SAME_LOOK:
                        cost = unlike + _COST_OF_MISS * min(off, _CROWDED) + _COST_OF_OVERRULING * (not is_own)
                        offers.append((cost, number, fragment))
        chosen: dict[int, Fragment] = {}
        for _, number, fragment in sorted(offers, key=lambda offer: offer[0]):
            if number not in chosen and fragment not in chosen.values():
                chosen[number] = fragment
        for number, (face, identity, look) in enumerate(sightings):
            if number not in chosen:
                chosen[number] = Fragment(identity, look)
                self._fragments.append(chosen[number])
                self._recent.append(chosen[number])
            chosen[number].identity = identity
            chosen[number].add(frame, face, look, number in crowded)


def _look(picture: Picture, face: Detection) -> np.ndarray:
    """A tiny upright picture of the face and hair, enough to tell apart the few people of one shot."""
    across = cmath.rect(face.size, cmath.phase(face.key_points[1] - face.key_points[0]))
    head = Similarity.window(face.centre - 0.15j * across, 1.3 * across / _LOOK_PATCH, _LOOK_PATCH)
    patch = picture.rgb(head, _LOOK_PATCH)
    return cv2.resize(patch, (_LOOK_CELLS, _LOOK_CELLS), interpolation=cv2.INTER_AREA).astype(np.float32)


def _nanoseconds(frames: int) -> int:
    return frames * 10**9 // FRAME_RATE
