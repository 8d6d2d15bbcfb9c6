"""Seeded weights in the published formats of RetinaFace and FAN. They find nothing, but every layer counts."""

import torch

from avsrbench.faces import fan, retinaface_network
from avsrbench.records import stable_hash


def write_retinaface(path, resnet=False):
    return _write(path, lambda: retinaface_network.Network(resnet), "module." if resnet else "")


def write_fan(path, stacks=2):
    return _write(path, lambda: fan.Network(stacks, width=16))


def _write(path, build, prefix=""):
    with torch.device("meta"):
        layout = build().state_dict()
    torch.save({prefix + name: _weight(name, like) for name, like in layout.items()}, path)
    return path


def _weight(name, like):
    noise = 2 * torch.rand(like.shape, generator=torch.Generator().manual_seed(stable_hash(name) >> 1)) - 1
    if like.ndim == 4:
        shrink = 0.02 if like.shape[1] == 3 and name.startswith("body") else 1  # RetinaFace reads levels up to 150
        return noise * shrink * (3.5 / like[0].numel()) ** 0.5
    return (0.2 * noise + name.endswith(("weight", "running_var"))).to(like.dtype)
