"""The face alignment network (Bulat and Tzimiropoulos, 2017), which Auto-AVSR and AVSRBench use for landmarks.

Modules are named as in the published weights.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from avsrbench.faces.detection import Detection
from avsrbench.faces.landmarks import Face, Source, as_complex
from avsrbench.networks.checkpoints import load_network, read_checkpoint, reading_sizes, weights_in, wrong_kind

_INPUT_SIZE = 256
_FACE_SHARE = 0.55  # of the input's side
_PEAK_RADIUS = 0.1  # of a heat map's side
_DEPTH = 4

Pool = Callable[[Tensor, int], Tensor]


class _Block(nn.Module):
    """Three convolutions in a row, whose outputs are joined."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        widths = (inputs, outputs // 2, outputs // 4, outputs // 4)
        self.bn1, self.bn2, self.bn3 = map(nn.BatchNorm2d, widths[:3])
        self.conv1, self.conv2, self.conv3 = (nn.Conv2d(a, b, 3, 1, 1, bias=False) for a, b in pairwise(widths))
        self.downsample: nn.Module = nn.Identity()
        if inputs != outputs:
            self.downsample = nn.Sequential(
                nn.BatchNorm2d(inputs), nn.ReLU(), nn.Conv2d(inputs, outputs, 1, bias=False)
            )

    def forward(self, x: Tensor) -> Tensor:
        parts = [x]
        for norm, convolution in ((self.bn1, self.conv1), (self.bn2, self.conv2), (self.bn3, self.conv3)):
            parts.append(convolution(norm(parts[-1]).relu_()))
        return torch.cat(parts[1:], 1).add_(self.downsample(x))


class _Hourglass(nn.ModuleDict):
    def __init__(self, width: int, pool: Pool) -> None:
        names = [f"b{branch}_{level}" for branch in (1, 2, 3) for level in range(1, _DEPTH + 1)]
        super().__init__({name: _Block(width, width) for name in (*names, "b2_plus_1")})
        self._pool = pool

    def forward(self, x: Tensor, level: int = _DEPTH) -> Tensor:
        coarse = self[f"b2_{level}"](self._pool(x, 2))
        coarse = self.forward(coarse, level - 1) if level > 1 else self["b2_plus_1"](coarse)
        return self[f"b1_{level}"](x) + functional.interpolate(self[f"b3_{level}"](coarse), scale_factor=2)


class Network(nn.ModuleDict):
    def __init__(self, stacks: int = 2, stem: int = 64, width: int = 256) -> None:
        super().__init__()
        self._stacks = stacks
        # Weights do not say how they pool. The published ones with four stacks average; those with two do not.
        self._pool: Pool = functional.avg_pool2d if stacks == 4 else functional.max_pool2d
        self["conv1"], self["bn1"] = nn.Conv2d(3, stem, 7, 2, 3), nn.BatchNorm2d(stem)
        self["conv2"], self["conv3"] = _Block(stem, 2 * stem), _Block(2 * stem, 2 * stem)
        self["conv4"] = _Block(2 * stem, width)
        for k in range(stacks):
            self[f"m{k}"], self[f"top_m_{k}"] = _Hourglass(width, self._pool), _Block(width, width)
            self[f"conv_last{k}"], self[f"bn_end{k}"] = nn.Conv2d(width, width, 1), nn.BatchNorm2d(width)
            self[f"l{k}"] = nn.Conv2d(width, 68, 1)
            if k < stacks - 1:
                self[f"bl{k}"], self[f"al{k}"] = nn.Conv2d(width, width, 1), nn.Conv2d(68, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        """From B x 3 x 256 x 256 RGB in 0 to 1, to B x 68 x 64 x 64 heat maps."""
        x = self._pool(self["conv2"](self["bn1"](self["conv1"](x)).relu_()), 2)
        x = self["conv4"](self["conv3"](x))
        for k in range(self._stacks):
            features = self[f"bn_end{k}"](self[f"conv_last{k}"](self[f"top_m_{k}"](self[f"m{k}"](x)))).relu_()
            heat = self[f"l{k}"](features)
            if k < self._stacks - 1:
                x = x + self[f"bl{k}"](features) + self[f"al{k}"](heat)
        return heat


class Fan:
    def __init__(self, path: Path, device: str = "cpu") -> None:
        self._device = device
        weights = weights_in(read_checkpoint(path))
        stacks = sum(name.startswith("conv_last") and name.endswith(".weight") for name in weights)
        if not stacks:
            raise wrong_kind(path, weights, "a face alignment network")
        with reading_sizes(path):
            stem, width = len(weights["conv1.weight"]), len(weights["conv_last0.weight"])
        self._network = load_network(lambda: Network(stacks, stem, width), weights, path, self._device)

    @torch.inference_mode()
    def __call__(self, images: Sequence[np.ndarray], faces: Sequence[Detection]) -> list[Face]:
        squares = [_square(face) for face in faces]
        patches = np.stack([_patch(image, *square) for image, square in zip(images, squares, strict=True)])
        heat = self._network(torch.from_numpy(patches).to(self._device).permute(0, 3, 1, 2) / 255)
        return [
            Face(complex(left, top) + side * points, Source.FAN)
            for points, (left, top, side) in zip(as_complex(peaks(heat).cpu().numpy()), squares, strict=True)
        ]


def peaks(heat: Tensor) -> Tensor:
    """The centroid of each heat map around its highest cell: x and y, as shares of its side."""
    side = heat.shape[-1]
    cells = torch.arange(side, device=heat.device)
    places = torch.cartesian_prod(cells, cells).flip(1)
    heat = heat.flatten(2)
    close = (places - places[heat.argmax(2), None]).square().sum(3) <= (_PEAK_RADIUS * side) ** 2
    weights = heat.clamp_min(0) * close
    total = weights.sum(2, keepdim=True).clamp_min(torch.finfo(heat.dtype).eps)
    return (weights[..., None] * (places + 0.5)).sum(2) / total / side


def _square(face: Detection) -> tuple[int, int, int]:
    """Left, top and side, in whole pixels as in the published code."""
    side = face.mean_side / _FACE_SHARE
    return round(face.centre.real - side / 2), round(face.centre.imag - side / 2), round(side) + 1


def _patch(image: np.ndarray, left: int, top: int, side: int) -> np.ndarray:
    square = cv2.warpAffine(image, np.array([[1.0, 0, -left], [0, 1, -top]]), (side, side), flags=cv2.INTER_NEAREST)
    return cv2.resize(square, (_INPUT_SIZE, _INPUT_SIZE))
