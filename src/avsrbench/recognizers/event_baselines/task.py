"""Cross-entropy on single words, as the baselines were published, or CTC where the transcripts are sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor

from avsrbench.recognizers.event_baselines import Preset
from avsrbench.recognizers.event_baselines.network import Encoder, Network
from avsrbench.recognizers.event_baselines.voxels import events_of
from avsrbench.records import Clip, Events, Modality
from avsrbench.training.mixing import Mixing
from avsrbench.training.task import Batch, Task


class BaselineTask(Task):
    encoder: ClassVar[type[Encoder]]
    presets: ClassVar[Mapping[str, Preset]]
    network: Network

    def __init__(
        self,
        modality: Modality,
        texts: Sequence[str],
        settings: Mapping[str, Any],
        files: Mapping[str, Path],
        device: str,
    ) -> None:
        self.preset, self.augment = self.presets[settings["preset"]], settings["augment"]
        words = sorted({word for text in texts for word in text.split()})
        sentences = any(len(text.split()) > 1 for text in texts)
        self._description: dict[str, Any] = {
            "reads": "sentences" if sentences else "words",
            "tokens": ["", *words] if sentences else words,
            "voxels": asdict(self.preset.voxels),
            "sizes": self.preset.sizes,
            "simulation": {name: settings[name] for name in ("rule", "threshold")},
        }
        self.network = Network(self.encoder, self._description, self.preset.dropout).to(device)

    def prepared(self, clip: Clip) -> Clip:
        return Clip(events=self._events([clip])[0])

    def losses(self, batch: Batch, stage: str) -> dict[str, Tensor]:
        network = self.network
        grids, lengths = network.grids(self._events(batch.clips), network.training and self.preset.jitter)
        mixing = Mixing.draw(lengths) if network.training and self.augment else Mixing()
        by_frame = (grid.unflatten(1, (-1, bins)) for grid, bins in zip(grids, network.voxels.bins, strict=True))
        lengths, *mixed = mixing(lengths, *by_frame)
        scores, lengths = network([grid.flatten(1, 2) for grid in mixed], lengths)
        losses = [
            share * network.loss(scores, lengths, texts, batch.done) for share, texts in mixing.targets(batch.texts)
        ]
        return {"loss": torch.stack(losses).sum()}

    def transcribe(self, clips: Sequence[Clip], stage: str) -> list[str]:
        return [best.text for best in self.network.hypotheses(self._events(clips))]

    def description(self) -> dict[str, Any]:
        return self._description

    def _events(self, clips: Sequence[Clip]) -> list[Events]:
        return [events_of(clip, self._description["simulation"]) for clip in clips]
