"""Where a torch model runs, and in what precision."""

import math
from collections.abc import Iterable

import torch

from avsrbench.errors import UserError


def choose_device(device: str | None) -> str:
    """The device asked for; otherwise CUDA if there is one."""
    if device is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        raise UserError(f"The device '{device}' cannot be used: {str(error).splitlines()[0]}") from None
    return device


def torch_dtype(precision: str) -> torch.dtype:
    """The type for a `precision` setting. Also turns off TF32, in which CUDA would give float32 only ten bits."""
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    return getattr(torch, precision)


def check_finite(scores: Iterable[float], dtype: torch.dtype) -> None:
    """A network that overflowed must not pass for one that heard nothing."""
    if not all(map(math.isfinite, scores)):
        advice = "Set `precision` to bfloat16 or float32." if dtype == torch.float16 else "Is the checkpoint damaged?"
        raise UserError(f"The model's scores are not finite numbers. {advice}")
