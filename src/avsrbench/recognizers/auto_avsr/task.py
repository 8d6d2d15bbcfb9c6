"""Auto-AVSR's training objective: CTC on the encoder, and cross-entropy on the decoder."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from avsrbench.networks.ctc import ctc_loss
from avsrbench.networks.padding import within
from avsrbench.recognizers.auto_avsr.augment import augmented
from avsrbench.recognizers.auto_avsr.inputs import batch_inputs
from avsrbench.recognizers.auto_avsr.network import BLANK, Inputs, Network
from avsrbench.recognizers.auto_avsr.presets import PRESETS
from avsrbench.recognizers.auto_avsr.recognizer import as_hypothesis
from avsrbench.recognizers.auto_avsr.search import SearchSettings, search
from avsrbench.recognizers.auto_avsr.vocabulary import Vocabulary
from avsrbench.records import SAMPLE_RATE, Clip, Modality
from avsrbench.training.task import Batch, Task

_LABEL_SMOOTHING = 0.1


class AutoAvsrTask(Task):
    network: Network

    def __init__(
        self,
        modality: Modality,
        texts: Sequence[str],
        settings: Mapping[str, Any],
        files: Mapping[str, Path],
        device: str,
    ) -> None:
        self.preset, self.device = PRESETS[settings["preset"]], device
        self.vocabulary = Vocabulary(texts, self.preset.vocabulary)
        self.network = Network(modality, len(self.vocabulary.pieces), self.preset.sizes, self.preset.dropout).to(device)
        if modality != "vo":
            filters = self.network.get_parameter("audio.frontend.stem.weight")
            filters.detach().copy_(_band_pass_filters(len(filters), filters.shape[2])[:, None])

    def losses(self, batch: Batch, stage: str) -> dict[str, Tensor]:
        batch = batch.long_enough()
        inputs = self._inputs(batch.clips)
        encoded = self.network.encode(inputs)
        sentences = [torch.tensor([*self.vocabulary.encode(text), self.network.end]) for text in batch.texts]
        targets = pad_sequence(sentences, batch_first=True, padding_value=BLANK).to(self.device)
        counts = torch.tensor([len(sentence) - 1 for sentence in sentences], device=self.device)

        ctc = ctc_loss(self.network.ctc_log_probabilities(encoded), inputs.lengths, targets, counts, batch.done)
        prefixes = functional.pad(targets[:, :-1], (1, 0), value=self.network.end)
        logits = self.network.decoder(prefixes, encoded, within(inputs.lengths, encoded.shape[1]))
        decoder = functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten(), ignore_index=BLANK, label_smoothing=_LABEL_SMOOTHING
        )
        share = self.preset.ctc_share
        return {"loss": share * ctc + (1 - share) * decoder, "ctc_loss": ctc, "decoder_loss": decoder}

    def transcribe(self, clips: Sequence[Clip], stage: str) -> list[str]:
        inputs = self._inputs(clips)
        settings = SearchSettings(**self.preset.decoding)
        winners = search(self.network, self.network.encode(inputs), inputs.lengths, settings)
        return [as_hypothesis(winner, self.vocabulary.pieces).text for winner in winners]

    def description(self) -> dict[str, Any]:
        return {"sizes": asdict(self.preset.sizes), "tokens": self.vocabulary.pieces, "decoding": self.preset.decoding}

    def _inputs(self, clips: Sequence[Clip]) -> Inputs:
        modality, sizes = self.network.modality, self.preset.sizes
        clips = [
            Clip(None if modality == "ao" else clip.video, None if modality == "vo" else clip.audio) for clip in clips
        ]
        if self.network.training and self.preset.augment:
            clips = [augmented(clip, sizes.video_crop) for clip in clips]
        return batch_inputs(clips, sizes, self.device)


def _band_pass_filters(count: int, length: int) -> Tensor:
    """Evenly spaced in mels. From random ones, the first layer needs much of a short training to become these."""
    hertz = 700 * (1 + SAMPLE_RATE / 2 / 700) ** (torch.arange(1, count + 1) / (count + 1)) - 700
    return torch.hann_window(length) * torch.cos(2 * torch.pi * hertz[:, None] * torch.arange(length) / SAMPLE_RATE)
