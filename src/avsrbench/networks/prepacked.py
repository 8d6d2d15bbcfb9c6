"""Linear layers for a search on a CPU, where arranging the weights anew for each few rows costs a tenth of the time."""

from functools import partial

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 200


def prepack(network: nn.Module) -> None:
    """Keep a second copy of each float32 weight in oneDNN's own order. These are the operators of torch's compiler."""
    if not torch.backends.mkldnn.is_available():
        return
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
            weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight, _TYPICAL_ROWS)
            layer.forward = partial(_linear, weight, layer.bias)  # type: ignore[method-assign]


def _linear(weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
