"""What the audio-only families from Hugging Face share: loading, and decoding long sound in windows."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from avsrbench import limits
from avsrbench.errors import UserError
from avsrbench.networks.devices import choose_device, torch_dtype
from avsrbench.recognizers.base import Recognizer
from avsrbench.records import SAMPLE_RATE, SAMPLES_PER_FRAME, Clip, Hypothesis, Modality
from avsrbench.textfiles import read_text

_WINDOW = 30 * SAMPLE_RATE
_PAUSE_SEARCH = 8 * SAMPLE_RATE
_PAUSE = 5 * SAMPLES_PER_FRAME


class HuggingFaceRecognizer(Recognizer):
    longest_seconds = limits.RECORDING_SECONDS  # windows make the work linear

    def __init__(
        self, modality: Modality, device: str | None, checkpoint: Path, precision: str, network: Any, processor: Any
    ) -> None:
        super().__init__(modality)
        self.device = choose_device(device)
        expected, settings = network.config_class.model_type, checkpoint / "config.json"
        found = json.loads(read_text(settings)).get("model_type") if settings.is_file() else None
        if found != expected:
            what = f"a {found} model" if found else "not a folder with a config.json"
            raise UserError(f"{checkpoint} is {what}. Expected a {expected} model from Hugging Face.")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._processor = processor.from_pretrained(checkpoint)
        self._network, report = network.from_pretrained(
            checkpoint, dtype=torch_dtype(precision), output_loading_info=True
        )
        # Transformers fills what is missing at random. The mask vector is used only in training.
        if missing := sorted(key for key in report["missing_keys"] if "masked_spec_embed" not in key):
            raise UserError(f"{checkpoint} has no weights for {missing[0]}. Expected a model trained to transcribe.")
        self._network.to(self.device).eval()

    @abstractmethod
    def decode_windows(self, windows: Sequence[np.ndarray]) -> list[Hypothesis]:
        """Each is float32 between -1 and 1, and lasts 30 s at most."""

    @torch.inference_mode()
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        by_clip = [_windows(np.asarray(clip.audio, np.float32) / 32768) for clip in clips]
        windows = [window for own in by_clip for window in own]
        batches = (windows[first : first + len(clips)] for first in range(0, len(windows), len(clips)))
        found = (best for batch in batches for best in self.decode_windows(batch))
        return [_joined(list(islice(found, len(own)))) for own in by_clip]


def _windows(audio: np.ndarray) -> list[np.ndarray]:
    """Each ends in the quietest fifth of a second of its last eight, so as not to part a word."""
    windows = []
    while len(audio) > _WINDOW:
        energy = np.square(audio[_WINDOW - _PAUSE_SEARCH : _WINDOW]).reshape(-1, _PAUSE).sum(axis=1)
        end = _WINDOW - _PAUSE_SEARCH + int(energy.argmin()) * _PAUSE + _PAUSE // 2
        windows.append(audio[:end])
        audio = audio[end:]
    return [*windows, audio]


def _joined(parts: Sequence[Hypothesis]) -> Hypothesis:
    return Hypothesis(
        text=" ".join(part.text for part in parts if part.text),
        tokens=[token for part in parts for token in part.tokens],
        score=sum(part.score or 0 for part in parts),
        truncated=any(part.truncated for part in parts),
    )
