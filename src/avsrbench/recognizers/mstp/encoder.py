"""A wide ResNet sees each frame, and a thin one sees several bins of it and passes on what it found at every stage.

Between the steps that look along time, frames are kept without their padding, which batch norm must not see.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from avsrbench.networks.padding import Packing, within
from avsrbench.networks.resnet import ResidualBlock
from avsrbench.recognizers.event_baselines.network import Encoder

_SPAN = 5  # the bins that a stem sees at once
_MESSAGE_GROWTH = 2  # a message has this many times the channels of the fast branch
_GRU_DROPOUT = 0.2


class MstpEncoder(Encoder):
    """The fast branch has `speed` times the bins of the slow one, and its channels divided by `thinning`."""

    def __init__(
        self,
        widths: Sequence[int],
        depth: int,
        kernel: int,
        speed: int,
        thinning: int,
        hidden: int,
        layers: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.speed, self.features = speed, 2 * hidden
        slow = [widths[0], *widths]  # the channels after the stem and after each stage
        fast = [width // thinning for width in slow]
        sent = [_MESSAGE_GROWTH * width for width in fast]
        stages = range(len(widths))
        self.slow_stem, self.fast_stem = _Stem(slow[0], kernel), _Stem(fast[0], kernel)
        self.slow = nn.ModuleList(_stage(slow[n] + sent[n], slow[n + 1], depth, halves=n > 0) for n in stages)
        self.fast = nn.ModuleList(_stage(fast[n], fast[n + 1], depth, halves=n > 0) for n in stages)
        self.messages = nn.ModuleList(_Message(*channels, speed) for channels in zip(fast, sent, strict=True))
        self.fusions = nn.ModuleList(_Fusion(slow[n], sent[n]) for n in stages)
        self.norm = nn.BatchNorm1d(slow[-1] + sent[-1])
        self.dropout = nn.Dropout(dropout)
        between_layers = _GRU_DROPOUT if dropout and layers > 1 else 0.0
        self.gru = nn.GRU(slow[-1] + sent[-1], hidden, layers, bidirectional=True, dropout=between_layers)

    def forward(self, grids: Sequence[Tensor], lengths: Tensor) -> Tensor:
        frames = Packing(within(lengths, grids[0].shape[1]))
        bins = Packing(within(lengths * self.speed, grids[1].shape[1]))
        slow, fast = self.slow_stem(grids[0], frames), self.fast_stem(grids[1], bins)
        for stage, fusion in enumerate(self.fusions):
            message = self.messages[stage](fast, bins, frames)
            slow = self.slow[stage](torch.cat([fusion(slow, message), message], 1))
            fast = self.fast[stage](fast)
        pooled = torch.cat([slow, self.messages[-1](fast, bins, frames)], 1).mean((2, 3))
        features = frames.unpack(self.dropout(self.norm(pooled))).to(self.gru.get_parameter("weight_ih_l0").dtype)
        # On CUDA, autocast would run the GRU in float16, whose small gradients vanish.
        with torch.autocast(features.device.type, enabled=False):
            read, _ = self.gru(pack_padded_sequence(features, lengths.cpu(), batch_first=True, enforce_sorted=False))
        return pad_packed_sequence(read, batch_first=True)[0]


class _Stem(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        padding = (_SPAN // 2, kernel // 2, kernel // 2)
        self.convolution = nn.Conv3d(1, width, (_SPAN, kernel, kernel), (1, 2, 2), padding, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, grid: Tensor, bins: Packing) -> Tensor:
        # Channels are stored last from here on, where convolution and pooling are fastest.
        x = bins.pack(self.convolution(grid[:, None]).movedim(1, -1)).movedim(-1, 1)
        return functional.max_pool2d(self.norm(x).relu_(), 3, stride=2, padding=1)


class _Message(nn.Module):
    """A convolution along time that brings the fast branch to the rate of the slow one."""

    def __init__(self, inputs: int, outputs: int, speed: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, (2 * speed - 1, 1), (speed, 1), (speed - 1, 0), bias=False)

    def forward(self, fast: Tensor, bins: Packing, frames: Packing) -> Tensor:
        by_time_and_pixel = bins.unpack(fast.flatten(2).mT).movedim(-1, 1)
        sent = frames.pack(self.convolution(by_time_and_pixel).movedim(1, -1))
        return sent.unflatten(1, fast.shape[2:]).movedim(-1, 1)


class _Fusion(nn.Module):
    """The paper's message flow module: what both branches found is added, as far as an attention lets it through."""

    def __init__(self, width: int, message: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(*_pointwise(message + width, width), nn.ReLU(inplace=True))
        self.by_pixel, self.by_frame = (
            nn.Sequential(*_pointwise(width, width // 4), nn.ReLU(inplace=True), *_pointwise(width // 4, width))
            for _ in range(2)
        )

    def forward(self, slow: Tensor, message: Tensor) -> Tensor:
        mixed = self.mix(torch.cat([message, slow], 1))
        return slow + mixed * (self.by_pixel(mixed) + self.by_frame(mixed.mean((2, 3), keepdim=True))).sigmoid()


def _pointwise(inputs: int, outputs: int) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs)


def _stage(inputs: int, outputs: int, depth: int, halves: bool) -> nn.Module:
    shapes = [(inputs, 2 if halves else 1), *[(outputs, 1)] * (depth - 1)]
    return nn.Sequential(*(ResidualBlock(2, width, outputs, stride, _relu) for width, stride in shapes))


def _relu(channels: int) -> nn.Module:
    return nn.ReLU(inplace=True)
