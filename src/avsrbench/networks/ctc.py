"""Greedy CTC decoding, and the CTC loss with guidance towards a sensible alignment early in training.

The ends of a clip are the first thing that a fresh encoder can find. Left alone, it recites the likeliest sentence
there in a burst, and takes many epochs to move each word to where it is spoken. So at first tokens must keep away from
the ends and last several frames each. Both demands fade, and the rest of the training minimises the plain loss.
"""

import math
from itertools import groupby

import torch
from torch import Tensor
from torch.nn import functional

from avsrbench.networks.padding import within

_GUIDED_SHARE = 0.6  # of the training
_EDGE_SHARE = 0.2  # of a clip at each end, at the start of training
_EDGE_PENALTY = 10.0
_FILLED_SHARE = 0.4  # of a clip that its tokens must fill, at the start of training


def greedy_tokens(scores: Tensor, lengths: Tensor) -> list[list[int]]:
    """The likeliest token of each frame, without repeats and blanks. Takes batch x frames x tokens."""
    paths = zip(scores.argmax(2).tolist(), lengths.tolist(), strict=True)
    return [[token for token, _ in groupby(path[:length]) if token] for path, length in paths]


def ctc_loss(log_probabilities: Tensor, lengths: Tensor, targets: Tensor, counts: Tensor, done: float = 1.0) -> Tensor:
    """The mean loss for a token. A clip with more tokens than frames counts as zero.

    Takes batch x frames x tokens, where the blank is token 0, and padded targets with their `counts`. `done` is the
    share of the training that has passed.
    """
    # Sums over all paths are too fine for bfloat16.
    log_probabilities = log_probabilities.to(torch.promote_types(log_probabilities.dtype, torch.float32))
    strength = 1 - done / _GUIDED_SHARE
    if strength <= 0:
        return functional.ctc_loss(log_probabilities.transpose(0, 1), targets, lengths, counts, zero_infinity=True)

    clips, frames, _ = log_probabilities.shape
    duration = math.ceil(strength * _FILLED_SHARE * (lengths / counts.clamp(min=1)).min().item())
    # Each frame that a token must fill becomes a label of its own, so that no blank is needed between them.
    labels, counts = targets.repeat_interleave(duration, dim=1), counts * duration
    edges = strength * _EDGE_SHARE * lengths
    near_edge = within(edges, frames) | ~within(lengths - edges, frames)
    spoken = log_probabilities.take_along_dim(labels[:, None], dim=2) - _EDGE_PENALTY * near_edge[:, :, None]
    emissions = torch.cat([log_probabilities[:, :, :1], spoken], dim=2)
    # torch's gradient is right only for probabilities that add up to one, so their sum is taken out and put back.
    sums = emissions.logsumexp(2)
    in_order = torch.arange(1, labels.shape[1] + 1, device=labels.device).expand(clips, -1)
    normalised = (emissions - sums[:, :, None]).transpose(0, 1)
    losses = functional.ctc_loss(normalised, in_order, lengths, counts, reduction="none", zero_infinity=True)
    losses = losses - (sums * within(lengths, frames)).sum(1)
    return (losses * (counts <= lengths) / counts.clamp(min=1)).mean()
