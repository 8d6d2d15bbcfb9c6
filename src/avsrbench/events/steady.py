"""The pose of the head, steady enough for events.

Landmarks know where the face is, but tremble, and every tremble would fire events. So the head's motion from frame to
frame is measured in the pictures themselves, around the eyes and nose, and the landmarks only stop it from drifting.
"""

import math

import cv2
import numpy as np

from avsrbench.media.picture import Picture, Similarity

# Poses are maps from the pixels of the mean face to the picture.
_MOUTH = 129 + 161j
_SIZE = 44, 28  # of the patch, which reaches from the brows to the nostrils
_PATCH = Similarity(2.2, 129 - 2.2 * (_SIZE[0] - 1) / 2 + 77j)  # from its pixels to the mean face
_MARGIN = 3
_INSIDE = slice(_MARGIN, -_MARGIN), slice(_MARGIN, -_MARGIN)
_MIDDLE = complex(_SIZE[0] - 1, _SIZE[1] - 1) / 2
_ACROSS, _DOWN = (axis[_INSIDE].ravel() for axis in np.meshgrid(*(np.arange(n) - (n - 1) / 2 for n in _SIZE)))
_ROUNDS, _SETTLED = 6, 0.02  # the second in patch pixels
_LEAST_LIKENESS = 0.8  # the correlation of two patches that show the same thing
_FAR = 10  # pixels of the mean face at the mouth: landmarks that are this far from the pose replace it


class SteadyHead:
    """Call it with each frame of one clip in turn."""

    def __init__(self, scale: float) -> None:
        """`scale` is the usual size of a pixel of the mean face in the picture."""
        self._samples = samples_for(scale * abs(_PATCH.factor))
        self._before: tuple[np.ndarray, Similarity, Similarity] | None = None  # the patch, its pose, the landmarks'

    def __call__(self, picture: Picture, by_landmarks: Similarity) -> Similarity:
        if self._before is None:
            self._before = self._patch(picture, by_landmarks), by_landmarks, by_landmarks
            self._pose = by_landmarks
            return by_landmarks
        template, template_pose, earlier = self._before
        guess = by_landmarks.after(earlier.inverse()).after(self._pose)
        patch = self._patch(picture, guess)
        pose = guess
        if step := _register(template, patch):
            motion = guess.after(_PATCH).after(step).after(template_pose.after(_PATCH).inverse())
            pose = motion.after(self._pose)
        # The pull is next to nothing within the landmarks' own error.
        change = pose.inverse().after(by_landmarks)
        pull = min(1.0, ((abs(change(_MOUTH) - _MOUTH) + 32 * abs(change.factor - 1)) / _FAR) ** 3)
        self._pose = pose.after(Similarity(1 + pull * (change.factor - 1), pull * change.shift))
        self._before = patch, guess, by_landmarks
        return self._pose

    def _patch(self, picture: Picture, pose: Similarity) -> np.ndarray:
        patch = picture.detail(pose.after(_PATCH), _SIZE, self._samples)
        return cv2.GaussianBlur(patch.astype(np.float32), (5, 5), 0.9, borderType=cv2.BORDER_REPLICATE)


def samples_for(step: float) -> int:
    """For `Picture.detail`, where a patch pixel is `step` pixels of the picture wide."""
    return min(16, max(1, math.ceil(step - 0.25)))


def _register(template: np.ndarray, patch: np.ndarray) -> Similarity | None:
    """From the template's pixels to the patch's, by Gauss-Newton steps. None if they show different things."""
    down, across = (slope[_INSIDE].ravel() for slope in np.gradient(template))
    known = template[_INSIDE].ravel()
    known = known - known.mean()
    # How the template changes with a shift, a zoom and a turn, and with the contrast and the brightness.
    zoom, turn = across * _ACROSS + down * _DOWN, down * _ACROSS - across * _DOWN
    effects = np.array([across, down, zoom, turn, known, np.ones_like(known)])
    found, change = Similarity(1, 0), np.zeros(len(effects))
    for attempt in range(_ROUNDS):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        seen = cv2.warpAffine(patch, found.matrix()[:2], _SIZE, None, flags, cv2.BORDER_REPLICATE)[_INSIDE].ravel()
        seen = seen - seen.mean()
        sizes = float(known @ known), float(seen @ seen)
        if min(sizes) < len(known) / 4:  # a blank picture
            return None
        difference = seen * math.sqrt(sizes[0] / sizes[1]) - known
        # A blink or a passing hand must not count as motion of the head.
        misfit = np.abs(difference - change[4:] @ effects[4:])
        weighted = effects / (1 + (misfit / (1.5 * misfit.mean() + 0.1)) ** 2) ** 2
        change = np.linalg.solve(weighted @ effects.T + 1e-3 * np.eye(len(effects)), weighted @ difference)
        factor, shift = 1 + complex(*change[2:4]), complex(*change[:2])
        found = found.after(Similarity(factor, _MIDDLE * (1 - factor) + shift).inverse())
        if attempt and abs(shift) < _SETTLED:
            break
    return found if known @ seen > _LEAST_LIKENESS * math.sqrt(sizes[0] * sizes[1]) else None
