"""The sizes in which this project trains LipsFlow, each with its recipe."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

BINS_PER_FEATURE = 4  # the stem's stride in time


@dataclass(frozen=True)
class Sizes:
    """The paper gives the factors, the width, the numbers of layers and the speaker's width. The rest is chosen."""

    factors: Sequence[int] = (2, 2, 5)  # of the interpolation; their product is a multiple of `BINS_PER_FEATURE`
    shrink: int = 1  # of the lip crop's sides
    threshold: float = 0.01  # where the learned map starts, in log intensity between interpolated frames
    resnet_widths: Sequence[int] = (64, 128, 256, 512)
    resnet_depth: int = 2
    stem_kernel: int = 7
    width: int = 512
    heads: int = 8
    hidden: int = 2048
    encoder_layers: int = 12
    convolution_kernel: int = 31
    decoder_layers: int = 16
    speaker_width: int = 256

    @property
    def bins_per_frame(self) -> int:
        return math.prod(self.factors)


@dataclass(frozen=True)
class Preset:
    sizes: Sizes
    schedule: Mapping[str, Any] = field(default_factory=dict)  # training settings, which a config may change
    dropout: float = 0.1
    jitter: bool = True  # shift, mirror and retime each training clip a little


_PAPER = {
    "epochs": 40,
    "batch_clips": 64,
    "batch_frames": 6400,
    "learning_rate": 5e-4,
    "weight_decay": 0.01,
    "warmup_steps": 2000,
    "precision": "bfloat16",
}

PRESETS = {
    "small": Preset(
        Sizes(
            factors=(2, 2),
            shrink=4,
            threshold=0.005,
            resnet_widths=(24, 48, 96),
            resnet_depth=1,
            stem_kernel=3,
            width=96,
            heads=4,
            hidden=192,
            encoder_layers=2,
            convolution_kernel=15,
            decoder_layers=2,
            speaker_width=32,
        ),
        {"epochs": 24, "batch_frames": 600, "learning_rate": 3e-3, "weight_decay": 0.1, "vocabulary": "seen"}
        | {"stages": 1, "augment": False},
    ),
    "tiny": Preset(
        Sizes(
            factors=(2, 2),
            shrink=4,
            threshold=0.005,
            resnet_widths=(16, 32),
            resnet_depth=1,
            stem_kernel=3,
            width=48,
            heads=2,
            hidden=64,
            encoder_layers=1,
            convolution_kernel=9,
            decoder_layers=1,
            speaker_width=16,
        ),
        {"epochs": 12, "batch_frames": 300, "learning_rate": 6e-3, "weight_decay": 0.1, "vocabulary": "seen"}
        | {"stages": 1, "augment": False, "embeddings": "sentence-transformers/all-MiniLM-L6-v2"},
        dropout=0.0,
        jitter=False,
    ),
    "compact": Preset(Sizes(width=256, heads=4, hidden=872), _PAPER),
    "full": Preset(Sizes(), _PAPER),
}
