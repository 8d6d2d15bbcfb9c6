"""The sizes in which this project trains Auto-AVSR, each with its recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from avsrbench.recognizers.auto_avsr.sizes import Sizes


@dataclass(frozen=True)
class Preset:
    sizes: Sizes
    schedule: Mapping[str, Any]  # the trainer's settings, which a config may change
    decoding: Mapping[str, Any]  # stored in the checkpoint
    vocabulary: int  # at most
    ctc_share: float  # of the loss
    dropout: float
    augment: bool


PRESETS = {
    "small": Preset(
        Sizes(
            width=96,
            heads=4,
            hidden=192,
            encoder_layers=2,
            decoder_layers=1,
            convolution_kernel=15,
            fusion_hidden=192,
            resnet_depth=1,
            video_widths=(16, 32, 64),
            video_kernel=5,
            video_crop=48,
            video_shrink=2,
            audio_widths=(32, 48, 64),
            audio_kernel=128,
            audio_stride=32,
            scale_features=False,
            subtract_mean_frame=True,
        ),
        schedule={"epochs": 20, "batch_frames": 600, "learning_rate": 3e-3, "weight_decay": 0.1},
        decoding={"beam": 10, "ctc_weight": 0.5},
        vocabulary=500,
        ctc_share=0.7,
        dropout=0.1,
        augment=True,
    ),
    "tiny": Preset(
        Sizes(
            width=48,
            heads=2,
            hidden=64,
            encoder_layers=1,
            decoder_layers=1,
            convolution_kernel=9,
            fusion_hidden=64,
            resnet_depth=1,
            video_widths=(16, 32),
            video_kernel=3,
            video_crop=48,
            video_shrink=4,
            audio_widths=(32,),
            audio_kernel=128,
            audio_stride=64,
            scale_features=False,
            subtract_mean_frame=True,
        ),
        schedule={"epochs": 15, "batch_frames": 300, "learning_rate": 8e-3, "weight_decay": 0.1},
        decoding={"beam": 5, "ctc_weight": 0.5},
        vocabulary=200,
        ctc_share=0.7,
        dropout=0.0,
        augment=False,
    ),
    "base": Preset(
        Sizes(),
        schedule={"epochs": 75, "batch_frames": 1600, "learning_rate": 2e-4, "weight_decay": 0.03},
        decoding={"beam": 40, "ctc_weight": 0.1},
        vocabulary=5000,
        ctc_share=0.1,
        dropout=0.1,
        augment=True,
    ),
}
