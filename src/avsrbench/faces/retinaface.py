"""The RetinaFace detector, which both papers use."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from avsrbench.faces.detection import NEARBY, Detection
from avsrbench.faces.landmarks import as_complex
from avsrbench.faces.retinaface_network import ANCHOR_SIZES, STRIDES, Network
from avsrbench.media.picture import Picture, Similarity
from avsrbench.networks.checkpoints import load_network, read_checkpoint, renamed, weights_in, wrong_kind
from avsrbench.networks.devices import choose_device

_LEAST_SCORE = 0.8  # Auto-AVSR's
_SAME_FACE_OVERLAP = 0.4
_MEAN_BGR = (104, 117, 123)
_SHIFT_UNIT, _SIZE_UNIT = 0.1, 0.2  # of the offsets from an anchor
_LONGEST_SIDE = 1920  # a larger frame is shrunk, which bounds the memory
_SMALLEST_FACE = 24  # pixels that are found reliably
_OVERVIEW, _NEAR = 320, 192  # pixels across


def whole_rgb(picture: Picture) -> np.ndarray:
    width, height = round(picture.width), round(picture.height)
    return picture.rgb(Similarity(1, 0), 4 * math.ceil(max(width, height) / 4))[:height, :width]


class RetinaFace:
    def __init__(self, path: Path, least_score: float | None = None) -> None:
        self.device = choose_device(None)
        self._least_score = _LEAST_SCORE if least_score is None else least_score
        weights = renamed(weights_in(read_checkpoint(path)), [(r"^module\.", "")])
        if "ssh1.conv3X3.0.weight" not in weights:
            raise wrong_kind(path, weights, "a RetinaFace detector")
        self._network = load_network(lambda: Network("body.conv1.weight" in weights), weights, path, self.device)

    def overview(self, picture: Picture) -> list[Detection]:
        return self([whole_rgb(picture)], _OVERVIEW)[0]

    def everywhere(self, picture: Picture, smallest: float) -> list[Detection]:
        side = max(picture.width, picture.height) * _SMALLEST_FACE / smallest
        return self([whole_rgb(picture)], min(max(side, _OVERVIEW), _LONGEST_SIDE))[0]

    def near(self, picture: Picture, centre: complex, size: float) -> list[Detection]:
        window = Similarity.window(centre, NEARBY * size / _NEAR, _NEAR)
        return self._detect(picture.rgb(window, _NEAR)[None], window)[0]

    def __call__(self, images: Sequence[np.ndarray], side: float = _LONGEST_SIDE) -> list[list[Detection]]:
        """The faces in RGB images of one size, which are shrunk if longer than `side`."""
        scale = max(1, max(images[0].shape[:2]) / side)
        if scale > 1:
            images = [cv2.resize(image, None, None, 1 / scale, 1 / scale, cv2.INTER_AREA) for image in images]
        return self._detect(np.stack(images), Similarity(scale, (scale - 1) / 2 * (1 + 1j)))

    @torch.inference_mode()
    def _detect(self, images: np.ndarray, to_picture: Similarity) -> list[list[Detection]]:
        bgr = torch.from_numpy(images).to(self.device).flip(3).float() - torch.tensor(_MEAN_BGR, device=self.device)
        candidates = []
        for stride, sizes, output in zip(STRIDES, ANCHOR_SIZES, self._network(bgr.permute(0, 3, 1, 2)), strict=True):
            scores = (output[..., 1] - output[..., 0]).sigmoid()
            likely = scores >= self._least_score
            image, row, column, anchor = likely.nonzero().cpu().numpy().T
            offsets = output[likely][:, 2:].cpu().numpy().astype(float)
            size = np.array(sizes)[anchor, None]
            # The box's centre, then the eyes, the nose and the corners of the mouth.
            shifts = as_complex(np.delete(offsets, [2, 3], axis=1).reshape(-1, 6, 2))
            places = to_picture(stride * (column + 1j * row + 0.5 + 0.5j)[:, None] + _SHIFT_UNIT * size * shifts)
            sides = abs(to_picture.factor) * size * np.exp(_SIZE_UNIT * offsets[:, 2:4])
            for number, points, (width, height), score in zip(
                image, places, sides, scores[likely].tolist(), strict=True
            ):
                key_points = np.append(points[1:4], points[4:].mean())
                candidates.append((number, Detection(points[0], max(width, height), key_points, score, width / height)))
        return [_distinct([face for image, face in candidates if image == number]) for number in range(len(images))]


def _distinct(faces: list[Detection]) -> list[Detection]:
    """The best of each group of boxes on one face."""
    corners = np.array([face.box for face in faces]).reshape(-1, 4)
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2] + 1])
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), [face.score for face in faces], 0, _SAME_FACE_OVERLAP)
    return [faces[number] for number in kept]
