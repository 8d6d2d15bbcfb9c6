"""Batches of sequences of unequal length."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def within(lengths: Tensor, total: int) -> Tensor:
    """Batch x `total`: true at the positions that are not padding."""
    return torch.arange(total, device=lengths.device) < lengths[:, None]


def with_rows(values: Tensor, rows: int) -> Tensor:
    """Cut, or padded with zeros, along the first dimension."""
    if len(values) == rows:
        return values
    return functional.pad(values, (0, 0) * (values.ndim - 1) + (0, rows - len(values)))


def stacked(sequences: Sequence[Tensor]) -> Tensor:
    """As `pad_sequence`, whose backward pass would copy the whole batch once for each sequence."""
    longest = max(map(len, sequences))
    return torch.stack([with_rows(sequence, longest) for sequence in sequences])


def masked_mean(values: Tensor, valid: Tensor) -> Tensor:
    """Over the second dimension, where `valid` is true; zero where it never is."""
    weights = valid.view(*valid.shape, *[1] * (values.ndim - 2))
    return (values * weights).sum(1) / weights.sum(1).clamp(min=1)


class Packing:
    """Takes the frames of a batch out of their padding and puts them back, so that no work is spent on it."""

    def __init__(self, valid: Tensor) -> None:
        self.valid = valid
        self._rows = valid.flatten().nonzero()[:, 0]

    def pack(self, padded: Tensor) -> Tensor:
        """Batch x frames x ... to all frames x ..."""
        return padded.flatten(0, 1).index_select(0, self._rows)

    def unpack(self, packed: Tensor) -> Tensor:
        """The reverse, with zeros for padding."""
        padded = packed.new_zeros(self.valid.numel(), *packed.shape[1:])
        return padded.index_copy_(0, self._rows, packed).unflatten(0, self.valid.shape)
