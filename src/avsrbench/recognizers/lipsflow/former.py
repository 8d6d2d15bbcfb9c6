"""The CFM-Former: from a noisy sentence x_t to an estimate of the clean one, x_1."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from avsrbench.networks.attention import Attention, sinusoids
from avsrbench.networks.transformer import FeedForward, cross_attention_memory
from avsrbench.recognizers.lipsflow.presets import Sizes

_TIME_SCALE = 30  # spreads t, which is at most 1, over the sinusoids' faster rates


class Condition(NamedTuple):
    """All that stays the same from step to step."""

    slots: Tensor  # C with its positions, batch x slots x width
    memory: list[tuple[Tensor, Tensor]]  # each layer's keys and values of it
    valid: Tensor  # batch x slots
    speaker: Tensor  # batch x width


class FormerLayer(nn.Module):
    def __init__(self, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        self.attention = Attention(sizes.width, sizes.heads)
        self.cross_attention = Attention(sizes.width, sizes.heads)
        self.feed_forward = FeedForward(sizes.width, sizes.hidden, functional.gelu)
        self.gamma = nn.Parameter(torch.ones(3, 1, 1, sizes.width))
        self.beta = nn.Parameter(torch.zeros(3, 1, 1, sizes.width))
        self.dropout = nn.Dropout(dropout)

    def forward(self, h: Tensor, modulation: Tensor, memory: tuple[Tensor, Tensor], valid: Tensor) -> Tensor:
        gamma, beta = self.gamma + modulation[:3], self.beta + modulation[3:]

        def ada_ln(h: Tensor, part: int) -> Tensor:  # Eq. 2
            return torch.addcmul(beta[part], gamma[part], functional.layer_norm(h, h.shape[2:]))

        normed = ada_ln(h, 0)
        h = h + self.dropout(self.attention(normed, *self.attention.keys_and_values(normed), valid))
        h = h + self.dropout(self.cross_attention(ada_ln(h, 1), *memory, valid))
        return h + self.dropout(self.feed_forward(ada_ln(h, 2)))


class Former(nn.Module):
    def __init__(self, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        width = sizes.width
        self.input = nn.Linear(width, width)
        self.time = nn.Linear(width, width)
        self.speaker = nn.Linear(sizes.speaker_width, width)
        # One network gives gamma and beta to all layers, and each adds its own offsets.
        self.modulation = nn.Linear(width, 6 * width)
        for parameter in (*self.modulation.parameters(), self.input.weight):
            nn.init.zeros_(parameter)
        self.layers = nn.ModuleList(FormerLayer(sizes, dropout) for _ in range(sizes.decoder_layers))
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, width)

    def condition(self, c: Tensor, valid: Tensor, s: Tensor) -> Condition:
        slots = c + sinusoids(torch.arange(c.shape[1], device=c.device), c.shape[2])
        return Condition(slots, cross_attention_memory(self, slots), valid, self.speaker(s))

    def forward(self, x_t: Tensor, t: Tensor, condition: Condition) -> Tensor:
        """`t` has one value for each clip, from 0 for noise to 1 for the sentence."""
        e_t = self.time(sinusoids(_TIME_SCALE * t, x_t.shape[2]))
        modulation = self.modulation(functional.silu(e_t + condition.speaker)).view(len(t), 6, 1, -1).transpose(0, 1)
        h = self.input(x_t) + condition.slots
        for layer, memory in zip(self.layers, condition.memory, strict=True):
            h = layer(h, modulation, memory, condition.valid)
        return self.output(self.norm(h)).float()
