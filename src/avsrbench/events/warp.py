"""Samples pictures along a flow. Places are N x 2 (x, y) x H x W, and run from -1 to 1 between the picture's edges."""

import torch
from torch import Tensor
from torch.nn import functional


def pixel_grid(like: Tensor) -> Tensor:
    """The place of each pixel's centre: 2 x H x W."""
    down, across = ((2 * torch.arange(side, device=like.device) + 1) / side - 1 for side in like.shape[-2:])
    return torch.stack(torch.meshgrid(across, down, indexing="xy")).to(like.dtype)


def grid_steps(flow: Tensor, height: int, width: int) -> Tensor:
    """A flow in the pixels of a picture of that size, as changes of place."""
    return flow * flow.new_tensor([2 / width, 2 / height]).view(2, 1, 1)


def sample(pictures: Tensor, places: Tensor) -> Tensor:
    """N x C x H x W. The edge goes on outwards, because black there would fire events."""
    return functional.grid_sample(pictures, places.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)
