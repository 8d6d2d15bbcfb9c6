"""From events, frames or both to F_event: one vector for every four bins of events."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from avsrbench.errors import UserError
from avsrbench.networks.attention import Attention, sinusoids
from avsrbench.networks.padding import stacked, within
from avsrbench.networks.resnet import VideoResNet, silu
from avsrbench.recognizers.lipsflow.inputs import Signal, frame_counts
from avsrbench.recognizers.lipsflow.presets import BINS_PER_FEATURE, Sizes
from avsrbench.recognizers.lipsflow.thresholds import ThresholdMap


class Streams(NamedTuple):
    """A batch, padded with zeros. Real and simulated events look the same from here on."""

    lengths: Tensor  # in frames
    events: Tensor | None  # batch x frames x bins x (OFF, ON) x height x width
    frames: Tensor | None  # batch x frames x height x width


class FrontEnd(nn.Module):
    def __init__(self, sizes: Sizes, input: str) -> None:
        super().__init__()
        self.input, features = input, sizes.resnet_widths[-1]
        shape = sizes.resnet_widths, sizes.resnet_depth, sizes.stem_kernel
        self.per_frame = 1 if input == "rgb" else sizes.bins_per_frame // BINS_PER_FEATURE
        if input != "rgb":
            self.thresholds = ThresholdMap(sizes.threshold)
            # Four bins as channels and three such groups: a 3-D kernel of twelve bins, with a stride of four.
            # Without its parts, 64 clips of 3 s at 500 Hz would not fit a GPU of 80 GB.
            self.events = VideoResNet(silu, *shape, span=3, channels=2 * BINS_PER_FEATURE, parts=self.per_frame)
        if input != "events":
            self.frames = VideoResNet(silu, *shape)
        if input == "cross_attention":
            self.fusion = Attention(features, sizes.heads)
        self.projection = nn.Linear(features * (2 if input == "concat" else 1), sizes.width)

    def streams(self, signals: Sequence[Signal]) -> Streams:
        events = frames = None
        if self.input != "rgb":
            fired = [self.fired(signal) for signal in signals]
            if len({one.shape[1:] for one in fired}) > 1:
                raise UserError("LipsFlow trains on pictures of one size: lip crops, or one kind of sensor.")
            events = stacked(fired)
        if self.input != "events":
            # Taking out the mean frame leaves what moves, at about unit size.
            moving = [10 * (signal.frames - signal.frames.mean(0)) for signal in signals if signal.frames is not None]
            frames = stacked(moving)
        return Streams(frame_counts(signals), events, frames)

    def fired(self, signal: Signal) -> Tensor:
        if signal.events is not None:
            return signal.events
        assert signal.frames is not None and signal.changes is not None
        return self.thresholds.events(signal.frames, signal.changes)

    def forward(self, streams: Streams) -> tuple[Tensor, Tensor]:
        """Batch x steps x width, and each clip's number of steps."""
        lengths = streams.lengths * self.per_frame
        if streams.events is None:
            return self.projection(self.frames(streams.frames, lengths)), lengths
        groups = streams.events.reshape(len(lengths), -1, 2 * BINS_PER_FEATURE, *streams.events.shape[-2:])
        features = self.events(groups, lengths)
        if streams.frames is not None:
            features = self._fused(features, self.frames(streams.frames, streams.lengths), streams.lengths)
        return self.projection(features), lengths

    def _fused(self, events: Tensor, frames: Tensor, frame_lengths: Tensor) -> Tensor:
        if self.input == "concat":
            return torch.cat([events, frames.repeat_interleave(self.per_frame, dim=1)], dim=2)
        # Both on one clock, so that a step of events can find its own frame.
        times = sinusoids(torch.arange(events.shape[1], device=events.device) / self.per_frame, events.shape[2])
        keys, values = self.fusion.keys_and_values(frames + times[:: self.per_frame])
        return events + self.fusion(events + times, keys, values, within(frame_lengths, frames.shape[1]))
