"""CTC prefix probabilities (Watanabe et al., 2017, algorithm 2), with no loop over frames.

Scoring an extension needs only its parent's forward variables, so they are computed for the few extensions that
survive and not for all candidates. Their recursion is linear, which makes it a cumulative sum.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from avsrbench.networks.padding import within
from avsrbench.recognizers.auto_avsr.network import BLANK


class CtcPrefixScorer:
    """Follows the hypotheses of a search, as a `DecodingState` does. All values are logarithms."""

    def __init__(self, log_probabilities: Tensor, lengths: Tensor, end: int) -> None:
        utterances = len(log_probabilities)
        self._emissions = log_probabilities.transpose(1, 2).contiguous()  # utterances x tokens x frames
        self._lengths, self._end = lengths, end
        # One row for each hypothesis from here on.
        self._utterance = torch.arange(utterances, device=lengths.device)
        self._last = torch.full_like(self._utterance, end)
        self._prefix = log_probabilities.new_zeros(utterances)
        # Column t: the first t frames spell the hypothesis and end in a blank, or end in anything.
        self._after_blank = functional.pad(self._emissions[:, BLANK].double().cumsum(1), (1, 0))
        self._after_any = self._after_blank

    def gains(self, candidates: Tensor) -> Tensor:
        """How each of hypotheses x candidates changes its hypothesis's prefix probability."""
        lengths = self._lengths[self._utterance]
        padding = ~within(lengths, self._emissions.shape[2])
        after_blank, after_any = (
            forward[:, None, :-1].float().masked_fill(padding[:, None], -math.inf)
            for forward in (self._after_blank, self._after_any)
        )
        # A token that repeats the last one must follow a blank.
        ready = after_blank.where((candidates == self._last[:, None])[:, :, None], after_any)
        prefix = ready.add_(self._emissions[self._utterance[:, None], candidates]).logsumexp(2)
        whole = self._after_any.gather(1, lengths[:, None]).float()
        gains = whole.where(candidates == self._end, prefix) - self._prefix[:, None]
        return gains.nan_to_num(nan=-math.inf, neginf=-math.inf)  # an impossible hypothesis stays impossible

    def extend(self, rows: Tensor, tokens: Tensor) -> None:
        """Continue the hypotheses in `rows` with one token each."""
        ready = self._after_blank[rows].where((tokens == self._last[rows])[:, None], self._after_any[rows])[:, :-1]
        self._utterance, self._last = self._utterance[rows], tokens
        ready = ready.masked_fill(~within(self._lengths[self._utterance], ready.shape[1]), -math.inf)
        emissions = self._emissions[self._utterance, tokens]
        self._prefix = (ready + emissions).logsumexp(1).float()
        after_token = _enter_and_stay(ready, emissions)
        self._after_blank = _enter_and_stay(after_token[:, :-1], self._emissions[self._utterance, BLANK])
        self._after_any = torch.logaddexp(after_token, self._after_blank)


def _enter_and_stay(entering: Tensor, emissions: Tensor) -> Tensor:
    """Solves p[t+1] = (p[t] + entering[t]) emissions[t] from p[0] = 0. Double precision, as large sums cancel."""
    emitted = emissions.double().cumsum(1)
    staying = emitted + (entering - emitted + emissions).logcumsumexp(1)
    return functional.pad(staying, (1, 0), value=-math.inf)
