"""The Auto-AVSR network and its language model."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from avsrbench.networks.attention import sinusoids
from avsrbench.networks.conformer import Conformer
from avsrbench.networks.padding import within
from avsrbench.networks.resnet import AudioResNet, VideoResNet, silu
from avsrbench.networks.transformer import DecodingState, Transformer
from avsrbench.recognizers.auto_avsr.sizes import Sizes
from avsrbench.records import Modality

BLANK = 0  # the last token both starts and ends a sentence
_EPS = 1e-12


class Inputs(NamedTuple):
    """A batch, standardised and padded with zeros."""

    video: Tensor | None  # batch x frames x height x width
    audio: Tensor | None  # batch x (640 frames)
    lengths: Tensor  # in frames


class StreamEncoder(nn.Module):
    def __init__(self, frontend: nn.Module, features: int, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        self.frontend = frontend
        self.projection = nn.Linear(features, sizes.width)
        self.scale = math.sqrt(sizes.width) if sizes.scale_features else 1.0
        self.conformer = Conformer(
            sizes.width,
            sizes.heads,
            sizes.hidden,
            sizes.encoder_layers,
            sizes.convolution_kernel,
            eps=_EPS,
            dropout=dropout,
        )

    def forward(self, stream: Tensor, lengths: Tensor) -> Tensor:
        x = self.projection(self.frontend(stream.to(self.projection.weight.dtype), lengths))
        return self.conformer(x * self.scale, within(lengths, x.shape[1]))


class Fusion(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.expand = nn.Linear(2 * width, hidden)
        self.norm = nn.BatchNorm1d(hidden)
        self.contract = nn.Linear(hidden, width)

    def forward(self, video: Tensor, audio: Tensor) -> Tensor:
        joined = torch.cat([video, audio], dim=2).flatten(0, 1)
        return self.contract(self.norm(self.expand(joined)).relu()).view(video.shape)


class Decoder(nn.Module):
    def __init__(self, vocabulary: int, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, sizes.width)
        nn.init.normal_(self.embedding.weight, std=sizes.width**-0.5)  # once scaled, as large as the positions
        self.transformer = Transformer(
            sizes.width,
            sizes.heads,
            sizes.hidden,
            sizes.decoder_layers,
            cross_attention=True,
            eps=_EPS,
            dropout=dropout,
        )
        self.output = nn.Linear(sizes.width, vocabulary)

    def forward(self, tokens: Tensor, encoded: Tensor, valid: Tensor) -> Tensor:
        """The logits of the token after each prefix of `tokens`."""
        memory = self.transformer.remember(encoded, valid)
        return self.output(self.transformer(self._embed(tokens, 0), causal=True, memory=memory))

    def start(self, encoded: Tensor, valid: Tensor) -> DecodingState:
        return self.transformer.start(self.transformer.remember(encoded, valid))

    def step(self, tokens: Tensor, state: DecodingState) -> Tensor:
        """The log-probabilities of the token after `tokens`, which are the last of each hypothesis."""
        x = self._embed(tokens[:, None], state.steps)[:, 0]
        return self.output(self.transformer.step(x, state)).log_softmax(1, dtype=torch.float32)

    def _embed(self, tokens: Tensor, first_position: int) -> Tensor:
        x = self.embedding(tokens)
        positions = torch.arange(first_position, first_position + x.shape[1], device=x.device)
        return x * math.sqrt(x.shape[2]) + sinusoids(positions, x.shape[2]).to(x.dtype)


class Network(nn.Module):
    def __init__(self, modality: Modality, vocabulary: int, sizes: Sizes, dropout: float = 0.0) -> None:
        super().__init__()
        self.modality, self.sizes, self.end = modality, sizes, vocabulary - 1
        if modality != "ao":
            lips = VideoResNet(silu, sizes.video_widths, sizes.resnet_depth, sizes.video_kernel)
            self.video = StreamEncoder(lips, sizes.video_widths[-1], sizes, dropout)
        if modality != "vo":
            sound = AudioResNet(silu, sizes.audio_widths, sizes.resnet_depth, sizes.audio_kernel, sizes.audio_stride)
            self.audio = StreamEncoder(sound, sizes.audio_widths[-1], sizes, dropout)
        if modality == "av":
            self.fusion = Fusion(sizes.width, sizes.fusion_hidden)
        self.decoder = Decoder(vocabulary, sizes, dropout)
        self.ctc = nn.Linear(sizes.width, vocabulary)

    def encode(self, inputs: Inputs) -> Tensor:
        """Batch x frames x width."""
        if self.modality == "vo":
            return self.video(inputs.video, inputs.lengths)
        if self.modality == "ao":
            return self.audio(inputs.audio, inputs.lengths)
        return self.fusion(self.video(inputs.video, inputs.lengths), self.audio(inputs.audio, inputs.lengths))

    def ctc_log_probabilities(self, encoded: Tensor) -> Tensor:
        return self.ctc(encoded).log_softmax(2, dtype=torch.float32)


class LanguageModel(nn.Module):
    """A causal Transformer with no positions."""

    def __init__(self, vocabulary: int, embedding: int, width: int, heads: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, embedding)
        self.projection = nn.Sequential(nn.Linear(embedding, width), nn.LayerNorm(width), nn.ReLU())
        self.transformer = Transformer(width, heads, hidden, layers, eps=_EPS)
        self.output = nn.Linear(width, vocabulary)

    def start(self) -> DecodingState:
        return self.transformer.start()

    def step(self, tokens: Tensor, state: DecodingState) -> Tensor:
        x = self.transformer.step(self.projection(self.embedding(tokens)), state)
        return self.output(x).log_softmax(1, dtype=torch.float32)
