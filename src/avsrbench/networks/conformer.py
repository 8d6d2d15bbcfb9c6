"""The Conformer encoder (Gulati et al., 2020), with relative positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from avsrbench.networks.attention import RelativeAttention, sinusoids
from avsrbench.networks.padding import Packing
from avsrbench.networks.transformer import FeedForward


class ConvolutionModule(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.expand = nn.Conv1d(width, 2 * width, 1)
        self.depthwise = nn.Conv1d(width, width, kernel, padding=kernel // 2, groups=width)
        self.norm = nn.BatchNorm1d(width)
        self.contract = nn.Conv1d(width, width, 1)

    def forward(self, x: Tensor, frames: Packing) -> Tensor:
        padded = frames.unpack(functional.glu(_pointwise(self.expand, x)))
        x = frames.pack(self.depthwise(padded.transpose(1, 2)).transpose(1, 2))
        return _pointwise(self.contract, functional.silu(self.norm(x)))


def _pointwise(convolution: nn.Conv1d, x: Tensor) -> Tensor:
    # One matrix product over the batch is faster than a convolution of width one.
    return functional.linear(x, convolution.weight.squeeze(2), convolution.bias)


class ConformerLayer(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, kernel: int, eps: float, dropout: float) -> None:
        super().__init__()
        self.first_feed_forward_norm = nn.LayerNorm(width, eps)
        self.first_feed_forward = FeedForward(width, hidden)
        self.attention_norm = nn.LayerNorm(width, eps)
        self.attention = RelativeAttention(width, heads)
        self.convolution_norm = nn.LayerNorm(width, eps)
        self.convolution = ConvolutionModule(width, kernel)
        self.feed_forward_norm = nn.LayerNorm(width, eps)
        self.feed_forward = FeedForward(width, hidden)
        self.norm = nn.LayerNorm(width, eps)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, distances: Tensor, frames: Packing) -> Tensor:
        """`x` is packed."""
        x = x.add(self.dropout(self.first_feed_forward(self.first_feed_forward_norm(x))), alpha=0.5)
        attended = self.attention.attend(frames.unpack(self.attention_norm(x)), distances, frames.valid)
        x = x + self.dropout(frames.pack(attended))
        x = x + self.dropout(self.convolution(self.convolution_norm(x), frames))
        x = x.add(self.dropout(self.feed_forward(self.feed_forward_norm(x))), alpha=0.5)
        return self.norm(x)


class Conformer(nn.Module):
    def __init__(
        self, width: int, heads: int, hidden: int, layers: int, kernel: int, *, eps: float = 1e-5, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(ConformerLayer(width, heads, hidden, kernel, eps, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width, eps)

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        """Batch x frames x width. A clip's frames do not depend on the padding that `valid` marks false."""
        _, longest, width = x.shape
        distances = sinusoids(torch.arange(longest - 1, -longest, -1, device=x.device), width).to(x.dtype)
        frames = Packing(valid)
        x = frames.pack(x)
        for layer in self.layers:
            x = layer(x, distances, frames)
        return frames.unpack(self.norm(x))
