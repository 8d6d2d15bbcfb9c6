"""From the encoded clip to a vector for each token: by flow, by diffusion, in one pass, or token by token."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from avsrbench.networks.attention import sinusoids
from avsrbench.networks.padding import masked_mean, within
from avsrbench.networks.transformer import Transformer
from avsrbench.recognizers.lipsflow.alignment import Progress, aligned
from avsrbench.recognizers.lipsflow.former import Condition, Former
from avsrbench.recognizers.lipsflow.lexicon import PAD, Lexicon
from avsrbench.recognizers.lipsflow.paths import Diffusion, StraightFlow
from avsrbench.recognizers.lipsflow.presets import Sizes

SPARE_SLOTS = 2  # beyond the predicted length


class Encoded(NamedTuple):
    v: Tensor  # batch x steps x width
    valid: Tensor  # batch x steps
    speakers: Tensor  # as `SpeakerEncoder` gives them
    progress: Progress


class Taught(NamedTuple):
    """A decoder's output in training."""

    x: Tensor  # batch x slots x width
    valid: Tensor  # batch x slots
    path_loss: Tensor  # for each clip


class SlotDecoder(nn.Module):
    """Fills all slots at once. With no path, it is one pass from zeros."""

    def __init__(self, kind: str, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        self.path = {"flow": StraightFlow(), "diffusion": Diffusion(), "direct": None}[kind]
        self.former = Former(sizes, dropout)

    def taught(self, encoded: Encoded, x_1: Tensor, counts: Tensor) -> Taught:
        """`x_1` ends in `SPARE_SLOTS` pads, of which each clip keeps a random number."""
        pads = torch.randint_like(counts, SPARE_SLOTS + 1) if self.training else SPARE_SLOTS
        condition = self._condition(encoded, counts, within((counts + pads).clamp(min=1), x_1.shape[1]))
        if self.path is None:
            return Taught(self._direct(condition), condition.valid, x_1.new_zeros(len(x_1)))
        estimate = partial(self.former, condition=condition)
        x = self.path.sample(estimate, partial(torch.randn_like, x_1), self.path.training_steps)
        return Taught(x, condition.valid, masked_mean(self.path.loss(estimate, x_1), condition.valid))

    def generate(self, encoded: Encoded, lexicon: Lexicon, seeds: Sequence[int], steps: int | None) -> Tensor:
        """Tokens, batch x slots."""
        counts = encoded.progress.count_logits.argmax(1)
        slots = (counts + SPARE_SLOTS).tolist()
        condition = self._condition(encoded, counts, within(counts + SPARE_SLOTS, max(slots)))
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]

        def noise() -> Tensor:  # on the CPU and clip by clip, so that it is the same in any batch and on any device
            width = encoded.v.shape[2]
            draws = [torch.randn(count, width, generator=own) for count, own in zip(slots, generators, strict=True)]
            return pad_sequence(draws, batch_first=True).to(encoded.v.device)

        if self.path is None:
            x = self._direct(condition)
        else:
            x = self.path.sample(partial(self.former, condition=condition), noise, steps or self.path.steps)
        return lexicon.nearest(x).masked_fill(~condition.valid, PAD)

    def _condition(self, encoded: Encoded, counts: Tensor, valid: Tensor) -> Condition:
        c = aligned(encoded.v, encoded.progress.positions(counts), valid.shape[1])
        return self.former.condition(c, valid, encoded.speakers[0])

    def _direct(self, condition: Condition) -> Tensor:
        zeros = torch.zeros_like(condition.slots)
        return self.former(zeros, zeros[:, 0, 0], condition)


class AutoregressiveDecoder(nn.Module):
    """A causal Transformer of the same size. It attends to all of V, and is decoded greedily up to the first pad."""

    path = None

    def __init__(self, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        shape = sizes.width, sizes.heads, sizes.hidden, sizes.decoder_layers
        self.speaker = nn.Linear(sizes.speaker_width, sizes.width)
        self.transformer = Transformer(*shape, cross_attention=True, activation=functional.gelu, dropout=dropout)

    def taught(self, encoded: Encoded, x_1: Tensor, counts: Tensor) -> Taught:
        earlier = functional.pad(x_1, (0, 0, 1, -1)) + self._context(encoded, x_1.shape[1])
        x = self.transformer(
            earlier, causal=True, memory=self.transformer.remember(self._timed(encoded), encoded.valid)
        )
        return Taught(x.float(), within(counts + 1, x.shape[1]), x_1.new_zeros(len(x)))

    def generate(self, encoded: Encoded, lexicon: Lexicon, seeds: Sequence[int], steps: int | None) -> Tensor:
        context = self._context(encoded, encoded.progress.count_logits.shape[1])
        state = self.transformer.start(self.transformer.remember(self._timed(encoded), encoded.valid))
        x, ended = torch.zeros_like(context[:, 0]), torch.zeros_like(encoded.valid[:, 0])
        tokens = []
        while state.steps < context.shape[1] and not ended.all():
            tokens.append(lexicon.nearest(self.transformer.step(x + context[:, state.steps], state)))
            x, ended = lexicon.targets(tokens[-1]), ended | (tokens[-1] == PAD)
        return torch.stack(tokens, dim=1)

    def _context(self, encoded: Encoded, slots: int) -> Tensor:
        positions = sinusoids(torch.arange(slots, device=encoded.v.device), encoded.v.shape[2])
        return positions + self.speaker(encoded.speakers[0])[:, None]

    def _timed(self, encoded: Encoded) -> Tensor:
        """The Conformer knows only relative positions. Counting in tokens lets the decoder find its place."""
        spoken = encoded.progress.shares.cumsum(1)
        return encoded.v + sinusoids(spoken.flatten() - 0.5, encoded.v.shape[2]).view_as(encoded.v)
