"""The figures that say how well a clip was cropped."""

from typing import Any

import cv2
import numpy as np

from avsrbench.faces.landmarks import Source
from avsrbench.media.picture import Picture, Similarity
from avsrbench.records import FRAME_RATE, Utterance

_METHODS = {Source.USER: "user landmarks", Source.DLIB: "retinaface dlib", Source.FAN: "retinaface fan"}


class Measures:
    """Running means over a clip's frames."""

    def __init__(self) -> None:
        self._frames, self._scale, self._brightness = 0, 0.0, 0.0

    def add(self, picture: Picture, window: Similarity | None, patch: np.ndarray) -> None:
        self._size = [round(picture.width), round(picture.height)]
        self._frames += 1
        self._scale += abs(window.factor) if window else 0
        self._brightness += cv2.mean(patch)[0]

    def summary(self) -> dict[str, Any]:
        return {
            "source_size": self._size,
            "source_pixels_per_pixel": round(self._scale / self._frames, 3),
            "brightness": round(self._brightness / self._frames, 1),
        }


def only_glimpsed(sources: np.ndarray) -> bool:
    """A face in under a tenth of a clip, and for under a second, is most likely a false detection."""
    tracked = np.isin(sources, [Source.MESH, Source.FLOW, Source.KEY_POINTS, Source.DLIB, Source.FAN]).sum()
    return bool(0 < tracked < min(len(sources) / 10, FRAME_RATE))


def track_quality(sources: np.ndarray, utterance: Utterance) -> dict[str, Any]:
    share = np.bincount(sources, minlength=len(Source)) / len(sources)
    by_key_points = share[Source.KEY_POINTS] > share[Source.MESH] + share[Source.FLOW]
    by_mediapipe = "key points" if by_key_points else "mesh"
    found = next((method for source, method in _METHODS.items() if share[source]), by_mediapipe)
    return {
        "method": "as given" if utterance.cropped else "no face" if share[Source.NONE] else found,
        "interpolated_share": round(float(share[Source.INTERPOLATED]), 4),
        "key_point_share": round(float(share[Source.KEY_POINTS]), 4),
    }
