"""LipsFlow's training: its stages and its losses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from avsrbench.errors import UserError
from avsrbench.events.flow import optical_flow
from avsrbench.networks.ctc import ctc_loss, greedy_tokens
from avsrbench.networks.padding import masked_mean
from avsrbench.recognizers.lipsflow.alignment import length_losses
from avsrbench.recognizers.lipsflow.decoders import SPARE_SLOTS, Encoded
from avsrbench.recognizers.lipsflow.front_end import Streams
from avsrbench.recognizers.lipsflow.inputs import Reader, Signal, jittered
from avsrbench.recognizers.lipsflow.lexicon import PAD
from avsrbench.recognizers.lipsflow.network import Design, Network
from avsrbench.recognizers.lipsflow.presets import PRESETS
from avsrbench.recognizers.lipsflow.recognizer import load_trained
from avsrbench.recognizers.lipsflow.sentence import SentenceLoss
from avsrbench.recognizers.lipsflow.speaker import info_nce
from avsrbench.recognizers.lipsflow.vocabulary import Vocabulary, as_text, until_pad
from avsrbench.records import Clip, Modality
from avsrbench.training.mixing import Mixing
from avsrbench.training.task import Batch, Stage, Task
from avsrbench.trials import best_threshold

PRETRAINING, FROZEN, WHOLE = "front end", "decoder", "whole"
_FINE_TUNING_SHARE = 0.2  # of the learning rate
_WEIGHTS = {"path": 1.0, "token": 1.0, "ctc": 0.3, "length": 0.1, "alignment": 0.1}


@dataclass(frozen=True)
class _ReadClip(Clip):
    signal: Signal | None = None


class LipsFlowTask(Task):
    network: Network

    def __init__(
        self,
        modality: Modality,
        texts: Sequence[str],
        settings: Mapping[str, Any],
        files: Mapping[str, Path],
        device: str,
    ) -> None:
        self.preset, self.settings, self.files, self.device = PRESETS[settings["preset"]], settings, files, device
        self.vocabulary = words = Vocabulary(files["embeddings"], texts, whole=settings["vocabulary"] == "all")
        embeddings, sizes = words.embeddings(), self.preset.sizes
        most_tokens = 2 * max(len(words.encode(text)) for text in set(texts)) + SPARE_SLOTS
        variant = settings["input"], settings["decoder"]
        design = Design(sizes, *variant, words.pieces, words.seen, embeddings.shape[1], most_tokens)
        self.network = Network(design, self.preset.dropout)
        self.network.lexicon.tie(embeddings)
        if "front_end" in files:
            self._take_front_end(files["front_end"])
        self.network.to(device)
        self.read = Reader(sizes, design.input, device, files.get("rife"))
        self.weights = _WEIGHTS | {name: settings[f"{name}_weight"] for name in ("speaker", "sentence")}
        if self.weights["sentence"]:
            self.sentence_loss = SentenceLoss(files["sentence_encoder"], words.pieces, device)

    def stages(self, settings: Mapping[str, Any]) -> list[Stage]:
        """A quarter of the epochs trains the front end, unless one is given: random weights are never frozen."""
        rate, quarter = settings["learning_rate"], settings["epochs"] // 4
        pretraining, rest = 0 if "front_end" in self.files else quarter, settings["epochs"] - 2 * quarter
        if settings["stages"] == 1:
            return [Stage(WHOLE, pretraining + quarter + rest, rate)]
        return [
            Stage(PRETRAINING, pretraining, rate),
            Stage(FROZEN, quarter, rate, [self.network.front_end]),
            Stage(WHOLE, rest, _FINE_TUNING_SHARE * rate),
        ]

    def prepared(self, clip: Clip) -> Clip:
        if clip.lips is None or self.settings["input"] == "rgb":
            return clip
        sizes = self.preset.sizes
        if 4 * sizes.bins_per_frame <= sizes.shrink**2:  # its changes take no more memory than the lips do
            return _ReadClip(lips=clip.lips, signal=self.read(clip))
        return clip if clip.flow is not None or "rife" in self.files else replace(clip, flow=optical_flow(clip.lips))

    def losses(self, batch: Batch, stage: str) -> dict[str, Tensor]:
        batch = batch.long_enough()
        streams = self._streams(batch.clips)
        mixing = Mixing.draw(streams.lengths) if self.network.training and self.settings["augment"] else Mixing()
        encoded = self.network.encode(Streams(*mixing(*streams)))
        # Only a fresh encoder needs guidance towards an alignment.
        first = next(one.name for one in self.stages(self.settings) if one.epochs)
        guided = batch.done if stage == first else 1.0
        losses: dict[str, Tensor] = {}
        for share, texts in mixing.targets(batch.texts):
            for name, loss in self._text_losses(encoded, texts, stage, guided).items():
                losses[name] = losses.get(name, 0) + share * loss.mean()
        if self.weights["speaker"] and stage != PRETRAINING:
            # A mixture of two people is neither's example.
            losses["speaker"] = info_nce(encoded.speakers[1:], [] if mixing.mixes else batch.speakers)
        total = torch.stack([self.weights[name] * loss for name, loss in losses.items()]).sum()
        return {"loss": total} | {f"{name}_loss": loss for name, loss in losses.items()}

    def transcribe(self, clips: Sequence[Clip], stage: str) -> list[str]:
        encoded = self.network.encode(self._streams(clips))
        if stage == PRETRAINING:
            sentences = greedy_tokens(self.network.ctc(encoded.v), encoded.valid.sum(1))
        else:
            sentences = list(map(until_pad, self.network.generate(encoded, range(len(clips))).tolist()))
        return [as_text(tokens, self.vocabulary.pieces) for tokens in sentences]

    def description(self) -> dict[str, Any]:
        return asdict(self.network.design) | {"interpolation": "rife" if "rife" in self.files else "flow"}

    def calibrated(self, validation: Iterable[Batch]) -> dict[str, Any]:
        embeddings: list[np.ndarray] = []
        speakers: list[str] = []
        for batch in validation:
            embeddings.append(
                self.network.speaker(*self.network.front_end(self._streams(batch.clips)))[0].cpu().numpy()
            )
            speakers += batch.speakers
        return {"speaker_threshold": best_threshold(np.concatenate(embeddings), speakers)}

    def _streams(self, clips: Sequence[Clip]) -> Streams:
        signals = [clip.signal if isinstance(clip, _ReadClip) and clip.signal else self.read(clip) for clip in clips]
        if self.network.training and self.preset.jitter:
            signals = list(map(jittered, signals))
        return self.network.front_end.streams(signals)

    def _text_losses(self, encoded: Encoded, texts: Sequence[str], stage: str, guided: float) -> dict[str, Tensor]:
        network = self.network
        sentences = [self.vocabulary.encode(text)[: network.design.most_tokens] for text in texts]
        counts = torch.tensor([len(sentence) for sentence in sentences], device=self.device)
        padded = [torch.tensor([*sentence, *[PAD] * SPARE_SLOTS]) for sentence in sentences]
        tokens = pad_sequence(padded, batch_first=True, padding_value=PAD).to(self.device)

        ctc = network.ctc(encoded.v).log_softmax(2, dtype=torch.float32)
        losses = {"ctc": ctc_loss(ctc, encoded.valid.sum(1), tokens[:, :-SPARE_SLOTS], counts, guided)}
        if stage == PRETRAINING:
            return losses
        losses["length"], losses["alignment"] = length_losses(encoded.progress, counts, ctc, encoded.valid)
        taught = network.decoder.taught(encoded, network.lexicon.targets(tokens), counts)
        logits = network.lexicon(taught.x)
        errors = functional.cross_entropy(logits.transpose(1, 2), tokens, reduction="none")
        losses["token"] = masked_mean(errors, taught.valid)
        if network.decoder.path:
            losses["path"] = taught.path_loss
        if self.weights["sentence"]:
            losses["sentence"] = self.sentence_loss(logits, tokens, counts)
        return losses

    def _take_front_end(self, checkpoint: Path) -> None:
        try:
            self.network.front_end.load_state_dict(load_trained(checkpoint, "cpu")[0].front_end.state_dict())
        except RuntimeError:
            raise UserError(f"The `front_end` {checkpoint} was trained with another `preset` or `input`.") from None
