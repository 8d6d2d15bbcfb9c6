"""Batches of sequences of unequal length."""

import torch
from torch import Tensor


def within(lengths: Tensor, total: int) -> Tensor:
    """Batch x `total`: true at the positions that are not padding."""
    return torch.arange(total, device=lengths.device) < lengths[:, None]
