"""ResNet front ends, which turn mouth crops or a waveform into one vector for each video frame."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from avsrbench.networks.padding import Packing, within
from avsrbench.records import SAMPLES_PER_FRAME

Activation = Callable[[int], nn.Module]  # given the channel count, as `nn.PReLU` is
RESNET_18_WIDTHS = (64, 128, 256, 512)

_GREY_MEAN, _GREY_DEVIATION = 0.421, 0.165
# Bounds the memory of a long clip. A CPU is fastest on what fits its cache, and a GPU on much more.
_CPU_FRAMES_AT_ONCE, _GPU_FRAMES_AT_ONCE = 32, 1024


def silu(channels: int) -> nn.Module:
    return nn.SiLU(inplace=True)


def standardised_centre(video: Tensor, size: int = 88) -> Tensor:
    """The middle of each frame, from grey levels 0-255 to the scale on which the published lip readers were trained."""
    top, left = ((side - size) // 2 for side in video.shape[-2:])
    return (video[..., top : top + size, left : left + size] / 255 - _GREY_MEAN) / _GREY_DEVIATION


class ResidualBlock(nn.Module):
    """Two convolutions and a shortcut, in one or two dimensions."""

    def __init__(self, dimensions: int, inputs: int, outputs: int, stride: int, activation: Activation) -> None:
        super().__init__()
        convolution, norm = (nn.Conv1d, nn.BatchNorm1d) if dimensions == 1 else (nn.Conv2d, nn.BatchNorm2d)
        self.conv1 = convolution(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = norm(outputs)
        self.activation1 = activation(outputs)
        self.conv2 = convolution(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = norm(outputs)
        self.activation2 = activation(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride != 1 or inputs != outputs:
            self.downsample = nn.Sequential(convolution(inputs, outputs, 1, stride, bias=False), norm(outputs))

    def forward(self, x: Tensor, clear_padding: Callable[[Tensor], Tensor] = lambda x: x) -> Tensor:
        hidden = self.activation1(self.bn1(self.conv1(clear_padding(x))))
        return self.activation2(self.bn2(self.conv2(clear_padding(hidden))).add_(self.downsample(x)))


class ResidualStages(nn.ModuleDict):
    """`layer1`, `layer2` and so on, as torchvision names them. Each after the first halves the resolution."""

    def __init__(self, dimensions: int, widths: Sequence[int], depth: int, activation: Activation) -> None:
        super().__init__()
        for stage, width in enumerate(widths):
            first = ResidualBlock(dimensions, widths[max(0, stage - 1)], width, 2 if stage else 1, activation)
            others = (ResidualBlock(dimensions, width, width, 1, activation) for _ in range(depth - 1))
            self[f"layer{stage + 1}"] = nn.Sequential(first, *others)

    def forward(self, x: Tensor, clear_padding: Callable[[Tensor], Tensor] = lambda x: x) -> Tensor:
        for stage in self.values():
            for block in stage.children():
                x = block(x, clear_padding)
        return x


class VideoResNet(nn.Module):
    """A convolution over `span` frames, then a ResNet on each frame. The defaults are ResNet-18.

    Training deals a batch's frames out at random to its `parts`, none of which may stay empty. With several, it holds
    the activations of one at a time, and computes them again for the backward pass. Batch norm sees each part alone.
    Their number is fixed, because processes that share their statistics must call each batch norm equally often.
    """

    def __init__(
        self,
        activation: Activation,
        widths: Sequence[int] = RESNET_18_WIDTHS,
        depth: int = 2,
        kernel: int = 7,
        span: int = 5,
        channels: int = 1,
        parts: int = 1,
    ) -> None:
        super().__init__()
        self.parts = parts
        self.stem = nn.Conv3d(channels, widths[0], (span, kernel, kernel), bias=False)
        self.stem_norm = nn.BatchNorm2d(widths[0])
        self.stem_activation = activation(widths[0])
        self.trunk = ResidualStages(2, widths, depth, activation)
        self.trunk.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        for norm in self.modules() if parts > 1 else ():
            if isinstance(norm, nn.BatchNorm2d) and norm.momentum:
                norm.momentum /= 2 * parts  # the running statistics span as many batches as with one call for each

    def forward(self, video: Tensor, lengths: Tensor) -> Tensor:
        """Batch x frames x (channels x) height x width, padded with zeros, to batch x frames x features."""
        span = self.stem.kernel_size[0]
        padded = functional.pad(video, (0, 0) * (video.ndim - 2) + (span // 2, span // 2))
        numbers = torch.arange(padded.shape[:2].numel(), device=video.device).view(padded.shape[:2])
        frames = Packing(within(lengths, video.shape[1]))
        neighbours = frames.pack(numbers.unfold(1, span, 1))
        features = partial(self._features, padded.flatten(0, 1))
        if not self.training:
            parts = neighbours.split(_GPU_FRAMES_AT_ONCE if video.is_cuda else _CPU_FRAMES_AT_ONCE)
            return frames.unpack(torch.cat([features(part) for part in parts]))
        if self.parts == 1:
            return frames.unpack(features(neighbours))
        order = torch.randperm(len(neighbours), device=video.device)
        found = [checkpoint(features, part, use_reentrant=False) for part in neighbours[order].tensor_split(self.parts)]
        return frames.unpack(torch.cat(found)[order.argsort()])

    def _features(self, frames: Tensor, neighbours: Tensor) -> Tensor:
        # The neighbours of a frame become its channels, stored last, where convolution and pooling are fastest.
        windows = frames.index_select(0, neighbours.flatten()).view(len(neighbours), -1, *frames.shape[-2:])
        windows = windows.contiguous(memory_format=torch.channels_last)
        filters = self.stem.weight.transpose(1, 2).flatten(1, 2)
        x = functional.conv2d(windows, filters, stride=2, padding=self.stem.kernel_size[1] // 2)
        x = functional.max_pool2d(self.stem_activation(self.stem_norm(x)), 3, stride=2, padding=1)
        return self.trunk(x).mean((2, 3))


class AudioResNet(nn.Module):
    """A learned filter bank, then a one-dimensional ResNet. The defaults are ResNet-18."""

    def __init__(
        self,
        activation: Activation,
        widths: Sequence[int] = RESNET_18_WIDTHS,
        depth: int = 2,
        kernel: int = 80,
        stride: int = 4,
    ) -> None:
        super().__init__()
        self.stem = nn.Conv1d(1, widths[0], kernel, stride, padding=(kernel - stride) // 2, bias=False)
        self.stem_norm = nn.BatchNorm1d(widths[0])
        self.stem_activation = activation(widths[0])
        self.trunk = ResidualStages(1, widths, depth, activation)

    def forward(self, audio: Tensor, lengths: Tensor) -> Tensor:
        """Batch x (640 frames), padded with zeros, to batch x frames x features. `lengths` counts frames."""
        frames = audio.shape[1] // SAMPLES_PER_FRAME
        padded = bool((lengths < frames).any())

        def clear_padding(x: Tensor) -> Tensor:
            return x * within(lengths * (x.shape[2] // frames), x.shape[2])[:, None] if padded else x

        x = self.trunk(self.stem_activation(self.stem_norm(self.stem(audio[:, None]))), clear_padding)
        return x.unflatten(2, (frames, -1)).mean(3).transpose(1, 2)
