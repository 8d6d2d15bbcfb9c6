"""RetinaFace (Deng et al., 2020) on MobileNet-0.25 or ResNet-50. Modules are named as in the published weights."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDES = (8, 16, 32)
ANCHOR_SIZES = ((16, 32), (64, 128), (256, 512))  # at each stride
_HEADS = {"ClassHead": 2, "BboxHead": 4, "LandmarkHead": 10}  # and the numbers that each gives for an anchor
_MOBILENET_SLOPE = 0.1


def _unit(inputs: int, outputs: int, size: int, slope: float | None, stride: int = 1, groups: int = 1) -> nn.Sequential:
    """A convolution, its norm, and with a `slope`, a leaky ReLU."""
    layers = [nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False), nn.BatchNorm2d(outputs)]
    return nn.Sequential(*layers, *([] if slope is None else [nn.LeakyReLU(slope, inplace=True)]))


def _mobilenet() -> nn.Sequential:
    def separable(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
        depthwise = _unit(inputs, inputs, 3, _MOBILENET_SLOPE, stride, groups=inputs)
        return nn.Sequential(*depthwise, *_unit(inputs, outputs, 1, _MOBILENET_SLOPE))

    def halving(width: int, repeats: int) -> list[nn.Sequential]:
        return [separable(width // 2, width, 2), *(separable(width, width) for _ in range(repeats))]

    first = [_unit(3, 8, 3, _MOBILENET_SLOPE, 2), separable(8, 16), *halving(32, 1), *halving(64, 1)]
    stages = {"stage1": first, "stage2": halving(128, 5), "stage3": halving(256, 1)}
    return nn.Sequential(OrderedDict((name, nn.Sequential(*layers)) for name, layers in stages.items()))


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1 = _unit(inputs, width, 1, None)
        self.conv2, self.bn2 = _unit(width, width, 3, None, stride)
        self.conv3, self.bn3 = _unit(width, 4 * width, 1, None)
        self.downsample = nn.Identity() if inputs == 4 * width else _unit(inputs, 4 * width, 1, None, stride)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())).relu_()
        return self.bn3(self.conv3(hidden)).add_(self.downsample(x)).relu_()


def _resnet_50() -> nn.Sequential:
    convolution, norm = _unit(3, 64, 7, None, 2)
    layers = OrderedDict(conv1=convolution, bn1=norm, relu=nn.ReLU(inplace=True), maxpool=nn.MaxPool2d(3, 2, 1))
    for stage, depth in enumerate((3, 4, 6, 3)):
        width = 64 << stage
        first = _Bottleneck(2 * width, width, 2) if stage else _Bottleneck(64, width)
        layers[f"layer{stage + 1}"] = nn.Sequential(first, *(_Bottleneck(4 * width, width) for _ in range(depth - 1)))
    return nn.Sequential(layers)


class _Pyramid(nn.Module):
    """Passes coarse features down to the finer levels."""

    def __init__(self, inputs: Sequence[int], width: int, slope: float) -> None:
        super().__init__()
        self.output1, self.output2, self.output3 = (_unit(channels, width, 1, slope) for channels in inputs)
        self.merge1, self.merge2 = (_unit(width, width, 3, slope) for _ in range(2))

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        coarse = self.output3(coarse)
        middle = self.merge2(self.output2(middle) + functional.interpolate(coarse, middle.shape[2:]))
        fine = self.merge1(self.output1(fine) + functional.interpolate(middle, fine.shape[2:]))
        return [fine, middle, coarse]


class _Context(nn.Module):
    """Views of 3, 5 and 7 cells across, side by side."""

    def __init__(self, width: int, slope: float) -> None:
        super().__init__()
        quarter = width // 4
        self.conv3X3 = _unit(width, 2 * quarter, 3, None)
        self.conv5X5_1, self.conv5X5_2 = _unit(width, quarter, 3, slope), _unit(quarter, quarter, 3, None)
        self.conv7X7_2, self.conv7x7_3 = _unit(quarter, quarter, 3, slope), _unit(quarter, quarter, 3, None)

    def forward(self, x: Tensor) -> Tensor:
        shared = self.conv5X5_1(x)
        return torch.cat([self.conv3X3(x), self.conv5X5_2(shared), self.conv7x7_3(self.conv7X7_2(shared))], 1).relu_()


class Network(nn.Module):
    def __init__(self, resnet: bool) -> None:
        super().__init__()
        inputs, width, slope = ((512, 1024, 2048), 256, 0.0) if resnet else ((64, 128, 256), 64, _MOBILENET_SLOPE)
        self.body = _resnet_50() if resnet else _mobilenet()
        self.fpn = _Pyramid(inputs, width, slope)
        self.ssh1, self.ssh2, self.ssh3 = (_Context(width, slope) for _ in STRIDES)
        for name, numbers in _HEADS.items():
            heads = (nn.ModuleDict({"conv1x1": nn.Conv2d(width, len(sizes) * numbers, 1)}) for sizes in ANCHOR_SIZES)
            self.add_module(name, nn.ModuleList(heads))

    def forward(self, x: Tensor) -> list[Tensor]:
        """At each stride, B x rows x columns x anchors x 16: two logits, the box's offsets and five key points'."""
        levels: list[Tensor] = []
        for layer in self.body:
            x = layer(x)
            levels = [*levels[-2:], x]
        outputs = []
        for level, (context, fused) in enumerate(
            zip((self.ssh1, self.ssh2, self.ssh3), self.fpn(*levels), strict=True)
        ):
            features = context(fused)
            parts = [self.get_submodule(f"{name}.{level}.conv1x1")(features) for name in _HEADS]
            outputs.append(torch.cat([part.permute(0, 2, 3, 1).unflatten(3, (2, -1)) for part in parts], 4))
        return outputs
