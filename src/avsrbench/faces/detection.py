"""What every face detector gives and does."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

if TYPE_CHECKING:
    from avsrbench.media.picture import Picture

NEARBY = 4  # face sizes across a look near a known place


@dataclass(frozen=True)
class Detection:
    centre: complex
    size: float  # the longer side of its box
    key_points: np.ndarray  # right eye, left eye, nose, mouth
    score: float
    aspect: float = 1.0  # width over height

    @property
    def box(self) -> np.ndarray:
        """Left, top, right and bottom, in pixels."""
        half = self.size / 2 * complex(min(1, self.aspect), min(1, 1 / self.aspect))
        return np.array([self.centre - half, self.centre + half]).view(np.float64)

    @property
    def mean_side(self) -> float:
        return self.size * (1 + min(self.aspect, 1 / self.aspect)) / 2

    def touches(self, other: "Detection") -> bool:
        return abs(self.centre - other.centre) < (self.size + other.size) / 2


def distinct(faces: list[Detection], apart: float = 0.5) -> list[Detection]:
    """Of detections within `apart` face sizes of each other, the surest."""
    kept: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if all(abs(face.centre - other.centre) > apart * max(face.size, other.size) for other in kept):
            kept.append(face)
    return kept


class FaceDetector(Protocol):
    def overview(self, picture: "Picture") -> list[Detection]:
        """One cheap look at the whole picture, which misses small faces."""

    def everywhere(self, picture: "Picture", smallest: float) -> list[Detection]:
        """Every face down to a size of about `smallest` pixels."""

    def near(self, picture: "Picture", centre: complex, size: float) -> list[Detection]:
        """One cheap look around the place where a face of this size is expected."""
