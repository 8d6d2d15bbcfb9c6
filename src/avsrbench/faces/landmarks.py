"""The face track: 68 points a frame in the usual numbering, whoever found them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from avsrbench.media.picture import Similarity

STABLE_POINTS = [28, 33, 36, 39, 42, 45, 48, 54]
MOUTH_POINTS = slice(48, 68)

# Where the pretrained models' 256 x 256 mean face has the stable points, and its eyes, nose and mouth.
MEAN_FACE_STABLE = np.array(
    [
        *(128.489 + 106.925j, 128.870 + 137.303j, 92.522 + 94.369j, 112.772 + 94.944j),
        *(145.525 + 94.535j, 166.677 + 93.566j, 107.168 + 157.196j, 152.193 + 156.987j),
    ]
)
_MEAN_FACE_KEY_POINTS = np.array([102.074 + 94.272j, 156.361 + 93.578j, 129.004 + 135.903j, 129.313 + 157.823j])


class Source(IntEnum):
    """How a frame's landmarks were found. The numbers are stored in shards."""

    NONE = 0
    INTERPOLATED = 1
    MESH = 2
    FLOW = 3
    KEY_POINTS = 4
    USER = 5
    DLIB = 6
    FAN = 7


@dataclass(frozen=True, slots=True)
class Face:
    points: np.ndarray  # 68 complex numbers x + iy
    source: Source


def face_from_key_points(key_points: np.ndarray) -> Face:
    """From the detector's eyes, nose and mouth: the mean face, placed to match, with its mouth on the fourth point.

    Only the stable points and the mouth's centre are true. The rest sit at the nose, near the centroid of a face.
    """
    place = Similarity.fitter(_MEAN_FACE_KEY_POINTS)(key_points)
    points = np.full(68, _MEAN_FACE_KEY_POINTS[2])
    points[MOUTH_POINTS] = _MEAN_FACE_KEY_POINTS[3]
    points[STABLE_POINTS] = MEAN_FACE_STABLE
    points = place(points)
    return Face(points + key_points[3] - points[MOUTH_POINTS].mean(), Source.KEY_POINTS)


def fill_gaps(track: Iterable[Face | None]) -> Iterator[Face | None]:
    """Linearly between faces, and with the nearest face at either end. None remains only if there is no face at all."""
    last, missing = None, 0
    for face in track:
        if face is None:
            missing += 1
            continue
        before = face.points if last is None else last.points
        for step in range(1, missing + 1):
            yield Face(before + (face.points - before) * step / (missing + 1), Source.INTERPOLATED)
        yield face
        last, missing = face, 0
    for _ in range(missing):
        yield last and Face(last.points, Source.INTERPOLATED)


def as_pairs(points: np.ndarray) -> np.ndarray:
    """Complex points as float32 rows of x and y."""
    return points.astype(np.complex64).view(np.float32).reshape(-1, 2)


def as_complex(pairs: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pairs, np.float64).view(np.complex128)[..., 0]
