"""LipsFlow as a recogniser."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from avsrbench.errors import UserError
from avsrbench.networks.checkpoints import load_network, read_trained
from avsrbench.networks.devices import check_finite, choose_device, torch_dtype
from avsrbench.recognizers.base import Recognizer
from avsrbench.recognizers.lipsflow.inputs import Reader, picture_size
from avsrbench.recognizers.lipsflow.network import Design, Network
from avsrbench.recognizers.lipsflow.vocabulary import as_text, until_pad
from avsrbench.records import Clip, Hypothesis, Modality, stable_hash

# Bins of 128 x 64 in a batch. Each takes about 200 kB.
_CPU_BATCH_BINS, _GPU_BATCH_BINS = 3_000, 25_000


class LipsFlow(Recognizer):
    reads_events = True

    def __init__(
        self,
        modality: Modality,
        checkpoint: Path,
        rife: Path | None = None,
        device: str | None = None,
        steps: int | None = None,
        seed: int = 0,
        precision: str = "float32",
    ) -> None:
        super().__init__(modality, choose_device(device))
        self.network, description = load_trained(checkpoint, self.device)
        design = self.network.design
        if steps and self.network.decoder.path is None:
            raise UserError(f"{checkpoint} has the {design.decoder} decoder, which takes no `steps`.")
        if description["interpolation"] == "rife" and not rife:
            raise UserError(f"{checkpoint} was trained on frames that RIFE interpolated. Name its weights as `rife`.")
        self.read = Reader(design.sizes, design.input, self.device, rife)
        path = self.network.decoder.path
        self.steps = int(steps or path.steps) if path else 1 if design.decoder == "direct" else None
        self.seed, self.dtype = seed, torch_dtype(precision)
        self.speaker_threshold = description["speaker_threshold"]
        bins = _GPU_BATCH_BINS if self.device.startswith("cuda") else _CPU_BATCH_BINS
        self.batch_frames = min(4000, bins * design.sizes.shrink**2 // design.sizes.bins_per_frame)

    def check_length(self, clip: Clip, what: object = "A clip") -> None:
        super().check_length(clip, what)
        self.read.check_length(clip, what)

    @torch.inference_mode()
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        # Pictures of two sizes do not stack, and `batch_frames` does not know of a large sensor.
        too_large = len(clips) * clips[0].seconds > self.read.longest_seconds(clips[0])
        if len(clips) > 1 and (too_large or len(set(map(picture_size, clips))) > 1):
            return self.decode(clips[: len(clips) // 2]) + self.decode(clips[len(clips) // 2 :])
        with torch.autocast(torch.device(self.device).type, self.dtype, enabled=self.dtype != torch.float32):
            encoded = self.network.encode(self.network.front_end.streams([self.read(clip) for clip in clips]))
            check_finite(encoded.progress.regressed.tolist(), self.dtype)
            seeds = [stable_hash(self.seed, clip.digest()) for clip in clips]
            slots = self.network.generate(encoded, seeds, self.steps).tolist()
        design, speakers = self.network.design, encoded.speakers[0].tolist()
        return [
            Hypothesis(as_text(tokens, design.tokens), tokens, None, len(tokens) >= design.most_tokens, speaker=speaker)
            for tokens, speaker in zip(map(until_pad, slots), speakers, strict=True)
        ]


def load_trained(checkpoint: Path, device: str) -> tuple[Network, dict[str, Any]]:
    """The network and its description."""
    weights, description = read_trained(checkpoint, "lipsflow", "a LipsFlow model")
    return load_network(partial(Network, Design.described(description)), weights, checkpoint, device), description
