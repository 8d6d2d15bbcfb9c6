"""What every model family provides. Nothing here imports torch, so planning a run stays quick."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.errors import UserError
from avsrbench.records import CROP_SIZE, FRAME_RATE, Clip, Hypothesis, Modality
from avsrbench.schema import Schema


class Recognizer(ABC):
    """Turns clips into hypotheses. A subclass implements `decode`; checking and batching are done here."""

    device = "cpu"
    batch_frames = 1000  # the most frames in a batch, padding included; audio counts 25 frames a second

    def __init__(self, modality: Modality) -> None:
        self.modality = modality

    @abstractmethod
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        """One batch, longest first. Each clip holds just the streams of the modality.

        A clip's hypothesis must not depend on the rest of its batch.
        """

    def transcribe(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        """The best hypothesis for each clip, in the order given."""
        clips = [self._checked(clip) for clip in clips]
        best: dict[int, Hypothesis] = {}
        for batch in batches_by_length([round(clip.seconds * FRAME_RATE) for clip in clips], self.batch_frames):
            best.update(zip(batch, self.decode([clips[index] for index in batch]), strict=True))
        return [best[index] for index in range(len(clips))]

    def _checked(self, clip: Clip) -> Clip:
        return Clip(
            video=None if self.modality == "ao" else self._stream("video", clip.video, np.uint8, (CROP_SIZE,) * 2),
            audio=None if self.modality == "vo" else self._stream("audio", clip.audio, np.int16, ()),
        )

    def _stream(self, name: str, values: np.ndarray | None, dtype: type, shape: tuple[int, ...]) -> np.ndarray:
        if values is None or not np.size(values):
            raise UserError(f"Modality '{self.modality}' needs {name}, and the clip has none.")
        values = np.asarray(values)
        if values.dtype != dtype or values.shape[1:] != shape:
            expected = " x ".join(map(str, ("T", *shape)))
            raise UserError(
                f"A clip's {name} must be {np.dtype(dtype)} of shape {expected}, not {values.dtype} of {values.shape}."
            )
        return values


@dataclass(frozen=True)
class Family:
    """What the workflow knows about a kind of model without loading one."""

    version: int  # raise it when the same checkpoint and settings give other hypotheses; it causes decoding again
    modalities: tuple[Modality, ...]
    # "module:Class". Called with `modality`, `device`, each file as a Path, and each setting, all by keyword.
    recognizer: str
    settings: Mapping[str, Schema] = field(default_factory=dict)  # JSON Schema, with defaults
    files: tuple[str, ...] = ("checkpoint",)  # settings that name a path, an address or a Hugging Face model
    without_weights: tuple[str, ...] = ()  # those of `files` for which a Hugging Face model's weights are not fetched
    # Given the checkpoint, the sources of the other files that it needs when the user names none.
    default_files: Callable[[Path], Mapping[str, Any]] = lambda checkpoint: {}


def batches_by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices, longest first, in batches that fit the budget once padded. A longer item goes alone."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
