"""Compares the `full` MSTP encoder with the authors' own, given the same random weights and voxels.

python benchmarks/mstp_parity.py CHECKOUT    # of github.com/tgc1997/event-based-lip-reading
"""

import argparse
import runpy
from pathlib import Path

import torch
from torch import nn

from avsrbench.recognizers.mstp import PRESETS
from avsrbench.recognizers.mstp.encoder import MstpEncoder


def main(checkout: Path) -> None:
    torch.manual_seed(0)
    options = argparse.Namespace(se=False, alpha=4, beta=7, t2s_mul=2, base_channel=64, n_class=100)
    theirs = runpy.run_path(str(checkout / "model/model.py"))["MSTP"](options).eval()
    for module in theirs.modules():  # or a batch norm in the wrong place would not show
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm3d):
            nn.init.uniform_(module.weight, 0.5, 1.0)
            nn.init.uniform_(module.bias, -0.2, 0.2)
    ours = MstpEncoder(**PRESETS["full"].sizes, dropout=0.0).eval()

    slow, fast, stages = theirs.mbranch.low_rate_branch, theirs.mbranch.high_rate_branch, range(1, 5)
    for target, sources in (
        (ours.slow_stem, [slow.conv1, slow.bn1]),
        (ours.fast_stem, [fast.conv1, fast.bn1]),
        (ours.slow, [getattr(slow, f"layer{n}") for n in stages]),
        (ours.fast, [getattr(fast, f"layer{n}") for n in stages]),
        (ours.messages, [fast.l_maxpool, *(getattr(fast, f"l_layer{n}") for n in stages)]),
        (ours.fusions, [getattr(slow, f"mfm{n}") for n in stages]),
        (ours.norm, [slow.bn2]),
        (ours.gru, [theirs.gru]),
    ):
        for weight, source in zip(target.parameters(), nn.ModuleList(sources).parameters(), strict=True):
            weight.copy_(source.view_as(weight))

    grids = [torch.randn(1, 6 * bins, 88, 88) for bins in PRESETS["full"].voxels.bins]
    expected = theirs(*(grid[:, :, None] for grid in grids))
    found = theirs.v_cls(ours(grids, torch.tensor([6]))).mean(1)
    for name, model in (("theirs", theirs), ("ours", nn.ModuleList([ours, theirs.v_cls]))):
        print(f"Parameters, {name}: {sum(weight.numel() for weight in model.parameters()):,}")
    print(f"Largest logit: {expected.abs().max():.2g}. Largest difference: {(found - expected).abs().max():.2g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    with torch.no_grad():
        main(parser.parse_args().checkout)
