"""MixUp, CutMix and occlusion. One of them, or none, is drawn for each batch from torch's global generator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from avsrbench.networks.padding import within

_CHANCES = {"mixup": 0.3, "cutmix": 0.3, "occlusion": 0.2, "identity": 0.2}
_MIXUP_ALPHA = 0.2
_SHARES = {"cutmix": (0.25, 0.5), "occlusion": (0.05, 0.15)}  # of a clip's frames, least and most


@dataclass(frozen=True)
class Mixing:
    """Each clip's partner is the one before it in the batch."""

    kind: str = "identity"
    share: float = 0.0  # that is replaced
    taken: Tensor | None = None  # batch x frames: how much of each frame is replaced

    @classmethod
    def draw(cls, lengths: Tensor) -> "Mixing":
        kind = list(_CHANCES)[int(torch.tensor(list(_CHANCES.values())).multinomial(1))]
        frames = int(lengths.max())
        if kind == "identity":
            return cls()
        if kind == "mixup":
            share = torch.distributions.Beta(_MIXUP_ALPHA, _MIXUP_ALPHA).sample().item()
            return cls(kind, share, torch.full((len(lengths), frames), share, device=lengths.device))
        share = torch.empty(()).uniform_(*_SHARES[kind]).item()
        starts = torch.rand(len(lengths)).to(lengths.device) * (1 - share) * lengths
        return cls(kind, share, (within(starts + share * lengths, frames) & ~within(starts, frames)).float())

    @property
    def mixes(self) -> bool:
        return self.kind in ("mixup", "cutmix")

    def __call__(self, lengths: Tensor, *streams: Tensor | None) -> tuple[Any, ...]:
        """The lengths and the streams after the change. A stream is batch x frames x ..., padded with zeros."""
        longer = lengths.maximum(lengths.roll(1)) if self.kind == "mixup" else lengths
        return longer, *(None if stream is None else self._changed(stream) for stream in streams)

    def targets(self, texts: Sequence[str]) -> list[tuple[float, Sequence[str]]]:
        """The transcripts of the batch, each with the weight of its loss."""
        return [(1 - self.share, texts), (self.share, [texts[-1], *texts[:-1]])] if self.mixes else [(1.0, texts)]

    def _changed(self, stream: Tensor) -> Tensor:
        if self.taken is None:
            return stream
        taken = self.taken.view(*self.taken.shape, *[1] * (stream.ndim - 2))
        return stream.lerp(stream.roll(1, 0), taken) if self.mixes else stream * (1 - taken)
