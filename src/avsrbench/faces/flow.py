"""Follows a face from a frame where it is known, by Lucas-Kanade flow on a small patch that moves with it."""

from dataclasses import dataclass

import cv2
import numpy as np

from avsrbench.faces.landmarks import STABLE_POINTS, Face, Source, as_complex, as_pairs
from avsrbench.faces.mediapipe import INPUT_SIZE
from avsrbench.media.picture import Picture, Similarity

_PATCH = 96
_RIGID_POINTS = [19, 24, 36, 39, 42, 45, 31, 35]  # brows, eyes and nostrils, which speech does not move
_WINDOW, _LEVELS = (11, 11), 2
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
_MAX_DISAGREEMENT = 0.8  # patch pixels between the points' flow and one rigid motion
_MAX_DIFFERENCE = 14  # mean grey levels between the two windows of a point

# How far each point goes when the jaw drops by one.
_JAW = np.zeros(68)
_JAW[3:14] = [0.2, 0.4, 0.6, 0.8, 1, 1, 1, 0.8, 0.6, 0.4, 0.2]
_JAW[[48, 54, 60, 64]] = 0.4
_JAW[[55, 56, 57, 58, 59, 65, 66, 67]] = 1
_MAX_JAW = 6  # patch pixels


@dataclass(frozen=True, slots=True)
class Motion:
    """From the known frame to a later one."""

    head: Similarity
    jaw: complex = 0  # in the known frame's pixels

    def apply(self, points: np.ndarray) -> np.ndarray:
        return self.head(points + self.jaw * _JAW)

    def undo(self, points: np.ndarray) -> np.ndarray:
        return self.head.inverse()(points) - self.jaw * _JAW


class Flow:
    def __init__(self, picture: Picture, face: Face, mesh_window: Similarity) -> None:
        window = mesh_window.after(Similarity(INPUT_SIZE / _PATCH, 0))
        self._to_patch = window.inverse()
        self._present = window  # where the patch was last found
        self._template = picture.luma(window, _PATCH)
        points = self._to_patch(face.points)
        self._has_jaw = face.source == Source.MESH  # the detector's key points give only the stable points
        self._rigid = points[_RIGID_POINTS if self._has_jaw else STABLE_POINTS]
        self._jaw = complex(0.7 * points[57] + 0.3 * points[8])  # under the lower lip, clear of the teeth
        self._pairs = as_pairs(np.append(self._rigid, self._jaw))
        self._fit = Similarity.fitter(self._rigid)

    def motion_to(self, picture: Picture) -> Motion | None:
        """None if the face does not simply move: it turns, or is covered."""
        # Every frame is matched against the known one, so errors do not add up.
        patch = picture.luma(self._present, _PATCH)
        pairs, found, difference = cv2.calcOpticalFlowPyrLK(
            self._template, patch, self._pairs, None, winSize=_WINDOW, maxLevel=_LEVELS, criteria=_STOP
        )
        count = len(self._rigid)
        if 0 in found.tobytes()[:count] or sum(difference[:count, 0].tolist()) > _MAX_DIFFERENCE * count:
            return None
        moved = as_complex(pairs)
        step = self._fit(moved[:count])
        misfit = step(self._rigid) - moved[:count]
        if np.vdot(misfit, misfit).real > _MAX_DISAGREEMENT**2 * count:
            return None
        drop = ((complex(moved[count]) - step.shift) / step.factor - self._jaw).imag
        drop = drop if self._has_jaw and found[count, 0] and abs(drop) < _MAX_JAW else 0
        self._present = self._present.after(step)
        return Motion(self._present.after(self._to_patch), 1j * drop / self._to_patch.factor)
