"""MediaPipe's face detector and face mesh, run on LiteRT."""

import cmath
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from avsrbench.faces import models
from avsrbench.faces.detection import NEARBY, Detection, distinct
from avsrbench.faces.landmarks import Face, Source, as_complex
from avsrbench.media.picture import Picture, Similarity

INPUT_SIZE = 192
INPUT_MIDDLE = (INPUT_SIZE - 1) / 2 * (1 + 1j)
SMALLEST_TILE = 200  # pixels; a finer search would only enlarge
_FACES_ACROSS = 14  # the detector finds a face whose size goes this many times into its window
_LEAST_SCORE = 0.6
_SAME_FACE_OVERLAP = 0.3
FACE_MARGIN = 1.5  # the mesh was trained on faces that fill two thirds of its input

# One anchor in each cell of a 48 x 48 grid.
_CELLS = np.arange(48) * 4 + 1.5
_ANCHORS = (_CELLS[None, :] + 1j * _CELLS[:, None]).ravel()

_MESH_TO_68 = [
    *(127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356),  # jaw
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300),  # brows
    *(168, 197, 5, 4, 75, 97, 2, 326, 305),  # nose
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),  # eyes
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87),  # lips
]
_OUTER_EYE_CORNERS = (33, 263)


def mesh_window(face: Detection) -> Similarity:
    angle = cmath.phase(face.key_points[1] - face.key_points[0])
    return Similarity.window(face.centre, cmath.rect(face.size * FACE_MARGIN / INPUT_SIZE, angle), INPUT_SIZE)


def nearby(centre: complex, size: float) -> Similarity:
    return Similarity.window(centre, NEARBY * size / INPUT_SIZE, INPUT_SIZE)


def from_afar(picture: Picture) -> Similarity:
    """For a face that fills the frame."""
    middle = complex(picture.width, picture.height) / 2
    return Similarity.window(middle, 2 * max(picture.width, picture.height) / INPUT_SIZE, INPUT_SIZE)


def tiles(picture: Picture, side: float) -> list[Similarity]:
    across, down = (_tile_centres(length, side) for length in (picture.width, picture.height))
    return [Similarity.window(complex(x, y), side / INPUT_SIZE, INPUT_SIZE) for y in down for x in across]


class Detector:
    def __init__(self, least_score: float | None = None) -> None:
        self._network = _Network(models.DETECTOR, lowest_input=-1)
        score = _LEAST_SCORE if least_score is None else least_score
        self._least_logit = math.log(score / (1 - score))

    def overview(self, picture: Picture) -> list[Detection]:
        return self(picture, picture.whole(INPUT_SIZE))

    def near(self, picture: Picture, centre: complex, size: float) -> list[Detection]:
        return self(picture, nearby(centre, size))

    def everywhere(self, picture: Picture, smallest: float) -> list[Detection]:
        found = self.overview(picture) or self(picture, from_afar(picture))
        side = max(picture.width, picture.height)
        while side > _FACES_ACROSS * smallest and (side := side / 2) >= SMALLEST_TILE:
            found += [face for window in tiles(picture, side) for face in self(picture, window)]
        # A tile's edge may cut a face, and the part then has a smaller box and a lower score than the whole.
        return distinct(found)

    def __call__(self, picture: Picture, window: Similarity) -> list[Detection]:
        boxes, logits = self._network(picture.rgb(window, INPUT_SIZE))
        found = np.flatnonzero(logits.ravel() >= self._least_logit)
        values = as_complex(boxes[0, found].reshape(-1, 8, 2))
        scores = 1 / (1 + np.exp(-logits.ravel()[found]))
        sizes = np.maximum(values[:, 1].real, values[:, 1].imag)
        places = np.delete(values, 1, axis=1)[:, :5] + _ANCHORS[found, None]  # the centre, then the key points
        detections = []
        while scores.any():
            # Boxes on the same face are averaged by score, as MediaPipe does.
            best = int(scores.argmax())
            weights = scores * (_overlaps(places[:, 0], sizes, best) > _SAME_FACE_OVERLAP)
            weights[best] = scores[best]
            centre, *key_points = window(weights @ places / weights.sum())
            size = float(weights @ sizes / weights.sum()) * abs(window.factor)
            detections.append(Detection(centre, size, np.array(key_points), float(scores[best])))
            scores[weights > 0] = 0
        return detections


class Mesh:
    def __init__(self) -> None:
        self._network = _Network(models.MESH, lowest_input=0)

    def __call__(self, picture: Picture, window: Similarity) -> tuple[Face, Similarity] | None:
        """The face in the window, and the window that frames it best."""
        coordinates, logit = self._network(picture.rgb(window, INPUT_SIZE))
        if logit.item() < 0:
            return None
        points = window(as_complex(coordinates.reshape(-1, 3)[:, :2] - 0.5))
        right, left = _OUTER_EYE_CORNERS
        turn = cmath.rect(1, cmath.phase(points[left] - points[right]))
        level = points / turn
        low, high = complex(level.real.min(), level.imag.min()), complex(level.real.max(), level.imag.max())
        step = max((high - low).real, (high - low).imag) * FACE_MARGIN / INPUT_SIZE
        best = Similarity.window((low + high) / 2 * turn, step * turn, INPUT_SIZE)
        return Face(points[_MESH_TO_68], Source.MESH), best


class _Network:
    def __init__(self, name: str, lowest_input: int) -> None:
        self._levels = np.linspace(lowest_input, 1, 256, dtype=np.float32)
        self._interpreter = Interpreter(str(models.model_file(name)), num_threads=1)
        with _native_messages_hidden():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, rgb: np.ndarray) -> list[np.ndarray]:
        cv2.LUT(rgb, self._levels, self._input()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


@contextmanager
def _native_messages_hidden() -> Iterator[None]:
    """LiteRT announces its CPU back end on standard error, and has no setting against it."""
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _overlaps(centres: np.ndarray, sizes: np.ndarray, chosen: int) -> np.ndarray:
    """Intersection over union of each square with the chosen one."""
    apart, reach = centres - centres[chosen], (sizes + sizes[chosen]) / 2
    smaller = np.minimum(sizes, sizes[chosen])
    shared = np.clip(reach - abs(apart.real), 0, smaller) * np.clip(reach - abs(apart.imag), 0, smaller)
    return shared / (sizes**2 + sizes[chosen] ** 2 - shared)


def _tile_centres(length: float, side: float) -> np.ndarray:
    """Tiles overlap by at least a fifth, so that a small face is whole in one of them."""
    if length <= side:
        return np.array([length / 2])
    return np.linspace(side / 2, length - side / 2, math.ceil((length - side) / (0.8 * side)) + 1)
