"""Decodes with wav2vec 2.0, taking the best unit of each frame."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from avsrbench.recognizers.hugging_face import HuggingFaceRecognizer
from avsrbench.records import SAMPLE_RATE, Hypothesis, Modality

_SHORTEST = 400  # samples that the convolutions need for one frame


class Wav2Vec2(HuggingFaceRecognizer):
    def __init__(self, modality: Modality, device: str | None, checkpoint: Path, precision: str) -> None:
        super().__init__(modality, device, checkpoint, precision, Wav2Vec2ForCTC, Wav2Vec2Processor)

    def decode_windows(self, windows: Sequence[np.ndarray]) -> list[Hypothesis]:
        model = self._network.wav2vec2
        # The base model normalises over time, where no mask can hide padding. So only the Transformer is batched.
        features = [model.feature_extractor(self._waveform(window))[0].T for window in windows]
        lengths = [len(frames) for frames in features]
        real = torch.arange(max(lengths), device=self.device) < torch.tensor(lengths, device=self.device)[:, None]
        hidden, _ = model.feature_projection(pad_sequence(features, batch_first=True))
        hidden = model.encoder(hidden, attention_mask=real).last_hidden_state
        if model.adapter is not None:
            adapted = [model.adapter(row[None, :length])[0] for row, length in zip(hidden, lengths, strict=True)]
            hidden, lengths = pad_sequence(adapted, batch_first=True), [len(frames) for frames in adapted]
        scores, units = self._network.lm_head(hidden).float().log_softmax(-1).max(-1)
        tokenizer, found = self._processor.tokenizer, []
        for path, steps, length in zip(units.tolist(), scores.tolist(), lengths, strict=True):
            tokens = [unit for unit, _ in groupby(path[:length]) if unit != tokenizer.pad_token_id]
            text = " ".join(tokenizer.decode(tokens, group_tokens=False, skip_special_tokens=True).split())
            found.append(Hypothesis(text, tokens, sum(steps[:length])))
        return found

    def _waveform(self, window: np.ndarray) -> torch.Tensor:
        padded = np.pad(window, (0, max(0, _SHORTEST - len(window))))
        values = self._processor.feature_extractor(padded, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
        return values.to(self.device, self._network.dtype)
