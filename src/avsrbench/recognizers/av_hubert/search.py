"""fairseq's beam search. It finds for each utterance what the official search finds for it alone."""

import math
from dataclasses import dataclass
from itertools import count

import torch
from torch import Tensor

from avsrbench.networks.beams import Beams, Winner, split_at_end
from avsrbench.recognizers.av_hubert.network import END, PAD, Decoder


@dataclass(frozen=True)
class SearchSettings:
    beam: int
    length_penalty: float
    min_tokens: int


def search(
    decoder: Decoder, encoded: Tensor, lengths: Tensor, limits: Tensor, settings: SearchSettings
) -> list[Winner]:
    """Every winner has the end mark, which is forced on it after `limits` tokens."""
    state = decoder.start(encoded, lengths)
    beams = Beams(len(encoded), END, encoded.device)
    finished_counts = torch.zeros_like(limits)
    for step in count():
        at_limit = limits[beams.active] == step
        gains = decoder.step(beams.last_tokens, state).unflatten(0, beams.scores.shape)
        _forbid(gains, at_limit, too_short=step < settings.min_tokens)
        candidates = beams.best_extensions(gains.flatten(0, 1), 2 * settings.beam)
        finished, running = split_at_end(candidates, END, settings.beam)
        beams.finish(finished._replace(scores=finished.scores / (step + 1) ** settings.length_penalty))

        finished_counts[beams.active] += finished.scores.isfinite().sum(1)
        # A sum never rises, so no running hypothesis can do better than to keep its own up to the limit.
        attainable = running.scores[:, 0] / (limits[beams.active] + 1) ** settings.length_penalty
        ended = at_limit | (finished_counts[beams.active] >= settings.beam) | (beams.best_finished >= attainable)
        rows, kept = beams.advance(running, ended)
        if not len(rows):
            break
        state.select(rows, kept)
    return beams.winners()


def _forbid(gains: Tensor, at_limit: Tensor, too_short: bool) -> None:
    """`gains` is utterances x beam x tokens."""
    must_end = at_limit[:, None, None]
    gains[:, :, PAD] = -math.inf
    gains[:, :, :END].masked_fill_(must_end, -math.inf)
    gains[:, :, END + 1 :].masked_fill_(must_end, -math.inf)
    if too_short:
        gains[:, :, END : END + 1].masked_fill_(~must_end, -math.inf)
