"""AV-HuBERT's encoder, which Llama-AVSR uses too, and its decoder."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from avsrbench.networks.padding import within
from avsrbench.networks.resnet import RESNET_18_WIDTHS, VideoResNet
from avsrbench.networks.transformer import DecodingState, Transformer
from avsrbench.recognizers.av_hubert.inputs import AUDIO_FEATURES, Inputs

PAD, END = 1, 2  # the end mark also starts a hypothesis


@dataclass(frozen=True)
class StackSizes:
    width: int
    heads: int
    hidden: int
    layers: int


@dataclass(frozen=True)
class EncoderSizes(StackSizes):
    resnet_widths: tuple[int, ...] = RESNET_18_WIDTHS
    position_kernel: int = 128
    position_groups: int = 16


class Encoder(nn.Module):
    def __init__(self, sizes: EncoderSizes) -> None:
        super().__init__()
        self.width = width = sizes.width
        self.resnet = VideoResNet(nn.PReLU, sizes.resnet_widths)
        self.video_projection = nn.Linear(sizes.resnet_widths[-1], width)
        self.audio_projection = nn.Linear(AUDIO_FEATURES, width)
        self.fusion_norm = nn.LayerNorm(2 * width)
        self.fusion = nn.Linear(2 * width, width)
        kernel = sizes.position_kernel
        self.positions = nn.Conv1d(width, width, kernel, padding=kernel // 2, groups=sizes.position_groups)
        self.transformer = Transformer(width, sizes.heads, sizes.hidden, sizes.layers, activation=functional.gelu)

    def forward(self, inputs: Inputs) -> Tensor:
        """Batch x frames x width. A clip's frames do not depend on the padding."""
        fused = self.fusion(self.fusion_norm(self._side_by_side(inputs)))
        frames = fused.shape[1]
        valid = within(inputs.lengths, frames)
        x = fused * valid[:, :, None]
        positions = functional.gelu(self.positions(x.transpose(1, 2))[:, :, :frames])
        return self.transformer(x + positions.transpose(1, 2), valid)

    def _side_by_side(self, inputs: Inputs) -> Tensor:
        """Audio, then video. A missing stream is zero after its projection, as under modality dropout."""
        streams = [] if inputs.audio is None else [self.audio_projection(inputs.audio)]
        if inputs.video is not None:
            streams.append(self.video_projection(self.resnet(inputs.video, inputs.lengths)))
        margins = (self.width * (inputs.audio is None), self.width * (inputs.video is None))
        return functional.pad(torch.cat(streams, dim=2), margins)


class Decoder(nn.Module):
    def __init__(self, sizes: StackSizes, vocabulary: int, tied: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, sizes.width)
        self.transformer = Transformer(sizes.width, sizes.heads, sizes.hidden, sizes.layers, cross_attention=True)
        self.output = None if tied else nn.Linear(sizes.width, vocabulary, bias=False)

    def start(self, encoded: Tensor, lengths: Tensor) -> DecodingState:
        return self.transformer.start(self.transformer.remember(encoded, within(lengths, encoded.shape[1])))

    def step(self, tokens: Tensor, state: DecodingState) -> Tensor:
        """Log probabilities of the token after each of `tokens`, in float32."""
        x = self.embedding(tokens)
        x = self.transformer.step(x + _position(PAD + 1 + state.steps, x), state)
        return functional.linear(x, (self.output or self.embedding).weight).float().log_softmax(1)


class Network(nn.Module):
    def __init__(self, encoder: EncoderSizes, decoder: StackSizes, vocabulary: int, tied: bool) -> None:
        super().__init__()
        self.encoder = Encoder(encoder)
        self.decoder = Decoder(decoder, vocabulary, tied)


def _position(position: int, like: Tensor) -> Tensor:
    """fairseq's sinusoids: all the sines first, and the slowest rate exactly 1 / 10,000."""
    half = like.shape[1] // 2
    angles = position * torch.exp(torch.arange(half, device=like.device) * (-math.log(10_000) / (half - 1)))
    return torch.cat([angles.sin(), angles.cos()]).to(like.dtype)
