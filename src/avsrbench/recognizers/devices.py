"""Where a torch model runs."""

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
