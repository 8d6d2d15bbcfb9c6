"""Measures how far a face's lips are open, and says when they move."""

import math

import numpy as np

from avsrbench.faces.landmarks import MOUTH_POINTS
from avsrbench.faces.mediapipe import FACE_MARGIN, INPUT_MIDDLE, INPUT_SIZE, Mesh
from avsrbench.media.picture import Picture, Similarity
from avsrbench.speakers.series import bridged, smoothed, without_brief

_ASTRAY = 0.35  # face sizes between the mesh and the box
_MOUTH_PATCH, _MOUTH_SPAN = 12, 0.3  # pixels and eye spans
_DARKNESS = 0.25  # the weight of the shadow between the lips, which shows what the mesh smooths over
_STILL, _STILL_FRAMES = 0.012, 8  # lips that stayed within this many eye spans for so long are measured less often
_BARELY, _CLEARLY, _BEYOND_JITTER = 0.0035, 0.007, 0.012  # eye spans, root mean square
_PAUSE, _SHORTEST_MOVEMENT = 8, 8  # frames


class LipMeter:
    """For one track, frame after frame."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        self._window: Similarity | None = None  # relative to the box's centre
        self._opening = self._resting = math.nan
        self._still_for = 0

    def __call__(self, picture: Picture, box: np.ndarray) -> float:
        """In spans of the outer eye corners, from an arbitrary zero. NaN if the mesh does not fit, as in profile."""
        self._still_for += 1
        if self._still_for < _STILL_FRAMES or self._still_for % 2:
            self._opening = self._measure(picture, box)
            if not abs(self._opening - self._resting) < _STILL:
                self._resting, self._still_for = self._opening, 0
        return self._opening

    def _measure(self, picture: Picture, box: np.ndarray) -> float:
        left, top, right, bottom = box.tolist()
        size = math.sqrt((right - left) * (bottom - top))
        to_box = Similarity(1, complex((left + right) / 2, bottom - size / 2))
        if self._window is None:
            found = self._mesh(picture, to_box.after(Similarity.window(0, size * FACE_MARGIN / INPUT_SIZE, INPUT_SIZE)))
            found = found and self._mesh(picture, found[1])
        else:
            found = self._mesh(picture, to_box.after(self._window))
        if found is None or abs(found[1](INPUT_MIDDLE) - to_box.shift) > _ASTRAY * size:
            self._window = None
            return math.nan
        self._window, points = to_box.inverse().after(found[1]), found[0].points
        eyes = complex(points[45] - points[36])
        step = eyes * _MOUTH_SPAN / _MOUTH_PATCH
        mouth, around = (
            picture.luma(
                Similarity.window(complex(points[MOUTH_POINTS].mean()), step * scale, _MOUTH_PATCH), _MOUTH_PATCH
            )
            for scale in (1, 2.7)
        )
        shadow = np.sort(mouth, axis=None)[: mouth.size // 5].mean() / (around.mean() + 1)
        return float(((points[57] - points[51]) / eyes).imag - _DARKNESS * shadow)


def quick_changes(values: np.ndarray) -> np.ndarray:
    """What changes at the pace of syllables."""
    return values - smoothed(values, 3)


def moving(lips: np.ndarray, clearly: bool = False) -> np.ndarray:
    """For each frame. The mesh jitters more on some faces, so clear movement must stand out from the stillest times."""
    movement = np.sqrt(smoothed(quick_changes(smoothed(lips, 0.8)) ** 2, 2.5))
    least = _BARELY
    if clearly and not np.isnan(movement).all():
        least = float(np.clip(3 * np.nanpercentile(movement, 15), _CLEARLY, _BEYOND_JITTER))
    return without_brief(bridged(movement > least, _PAUSE), _SHORTEST_MOVEMENT)
