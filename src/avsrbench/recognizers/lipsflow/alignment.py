"""How many tokens a clip holds, and which part of it each one takes up."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from avsrbench.networks.padding import masked_mean

_TOKENS_A_FRAME = 0.1  # at the start of training
_COUNT_SHARPNESS = 0.5


class Progress(NamedTuple):
    shares: Tensor  # batch x steps: how much of a token is spoken in each step
    count_logits: Tensor  # batch x (most tokens + 1)

    @property
    def regressed(self) -> Tensor:
        return self.shares.sum(1)

    def positions(self, counts: Tensor) -> Tensor:
        """Batch x steps: the tokens spoken by the end of each step, rising to `counts`."""
        return self.shares.cumsum(1) * (counts / self.regressed.clamp(min=1e-6))[:, None]


class LengthPredictor(nn.Module):
    """The regression head sums a share for each step. The class head corrects that sum from the whole clip."""

    def __init__(self, width: int, most_tokens: int, steps_per_frame: int) -> None:
        super().__init__()
        self.share = nn.Linear(width, 1)
        self.classes = nn.Linear(width, most_tokens + 1)
        nn.init.zeros_(self.share.weight)
        nn.init.constant_(
            self.share.bias, torch.logit(torch.tensor(_TOKENS_A_FRAME / steps_per_frame, device="cpu")).item()
        )

    def forward(self, v: Tensor, valid: Tensor) -> Progress:
        shares = self.share(v)[:, :, 0].float().sigmoid() * valid
        logits = self.classes(masked_mean(v, valid)).float()
        distances = torch.arange(logits.shape[1], device=v.device) - shares.sum(1, keepdim=True).detach()
        return Progress(shares, logits - _COUNT_SHARPNESS * distances.abs())


def aligned(v: Tensor, positions: Tensor, slots: int) -> Tensor:
    """C, batch x slots x width. Slot i averages V from position i to i + 1; a slot past the last token is zero."""
    passed = (functional.pad(positions, (1, 0))[:, None] - torch.arange(slots, device=v.device)[:, None]).clamp(0, 1)
    return passed.diff(dim=2).to(v.dtype) @ v


def length_losses(progress: Progress, counts: Tensor, ctc: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
    """That of the two heads, and the distance of the alignment from the one in `ctc`, the log-probabilities of CTC."""
    heads = functional.cross_entropy(progress.count_logits, counts, reduction="none")
    tokens = ctc.detach()[:, :, 1:].exp()
    onsets = (tokens * (1 - functional.pad(tokens, (0, 0, 1, -1)))).sum(2) * valid
    apart = progress.positions(counts) - Progress(onsets, progress.count_logits).positions(counts)
    return heads + (progress.regressed - counts).abs(), masked_mean(apart.abs(), valid)
