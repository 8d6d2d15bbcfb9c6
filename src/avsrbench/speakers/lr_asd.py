"""LR-ASD (Liao et al., 2025), which says whether a face is the source of the sound. For inference only.

Its 3-D convolutions are flat in either space or time, so each runs as a 2-D one, on memory that both can read as it is.
"""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

from avsrbench.errors import UserError

FACE_SIZE = 112
REACH = 9  # frames on either side that have a say in a frame's embedding
_MEAN, _DEVIATION = 0.4161, 0.1688
_FRAMES_AT_ONCE = 12  # more would not stay in the processor's cache

Weights = Mapping[str, Tensor]


class LrAsd(nn.Module):
    def __init__(self, weights: Weights) -> None:
        """From the published state dict. Every batch norm is folded into its convolution."""
        super().__init__()
        self.visual = _encoder(weights, "model.visualEncoder", "s")
        self.audio = _encoder(weights, "model.audioEncoder", "m")
        self.fusion = _Gate(weights, "model.fusion")
        self.gru = nn.GRU(256, 64, batch_first=True, bidirectional=True)
        self.gru.load_state_dict(
            {
                f"{name}{suffix}": weights[f"model.detector.gru_{direction}.{name}"]
                for direction, suffix in (("forward", ""), ("backward", "_reverse"))
                for name in ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
            }
        )
        self.attention = _Gate(weights, "model.detector.attention")
        self.classifier = _linear(weights["lossAV.FC.weight"], weights["lossAV.FC.bias"])

    @torch.inference_mode()
    def see(self, faces: np.ndarray) -> Tensor:
        """T x 128, from grey faces: uint8, T x 112 x 112. Memory does not grow with T, and no frame is done twice."""
        device = self.classifier.weight.device
        at_once = _FRAMES_AT_ONCE if device.type == "cpu" else 32 * _FRAMES_AT_ONCE
        earlier: dict[nn.Module, Tensor] = {}
        parts = []
        # The last step has enough frames for each convolution in time to give some out; so has the first.
        starts = range(0, max(1, len(faces) - REACH), at_once)
        for start in starts:
            is_last = start == starts[-1]
            x = torch.tensor(faces[start : None if is_last else start + at_once], device=device)
            x = ((x / 255 - _MEAN) / _DEVIATION)[:, None]
            for number, (space_1, space_2, *in_time) in enumerate(_blocks(self.visual)):
                x = functional.max_pool2d(x, 3, 2, 1) if number else x
                x = space_1(x, stride=1 if number else 2).contiguous(memory_format=torch.channels_last)
                x = space_2(x).permute(0, 2, 3, 1)
                for convolution in in_time:
                    x = _along_time(convolution, x, earlier, is_last)
                x = x.permute(0, 3, 1, 2)
            parts.append(x.amax(dim=(2, 3)))
        return torch.cat(parts)

    @torch.inference_mode()
    def hear(self, features: np.ndarray) -> Tensor:
        """T x 128, from 4 T x 13 MFCCs."""
        x = torch.tensor(features.T[None, None], device=self.classifier.weight.device)
        for number, block in enumerate(_blocks(self.audio)):
            x = functional.max_pool2d(x, (1, 3), (1, 2), (0, 1)) if number else x
            for convolution in block:
                x = convolution.as_product(x)
        return x[0].mean(dim=1).T

    @torch.inference_mode()
    def forward(self, heard: Tensor, seen: Tensor) -> Tensor:
        """B x T x 2 logits, of silent and of speaking, from embeddings of B x T x 128."""
        x, _ = self.gru(self.fusion(torch.cat([heard, seen], dim=-1)))
        return self.classifier(self.attention(x))


def load_lr_asd(path: Path, device: torch.device | str = "cpu") -> LrAsd:
    try:
        return LrAsd(torch.load(path, map_location="cpu", weights_only=True)).to(device).eval()
    except OSError:
        raise
    except Exception:  # a file that is no checkpoint can raise nearly anything
        raise UserError(f"{path} does not hold the weights of LR-ASD, such as finetuning_TalkSet.model.") from None


class _Convolution(nn.Module):
    """With its batch norm and ReLU. It keeps the size, unless told otherwise."""

    def __init__(self, weights: Weights, block: str, kind: str, number: int) -> None:
        super().__init__()
        weight, self.bias = _folded(weights, f"{block}.{kind}_{number}", f"{block}.{kind}_norm_{number}")
        if weight.ndim == 5:
            weight = nn.Parameter(weight.squeeze(4 if kind == "t" else 2), requires_grad=False)
        self.weight = weight
        self.padding = weight.shape[2] // 2, weight.shape[3] // 2

    def forward(self, x: Tensor, stride: int = 1, padded: bool = True) -> Tensor:
        return functional.conv2d(x, self.weight, self.bias, stride, self.padding if padded else 0).relu_()

    def as_product(self, x: Tensor) -> Tensor:
        """The same, for inputs of ever new sizes: `conv2d` keeps a kernel for each, up to 100 MB of them."""
        columns = functional.unfold(x, tuple(self.weight.shape[2:]), padding=self.padding)
        return (self.weight.flatten(1) @ columns + self.bias[:, None]).relu_().unflatten(2, x.shape[2:])


class _Gate(nn.Module):
    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        weight, bias = _folded(weights, f"{name}.attention", f"{name}.bn")
        self.linear = _linear(weight[..., 0], bias)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.linear(x).sigmoid()


def _along_time(convolution: _Convolution, x: Tensor, earlier: dict[nn.Module, Tensor], is_last: bool) -> Tensor:
    """On the next frames, T x H x W x C. Those that still wait for later ones are kept in `earlier`."""
    reach = convolution.padding[0]
    zeros = x.new_zeros(reach, *x.shape[1:])
    frames = torch.cat([earlier.get(convolution, zeros), x, *([zeros] if is_last else [])])
    earlier[convolution] = frames[-2 * reach :]
    result = convolution(frames.flatten(1, 2)[None].permute(0, 3, 1, 2), padded=False)
    return result.permute(0, 2, 3, 1)[0].unflatten(1, x.shape[1:3])


def _encoder(weights: Weights, name: str, first_kind: str) -> nn.ModuleList:
    """Three blocks, each of two convolutions across the input and two along time."""
    layers = product((1, 2, 3), (first_kind, "t"), (1, 2))
    return nn.ModuleList(_Convolution(weights, f"{name}.block{block}", kind, n) for block, kind, n in layers)


def _blocks(encoder: nn.ModuleList) -> list[list[_Convolution]]:
    layers = cast(list[_Convolution], list(encoder))
    return [layers[:4], layers[4:8], layers[8:]]


def _folded(weights: Weights, convolution: str, norm: str) -> tuple[nn.Parameter, nn.Parameter]:
    mean, variance, scale, shift = (
        weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
    )
    return fuse_conv_bn_weights(weights[f"{convolution}.weight"], None, mean, variance, 1e-3, scale, shift)


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.load_state_dict({"weight": weight, "bias": bias})
    return linear
