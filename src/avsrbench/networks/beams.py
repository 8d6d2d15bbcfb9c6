"""The bookkeeping of a beam search over a batch of utterances. Scoring and the rules for ending are the caller's.

All of it stays on the device: a step waits for the host once, to learn which utterances have ended.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Extensions(NamedTuple):
    """Hypotheses one token longer than the running ones. Each field is utterances x extensions."""

    scores: Tensor
    parents: Tensor  # which of its utterance's running hypotheses each one continues
    tokens: Tensor


class Winner(NamedTuple):
    tokens: list[int]  # without the start mark, but with the end mark if it has one
    score: float


def split_at_end(candidates: Extensions, end: int, beam: int) -> tuple[Extensions, Extensions]:
    """Of twice `beam` candidates, best first: those of the first `beam` that end, and the best `beam` that do not."""
    ends = candidates.tokens == end
    finished = candidates._replace(scores=candidates.scores.masked_fill(~ends, -math.inf))
    scores, chosen = candidates.scores.masked_fill(ends, -math.inf).topk(min(beam, ends.shape[1]))
    running = Extensions(scores, candidates.parents.gather(1, chosen), candidates.tokens.gather(1, chosen))
    return Extensions(*(field[:, :beam] for field in finished)), running


class Beams:
    """Starts with one hypothesis for each utterance. A score of minus infinity marks an empty place in a beam."""

    def __init__(self, utterances: int, start: int, device: torch.device) -> None:
        self.active = torch.arange(utterances, device=device)  # the utterances that have not ended
        self.scores = torch.zeros(utterances, 1, device=device)  # active x beam
        self.tokens = torch.full((utterances, 1, 1), start, device=device)  # active x beam x length
        self._best_scores = torch.full((utterances,), -math.inf, device=device)
        self._best_tokens = torch.full((utterances, 1), -1, device=device)

    @property
    def last_tokens(self) -> Tensor:
        """One for each running hypothesis, in the order of a decoder's rows."""
        return self.tokens[:, :, -1].flatten()

    @property
    def best_finished(self) -> Tensor:
        """The score to beat, for each active utterance."""
        return self._best_scores[self.active]

    def best_extensions(self, gains: Tensor, count: int, tokens: Tensor | None = None) -> Extensions:
        """The best first. `gains` is hypotheses x choices; a choice is a token, unless `tokens` names them."""
        totals = (self.scores[:, :, None] + gains.unflatten(0, self.scores.shape)).flatten(1)
        scores, chosen = totals.topk(min(count, totals.shape[1]))
        choices = gains.shape[1]
        picked = chosen % choices if tokens is None else tokens.reshape(totals.shape).gather(1, chosen)
        return Extensions(scores, chosen // choices, picked)

    def finish(self, finished: Extensions) -> None:
        """Keep each utterance's best, if it beats those that finished earlier."""
        scores, best = finished.scores.max(dim=1)
        tokens = self._spell(finished)[torch.arange(len(best), device=best.device), best]
        earlier = self.best_finished
        self._best_tokens = functional.pad(
            self._best_tokens, (0, tokens.shape[1] - self._best_tokens.shape[1]), value=-1
        )
        self._best_tokens[self.active] = tokens.where((scores > earlier)[:, None], self._best_tokens[self.active])
        self._best_scores[self.active] = scores.maximum(earlier)

    def advance(self, running: Extensions, ended: Tensor) -> tuple[Tensor, Tensor | None]:
        """Go on with `running`, except in the utterances that have `ended`.

        Returns what `DecodingState.select` takes: the rows of the parents, and the utterances kept (None for all).
        """
        count, beam = self.scores.shape
        rows = running.parents + beam * torch.arange(count, device=ended.device)[:, None]
        self.tokens, self.scores = self._spell(running), running.scores
        kept = (~ended).nonzero()[:, 0]
        if len(kept) == count:
            return rows.flatten(), None
        self.active, self.tokens, self.scores = self.active[kept], self.tokens[kept], self.scores[kept]
        return rows[kept].flatten(), kept

    def winners(self) -> list[Winner]:
        return [
            Winner([token for token in tokens[1:] if token >= 0], score)
            for tokens, score in zip(self._best_tokens.tolist(), self._best_scores.tolist(), strict=True)
        ]

    def _spell(self, extensions: Extensions) -> Tensor:
        prefixes = self.tokens.take_along_dim(extensions.parents[:, :, None], dim=1)
        return torch.cat([prefixes, extensions.tokens[:, :, None]], dim=2)
