"""A baseline that this project trained, as a recogniser."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

import torch

from avsrbench.networks.checkpoints import load_network, read_trained
from avsrbench.networks.devices import check_finite, choose_device, torch_dtype
from avsrbench.recognizers.base import Recognizer
from avsrbench.recognizers.event_baselines.network import Encoder, Network
from avsrbench.recognizers.event_baselines.voxels import events_of
from avsrbench.records import Clip, Hypothesis, Modality

_CPU_BATCH_FRAMES = 250  # MSTP's fast branch holds seven pictures for each


class Baseline(Recognizer):
    family: ClassVar[str]
    encoder: ClassVar[type[Encoder]]
    reads_events = True

    def __init__(
        self, modality: Modality, checkpoint: Path, device: str | None = None, precision: str = "float32"
    ) -> None:
        super().__init__(modality, choose_device(device))
        if self.device == "cpu":
            self.batch_frames = _CPU_BATCH_FRAMES
        self.dtype = torch_dtype(precision)
        expected = f"a model of the family {self.family} that avsrbench trained"
        weights, description = read_trained(checkpoint, self.family, expected)
        self.simulation = description["simulation"]
        build = partial(Network, self.encoder, description)
        self.network = load_network(build, weights, checkpoint, self.device, self.dtype)

    @torch.inference_mode()
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        found = self.network.hypotheses([events_of(clip, self.simulation) for clip in clips])
        check_finite([best.score or 0.0 for best in found], self.dtype)
        return found
