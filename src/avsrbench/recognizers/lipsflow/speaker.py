"""Who is talking: a time-delay network with statistics pooling, and its contrastive loss."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from avsrbench.networks.padding import masked_mean, within

_TEMPERATURE = 0.1


class SpeakerEncoder(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv1d(inputs, width, 3, padding=dilation, dilation=dilation)
            for inputs, dilation in ((features, 1), (width, 2), (width, 3))
        )
        self.output = nn.Linear(2 * width, width)

    def forward(self, features: Tensor, lengths: Tensor) -> Tensor:
        """3 x batch x width, of unit length: s of each whole clip, of its first half and of its second half."""
        valid, first = (within(ends, features.shape[1]) for ends in (lengths, (lengths + 1) // 2))
        x = features
        for layer in self.layers:
            x = layer((x * valid[:, :, None]).transpose(1, 2)).transpose(1, 2)
            x = functional.layer_norm(functional.silu(x), x.shape[2:])
        return torch.stack([self._pooled(x, part) for part in (valid, first, valid & ~first)])

    def _pooled(self, x: Tensor, valid: Tensor) -> Tensor:
        mean = masked_mean(x, valid)
        deviation = (masked_mean((x - mean[:, None]).square(), valid) + 1e-5).sqrt()
        return functional.normalize(self.output(torch.cat([mean, deviation], dim=1)).float(), dim=1)


def info_nce(halves: Tensor, speakers: Sequence[str]) -> Tensor:
    """Draws a speaker's embeddings together, and pushes others' away. Zero for a batch with under two speakers.

    Each half of a clip counts on its own, so that a speaker who comes once in a batch still has a positive pair.
    """
    known = [index for index, speaker in enumerate(speakers) if speaker]
    names = sorted({speakers[index] for index in known})
    if len(names) < 2:
        return halves.new_zeros(())
    s = halves[:, known].flatten(0, 1)
    labels = torch.tensor([names.index(speakers[index]) for index in known] * 2, device=s.device)
    itself = torch.eye(len(s), dtype=torch.bool, device=s.device)
    log_shares = ((s @ s.T).float() / _TEMPERATURE).masked_fill(itself, -math.inf).log_softmax(1)
    return -masked_mean(log_shares.masked_fill(itself, 0), (labels[:, None] == labels) & ~itself).mean()
