"""The papers' way to follow a face: RetinaFace on every frame, then a landmarker on the largest face."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from avsrbench.errors import UserError
from avsrbench.faces.detection import Detection
from avsrbench.faces.guide import Guide
from avsrbench.faces.landmarks import Face, Source
from avsrbench.faces.retinaface import RetinaFace, whole_rgb
from avsrbench.media.picture import Picture

Landmarker = Callable[[Sequence[np.ndarray], Sequence[Detection]], list[Face]]  # one face in each RGB image

_GPU_FRAMES_AT_ONCE = 8
# dlib's model was trained on its own detector's squares, which reach from the brows to the chin.
_DLIB_SIDE, _DLIB_DROP = 0.88, 0.08  # in mean sides of RetinaFace's box, as measured on GRID


class EveryFrame:
    def __init__(self, detector: RetinaFace, landmarker: Landmarker) -> None:
        self._detector, self._landmarker = detector, landmarker
        self._batch = 1 if detector.device == "cpu" else _GPU_FRAMES_AT_ONCE
        self.other_faces = 0

    def __call__(self, pictures: Iterable[Picture], guide: Guide | None = None) -> Iterator[Face | None]:
        self.other_faces = 0
        for _, alike in groupby(enumerate(pictures), lambda item: (item[1].width, item[1].height)):
            while batch := list(islice(alike, self._batch)):
                images = [whole_rgb(picture) for _, picture in batch]
                found = zip(batch, self._detector(images), strict=True)
                talkers = [self._talker(number, picture, faces, guide) for (number, picture), faces in found]
                shown = [image for image, talker in zip(images, talkers, strict=True) if talker]
                landmarks = iter(self._landmarker(shown, [*filter(None, talkers)]) if shown else ())
                yield from (next(landmarks) if talker else None for talker in talkers)

    def _talker(self, number: int, picture: Picture, faces: list[Detection], guide: Guide | None) -> Detection | None:
        if guide is None:
            talker = max(faces, key=lambda face: face.mean_side, default=None)
        elif talker := guide.choose(number, picture, faces):
            guide.seen(number, talker.centre, talker.size)
        self.other_faces = max(self.other_faces, len(faces) - (talker is not None))
        return talker


class Dlib:
    """dlib's regression trees (Kazemi and Sullivan, 2014), which LipsFlow uses."""

    def __init__(self, path: Path) -> None:
        import dlib

        self._rectangle = dlib.rectangle
        try:
            self._predictor = dlib.shape_predictor(str(path))
        except RuntimeError:
            raise UserError(f"{path} is not a shape predictor of dlib's, or is damaged.") from None
        if (points := self._predictor(np.zeros((8, 8), np.uint8), dlib.rectangle(0, 0, 7, 7)).num_parts) != 68:
            raise UserError(f"{path} gives {points} landmarks, where 68 are needed.")

    def __call__(self, images: Sequence[np.ndarray], faces: Sequence[Detection]) -> list[Face]:
        return [*map(self._face, images, faces)]

    def _face(self, image: np.ndarray, face: Detection) -> Face:
        centre, half = face.centre + 1j * _DLIB_DROP * face.mean_side, _DLIB_SIDE * face.mean_side / 2
        edges = (centre.real - half, centre.imag - half, centre.real + half, centre.imag + half)
        shape = self._predictor(np.ascontiguousarray(image), self._rectangle(*map(round, edges)))
        return Face(np.array([complex(point.x, point.y) for point in shape.parts()]), Source.DLIB)
