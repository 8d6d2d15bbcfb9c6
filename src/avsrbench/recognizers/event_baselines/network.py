"""An encoder and a linear layer, which name one word for a clip or read a sentence by CTC."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from avsrbench.networks.ctc import ctc_loss, greedy_tokens
from avsrbench.networks.padding import masked_mean, within
from avsrbench.recognizers.event_baselines import Voxels
from avsrbench.recognizers.event_baselines.voxels import voxel_grids
from avsrbench.records import Events, Hypothesis


class Encoder(nn.Module):
    """Built with a preset's sizes and `dropout`. Maps voxel grids and lengths to batch x frames x `features`."""

    features: int


class Network(nn.Module):
    def __init__(self, encoder: type[Encoder], description: Mapping[str, Any], dropout: float = 0.0) -> None:
        super().__init__()
        self.voxels, self.reads_words = Voxels(**description["voxels"]), description["reads"] == "words"
        self.tokens: list[str] = description["tokens"]  # for sentences, the blank comes first
        self._ids = {token: index for index, token in enumerate(self.tokens)}
        self.encoder = encoder(**description["sizes"], dropout=dropout)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(self.encoder.features, len(self.tokens)))
        for module in self.encoder.modules():
            if isinstance(module, nn.Conv2d | nn.Conv3d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out")

    def grids(self, streams: Sequence[Events], jitter: bool = False) -> tuple[list[Tensor], Tensor]:
        like = next(self.head.parameters())
        grids, lengths = voxel_grids(streams, self.voxels, str(like.device), words=self.reads_words, jitter=jitter)
        return [grid.to(like.dtype) for grid in grids], lengths

    def forward(self, grids: Sequence[Tensor], lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities, batch x frames x tokens, and the lengths. A single word takes one frame."""
        logits = self.head(self.encoder(grids, lengths)).float()
        if self.reads_words:
            logits, lengths = masked_mean(logits, within(lengths, logits.shape[1]))[:, None], torch.ones_like(lengths)
        return logits.log_softmax(2), lengths

    def loss(self, scores: Tensor, lengths: Tensor, texts: Sequence[str], done: float) -> Tensor:
        """Words that the training clips lack are passed over."""
        known = [[self._ids[word] for word in text.split() if word in self._ids] for text in texts]
        counts = torch.tensor([len(words) for words in known], device=scores.device)
        rows = [torch.tensor([*words, 0]) for words in known]  # so that none is empty
        targets = pad_sequence(rows, batch_first=True).to(scores.device)
        if self.reads_words:
            return (functional.nll_loss(scores[:, 0], targets[:, 0], reduction="none") * (counts > 0)).mean()
        return ctc_loss(scores, lengths, targets, counts, done)

    def hypotheses(self, streams: Sequence[Events]) -> list[Hypothesis]:
        scores, lengths = self(*self.grids(streams))
        found = scores.argmax(2).tolist() if self.reads_words else greedy_tokens(scores, lengths)
        totals = (scores.amax(2) * within(lengths, scores.shape[1])).sum(1).tolist()
        return [
            Hypothesis(" ".join(self.tokens[token] for token in tokens), tokens, total)
            for tokens, total in zip(found, totals, strict=True)
        ]
