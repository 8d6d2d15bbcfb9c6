"""RIFE (Huang et al., 2022) in the form of Practical-RIFE 4.25 and 4.25.lite, for the user's own `flownet.pkl`."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from avsrbench.events import FACTORS
from avsrbench.events.interpolation import cascade
from avsrbench.events.warp import grid_steps, pixel_grid, sample
from avsrbench.networks.checkpoints import load_network, read_checkpoint, renamed, weights_in, wrong_kind

_SLOPE = 0.2
_WIDTHS = 192, 128, 96, 64
# How far each of the five levels shrinks the picture. The width of the last one tells the two models apart.
_SHRINKS = {32: (16, 8, 4, 2, 1), 24: (32, 16, 8, 4, 1)}
_FEATURES, _CARRIED = 4, 8  # channels that describe a frame, and that one level hands to the next
_BATCH = 32
_NAMES = (
    (r"^module\.", ""),
    (r"^encode\.cnn(\d)", r"describe.\1.0"),
    (r"^block(\d)\.conv0\.", r"levels.\1.down."),
    (r"^block(\d)\.convblock\.", r"levels.\1.body."),
    (r"^block(\d)\.lastconv\.", r"levels.\1.up."),
)
_TRAINING_ONLY = "teacher.", "caltime."


class Rife:
    def __init__(self, weights: Path, device: str | torch.device = "cpu") -> None:
        found = weights_in(read_checkpoint(weights))
        own = {name: value for name, value in renamed(found, _NAMES).items() if not name.startswith(_TRAINING_ONLY)}
        width = len(own.get("levels.4.down.1.0.bias", ()))
        if width not in _SHRINKS:
            raise wrong_kind(weights, found, "the flownet.pkl of Practical-RIFE 4.25 or 4.25.lite")
        self._device = str(device)
        self._network = load_network(lambda: FlowNetwork(width), own, weights, self._device)

    @torch.no_grad()
    def __call__(self, frames: Tensor, factors: Sequence[int] = FACTORS) -> Tensor:
        """As `interpolate`, for grey levels from 0 to 255. Each stage finds its own flow."""
        return cascade(frames, factors, self._between)

    def _between(self, earlier: Tensor, later: Tensor, share: float) -> Tensor:
        height, width = earlier.shape[1:]
        multiple = 4 * self._network.shrinks[0]
        between = earlier.clone()
        # The network would make a still picture flicker.
        moving = (earlier != later).flatten(1).any(dim=1).nonzero()[:, 0]
        for batch in moving.split(_BATCH) if len(moving) else ():
            pair = torch.stack([earlier[batch], later[batch]], dim=1).to(self._device, torch.float32) / 255
            pair = functional.pad(pair, (0, -width % multiple, 0, -height % multiple), mode="replicate")
            with torch.autocast(pair.device.type, enabled=False):  # half precision cannot place a pixel
                colour = self._network(*(grey.expand(-1, 3, -1, -1) for grey in pair.split(1, dim=1)), share)
            between[batch] = (255 * colour[:, 0, :height, :width]).to(between)
        return between


class FlowNetwork(nn.Module):
    """Five levels, coarse to fine, refine the flow from the wanted moment to both frames, and how to blend them."""

    def __init__(self, last_width: int) -> None:
        super().__init__()
        self.shrinks = _SHRINKS[last_width]
        to_features = nn.Sequential(nn.ConvTranspose2d(16, _FEATURES, 4, 2, 1))
        self.describe = nn.Sequential(_convolution(3, 16, 2), _convolution(16, 16), _convolution(16, 16), to_features)
        seen = 2 * (3 + _FEATURES) + 1
        self.levels = nn.ModuleList(
            _Level(seen + (1 + _CARRIED + 4 if number else 0), width)
            for number, width in enumerate((*_WIDTHS, last_width))
        )

    def forward(self, earlier: Tensor, later: Tensor, share: float) -> Tensor:
        """N x 3 x H x W, from 0 to 1."""
        size, grid = earlier.shape[2:], pixel_grid(earlier)
        ends = warped = [torch.cat([frame, self.describe(frame)], dim=1) for frame in (earlier, later)]
        moment = torch.full_like(earlier[:, :1], share)
        flow, carried = torch.zeros_like(moment).expand(-1, 4, -1, -1), None
        for level, shrink in zip(self.levels, self.shrinks, strict=True):
            inputs = [*(end[:, :3] for end in warped), *(end[:, 3:] for end in warped), moment]
            if carried is not None:
                inputs += [carried, flow / shrink]
            small = functional.interpolate(torch.cat(inputs, dim=1), scale_factor=1 / shrink, mode="bilinear")
            found = functional.interpolate(level(small), size, mode="bilinear")
            flow, carried = flow + shrink * found[:, :4], found[:, 4:]
            warped = [
                sample(end, grid + grid_steps(own, *size)) for end, own in zip(ends, flow.split(2, dim=1), strict=True)
            ]
        return torch.lerp(warped[1][:, :3], warped[0][:, :3], found[:, 4:5].sigmoid())


class _Level(nn.Sequential):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.down = nn.Sequential(_convolution(inputs, width // 2, 2), _convolution(width // 2, width, 2))
        self.body = nn.Sequential(*(_Residual(width) for _ in range(8)))
        self.up = nn.Sequential(nn.ConvTranspose2d(width, 4 * (4 + 1 + _CARRIED), 4, 2, 1), nn.PixelShuffle(2))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1)
        self.beta = nn.Parameter(torch.ones(1, width, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return functional.leaky_relu(torch.addcmul(x, self.conv(x), self.beta), _SLOPE)


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.LeakyReLU(_SLOPE))
