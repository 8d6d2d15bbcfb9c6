"""AV-HuBERT as a recogniser."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from avsrbench.networks.beams import Winner
from avsrbench.networks.devices import check_finite, choose_device, torch_dtype
from avsrbench.networks.prepacked import prepack
from avsrbench.recognizers.av_hubert.inputs import AUDIO_FEATURES, batch_inputs
from avsrbench.recognizers.av_hubert.network import END
from avsrbench.recognizers.av_hubert.official import load_official
from avsrbench.recognizers.av_hubert.search import SearchSettings, search
from avsrbench.recognizers.base import Recognizer
from avsrbench.records import Clip, Hypothesis, Modality

log = logging.getLogger(__name__)

_LONGEST_OFFICIAL_CLIP = 500  # frames; the official code skips longer ones
_STREAMS = {"vo": {"video"}, "ao": {"audio"}, "av": {"audio", "video"}}


class AvHubert(Recognizer):
    batch_clips = 16

    def __init__(
        self,
        modality: Modality,
        checkpoint: Path,
        precision: str,
        device: str | None = None,
        max_tokens: int | None = None,
        **search_settings: Any,
    ) -> None:
        super().__init__(modality, choose_device(device))
        if self.device.startswith("cuda"):
            self.batch_frames, self.batch_clips = 8000, 128
        self.dtype = torch_dtype(precision)
        self.network, self.pieces, streams = load_official(checkpoint, self.device, self.dtype)
        prepack(self.network.decoder)
        for stream in _STREAMS[modality].difference(streams):
            log.warning("%s was fine-tuned without %s, so expect poor results for '%s'.", checkpoint, stream, modality)
        self.max_tokens = max_tokens
        self.settings = SearchSettings(**search_settings)

    @torch.inference_mode()
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        inputs = batch_inputs(clips, self.device, self.dtype)
        limits = [self.token_limit(frames) for frames in inputs.lengths.tolist()]
        encoded = self.network.encoder(inputs)
        winners = search(
            self.network.decoder, encoded, inputs.lengths, inputs.lengths.new_tensor(limits), self.settings
        )
        check_finite([winner.score for winner in winners], self.dtype)
        return list(map(self._hypothesis, winners, limits))

    def token_limit(self, frames: int) -> int:
        if self.max_tokens:
            return self.max_tokens
        # Given audio, the official search takes the number of its features for the number of frames.
        return AUDIO_FEATURES if self.modality != "vo" and frames <= _LONGEST_OFFICIAL_CLIP else frames

    def _hypothesis(self, winner: Winner, limit: int) -> Hypothesis:
        tokens = winner.tokens[:-1]
        text = "".join(self.pieces[token] for token in tokens if token > END).replace("\u2581", " ").strip()
        return Hypothesis(text, tokens, winner.score, truncated=len(tokens) == limit)
