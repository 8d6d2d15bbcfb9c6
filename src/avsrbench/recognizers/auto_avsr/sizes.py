"""The sizes of an Auto-AVSR network. The defaults are those of the official checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Sizes:
    width: int = 768
    heads: int = 12
    hidden: int = 3072  # of the feed-forward layers
    encoder_layers: int = 12
    decoder_layers: int = 6
    convolution_kernel: int = 31
    fusion_hidden: int = 8192
    resnet_depth: int = 2  # blocks in a stage
    video_widths: Sequence[int] = (64, 128, 256, 512)  # of the ResNet's stages
    video_kernel: int = 7
    video_crop: int = 88  # the side of the central square that is read
    video_shrink: int = 1  # squares of this side are averaged into one pixel
    audio_widths: Sequence[int] = (64, 128, 256, 512)
    audio_kernel: int = 80
    audio_stride: int = 4
    # A small network learns in far fewer steps with these two reversed.
    scale_features: bool = True  # multiply the Conformer's input by the root of its width
    subtract_mean_frame: bool = False  # read only how each frame differs from the clip's mean
