"""A ResNet whose blocks add spikes to spikes (SEW; Fang et al., 2021). Only neurons and synapses remember the past."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from avsrbench.networks.resnet import ResidualBlock
from avsrbench.recognizers.event_baselines.network import Encoder
from avsrbench.recognizers.snn_lip.neurons import Neurons, Synapses


class SpikingEncoder(Encoder):
    def __init__(self, widths: Sequence[int], depth: int, kernel: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.features = hidden
        self.stem = nn.Sequential(
            nn.Conv2d(1, widths[0], kernel, 2, kernel // 2, bias=False), nn.BatchNorm2d(widths[0])
        )
        self.stem_neurons = Neurons()
        outputs = [width for width in widths for _ in range(depth)]
        self.blocks = nn.ModuleList(map(_SpikingBlock, [widths[0], *outputs], outputs))
        self.readout = nn.Sequential(nn.BatchNorm1d(widths[-1]), nn.Dropout(dropout), nn.Linear(widths[-1], hidden))
        self.readout_neurons, self.synapses = Neurons(), Synapses()

    def forward(self, grids: Sequence[Tensor], lengths: Tensor) -> Tensor:
        packed = pack_padded_sequence(grids[0], lengths.cpu(), batch_first=True, enforce_sorted=False)
        steps = packed.batch_sizes.tolist()
        x = self.stem(packed.data[..., None].movedim(-1, 1))  # channels last, where convolution is fastest
        x = functional.max_pool2d(self.stem_neurons(x, steps), 3, stride=2, padding=1)
        for block in self.blocks:
            x = block(x, steps)
        currents = self.synapses(self.readout_neurons(self.readout(x.mean((2, 3))), steps), steps)
        return pad_packed_sequence(packed._replace(data=currents), batch_first=True)[0]


class _SpikingBlock(ResidualBlock):
    """One that widens also halves the picture, and has neurons on its shortcut."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(2, inputs, outputs, 1 if inputs == outputs else 2, lambda _: Neurons())
        self.shortcut_neurons = None if inputs == outputs else Neurons()

    def forward(self, x: Tensor, steps: Sequence[int]) -> Tensor:  # type: ignore[override]
        hidden = self.activation1(self.bn1(self.conv1(x)), steps)
        shortcut = x if self.shortcut_neurons is None else self.shortcut_neurons(self.downsample(x), steps)
        return self.activation2(self.bn2(self.conv2(hidden)), steps) + shortcut
