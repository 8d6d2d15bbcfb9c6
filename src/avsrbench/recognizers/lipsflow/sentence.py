"""Eq. 4: the distance in meaning between the predicted sentence and the true one."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from avsrbench.networks.padding import masked_mean, within
from avsrbench.recognizers.lipsflow.vocabulary import numbers_in


class SentenceLoss:
    """A frozen Sentence-BERT reads its own token embeddings, weighted by the predicted probabilities."""

    def __init__(self, model: Path, pieces: Sequence[str], device: str) -> None:
        from transformers import BertModel  # takes seconds, which a training without this loss is spared
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        numbers = numbers_in(model, [*pieces, "[CLS]", "[SEP]"])
        self._encoder = BertModel.from_pretrained(model, dtype=torch.float32).eval().requires_grad_(False).to(device)
        embeddings = self._encoder.embeddings.word_embeddings.weight[numbers]
        self._words, self._start, self._end = embeddings[:-2], embeddings[-2], embeddings[-1]
        self._longest = self._encoder.config.max_position_embeddings - 2

    def __call__(self, logits: Tensor, tokens: Tensor, counts: Tensor) -> Tensor:
        """For each clip. `logits` and `tokens` have a slot to spare after the longest sentence."""
        with torch.no_grad():
            target = self._meaning(self._words[tokens], counts)
        return (self._meaning((logits.softmax(2) @ self._words).float(), counts) - target).square().sum(1)

    def _meaning(self, embedded: Tensor, counts: Tensor) -> Tensor:
        counts = counts.clamp(max=self._longest)
        slots = int(counts.max()) + 1
        ended = embedded[:, :slots].where(within(counts, slots)[:, :, None], self._end)
        marked, valid = torch.cat([self._start.expand(len(counts), 1, -1), ended], dim=1), within(counts + 2, slots + 1)
        states = self._encoder(inputs_embeds=marked, attention_mask=valid).last_hidden_state
        return functional.normalize(masked_mean(states.float(), valid), dim=1)
