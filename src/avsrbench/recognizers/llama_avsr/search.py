"""Beam search and beam sampling by the rules of transformers 4.43, to which the official code is pinned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from avsrbench.networks.beams import Beams, Extensions, Winner, split_at_end
from avsrbench.recognizers.llama_avsr.language import Llama

_ALWAYS_KEPT = 2  # by top-p, so that a hypothesis has a way on besides ending


@dataclass(frozen=True)
class SearchSettings:
    beam: int
    length_penalty: float
    # For sampling alone:
    temperature: float
    top_k: int
    top_p: float


def search(
    llama: Llama,
    prefixes: Sequence[Tensor],
    limits: Sequence[int],
    end: int,
    settings: SearchSettings,
    seeds: Sequence[int] | None = None,
) -> list[Winner]:
    """Samples if there are `seeds`, one for each utterance. A winner lacks the end mark if its limit cut it off."""
    gains, state = llama.start(prefixes)
    beams = Beams(len(prefixes), end, gains.device)
    all_limits = torch.tensor(limits, device=gains.device)
    noise = None if seeds is None else _gumbel_noise(seeds, limits, settings).to(gains.device)
    leaders = gains.new_full((len(prefixes), settings.beam), -math.inf)  # the best finished scores, in order
    for length in count(1):
        if noise is None:
            candidates = beams.best_extensions(gains, 2 * settings.beam)
        else:
            candidates = _draw(beams, gains, noise[beams.active, length - 1], settings)
        finished, running = split_at_end(candidates, end, settings.beam)
        divisor, limit = length**settings.length_penalty, all_limits[beams.active]
        beams.finish(finished._replace(scores=finished.scores / divisor))
        beams.finish(running._replace(scores=(running.scores / divisor).where((limit == length)[:, None], -math.inf)))

        leaders = torch.cat([leaders, finished.scores / divisor], dim=1).topk(settings.beam).values
        given_up = leaders[:, -1] >= candidates.scores[:, 0] / divisor
        # A sum never rises, so no running hypothesis can do better than to keep its own up to the limit.
        decided = beams.best_finished >= running.scores[:, 0] / limit**settings.length_penalty
        rows, kept = beams.advance(running, given_up | decided | (limit == length))
        if not len(rows):
            break
        if kept is not None:
            leaders = leaders[kept]
        state.select(rows, kept)
        gains = llama.step(beams.last_tokens, state)
    return beams.winners()


def sampling_gains(log_probabilities: Tensor, settings: SearchSettings) -> tuple[Tensor, Tensor]:
    """Each row's `top_k` gains and their tokens, after temperature and top-p. They are not normalised again."""
    gains, tokens = log_probabilities.topk(min(settings.top_k, log_probabilities.shape[1]))
    gains = gains / settings.temperature
    shares = gains.softmax(1)
    beyond = shares.cumsum(1) - shares >= settings.top_p
    beyond[:, : min(_ALWAYS_KEPT, settings.beam)] = False
    return gains.masked_fill(beyond, -math.inf), tokens


def _draw(beams: Beams, log_probabilities: Tensor, noise: Tensor, settings: SearchSettings) -> Extensions:
    """The best first. Taking the largest sums with Gumbel noise draws without replacement from their softmax."""
    gains, tokens = sampling_gains(log_probabilities, settings)
    totals = (beams.scores.reshape(-1, 1) + gains).reshape(len(noise), -1)
    wanted = min(2 * settings.beam if settings.beam > 1 else 1, totals.shape[1])  # one beam is plain sampling
    drawn = (totals + noise[:, : totals.shape[1]]).topk(wanted).indices
    passed_over = torch.full_like(totals, -math.inf).scatter_(1, drawn, 0.0)
    return beams.best_extensions(gains + passed_over.reshape(gains.shape), wanted, tokens)


def _gumbel_noise(seeds: Sequence[int], limits: Sequence[int], settings: SearchSettings) -> Tensor:
    """Utterances x steps x candidates. Made on the CPU, so that a seed means the same on every device."""
    draws = [
        torch.empty(limit, settings.beam * settings.top_k).exponential_(generator=torch.Generator().manual_seed(seed))
        for seed, limit in zip(seeds, limits, strict=True)
    ]
    return -pad_sequence(draws, batch_first=True).clamp_(min=torch.finfo().tiny).log()
