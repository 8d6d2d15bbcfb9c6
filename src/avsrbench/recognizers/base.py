"""What every model family provides. Nothing here imports torch, so planning a run stays quick."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench import limits
from avsrbench.errors import UserError
from avsrbench.recognizers import resources
from avsrbench.records import (
    CROP_SIZE,
    FRAME_RATE,
    LIP_HEIGHT,
    LIP_WIDTH,
    SAMPLE_RATE,
    Clip,
    Events,
    Hypothesis,
    Modality,
    repeats_itself,
)
from avsrbench.schema import Schema

log = logging.getLogger(__name__)

# The setting `precision` of every family that runs on torch.
PRECISION: Schema = {"enum": ["float32", "float16", "bfloat16"], "default": "float32"}


class Recognizer(ABC):
    """Turns clips into hypotheses. A subclass implements `decode`; checking and batching are done here."""

    device = "cpu"
    batch_frames = 1000  # the most frames in a batch, padding included; audio counts 25 frames a second
    batch_clips: int | None = None  # the most clips in a batch, since a search's memory grows with those too
    longest_seconds: float = limits.CLIP_SECONDS  # of one clip
    reads_events = False  # as its family says
    speaker_threshold: float | None = None  # the cosine from which two speaker embeddings count as one person
    steps: int | None = None  # how often a decoder that refines its output runs

    def __init__(self, modality: Modality, device: str | None = None) -> None:
        self.modality = modality
        if device is not None:
            self.device = device

    @abstractmethod
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        """One batch, longest first. Each clip holds just the streams of the modality.

        A clip's hypothesis must not depend on the rest of its batch.
        """

    def transcribe(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        """The best hypothesis for each clip, in the order given."""
        clips = [self._checked(clip) for clip in clips]
        frames = [max(1, round(clip.seconds * FRAME_RATE)) for clip in clips]
        waiting = sorted(range(len(clips)), key=lambda index: -frames[index])
        best: dict[int, Hypothesis] = {}
        while waiting:
            batch = waiting[: self._batch_size([frames[index] for index in waiting])]
            hypotheses = self._decode_if_it_fits([clips[index] for index in batch])
            if hypotheses is None:
                self._shrink_batches(len(batch), frames[batch[0]])
            else:
                best.update(zip(batch, hypotheses, strict=True))
                del waiting[: len(batch)]
        return [_flagged(best[index]) for index in range(len(clips))]

    def check_length(self, clip: Clip, what: object = "A clip") -> None:
        seen = 0 if self.modality == "ao" else replace(clip, audio=None).seconds
        heard = 0 if self.modality == "vo" or clip.audio is None else len(clip.audio) / SAMPLE_RATE
        limits.check_length(what, round(max(seen, heard), 1), self.longest_seconds)

    @property
    def parameter_count(self) -> int | None:
        """Of the torch modules that this object holds; None if it holds none."""
        return resources.count_parameters(vars(self).values())

    @property
    def device_name(self) -> str:
        """The model of the GPU or processor."""
        return resources.device_name(str(self.device))

    def peak_memory(self) -> int:
        """The most bytes held so far: on the GPU if the model is on one, else by this process or a program it ran."""
        return resources.peak_memory(str(self.device))

    def _batch_size(self, frames: Sequence[int]) -> int:
        """How many of the waiting clips, which come longest first, go next."""
        return len(next(batches_by_length(frames, self.batch_frames, self.batch_clips)))

    def _decode_if_it_fits(self, clips: Sequence[Clip]) -> list[Hypothesis] | None:
        try:
            hypotheses = list(self.decode(clips))
        except (MemoryError, RuntimeError) as error:
            if not resources.is_out_of_memory(error):
                raise
            return None  # not retried here: the traceback holds the failed batch's tensors
        if len(hypotheses) != len(clips) or not all(isinstance(found, Hypothesis) for found in hypotheses):
            raise UserError(f"{type(self).__name__}.decode must return one Hypothesis for each of its clips.")
        return hypotheses

    def _shrink_batches(self, clips: int, longest: int) -> None:
        resources.release_memory()
        if clips == 1:
            raise UserError(
                f"One clip of {longest / FRAME_RATE:.1f} s does not fit the memory of {self.device_name}. "
                "Lower the model's `beam` or `precision`, or use a larger device."
            )
        self.batch_frames = min(self.batch_frames // 2, clips // 2 * longest)
        log.warning("Out of memory. Batches now hold %d frames.", self.batch_frames)

    def _checked(self, clip: Clip) -> Clip:
        seen = Clip() if self.modality == "ao" else self._seen(clip)
        if self.modality != "vo":
            seen = replace(seen, audio=self._stream("audio", clip.audio, np.int16, ()))
        self.check_length(seen)
        return seen

    def _seen(self, clip: Clip) -> Clip:
        if not self.reads_events:
            return Clip(self._stream("video", clip.video, np.uint8, (CROP_SIZE,) * 2))
        from avsrbench.events.flow import FLOW_SHAPE  # these load OpenCV, which planning does without
        from avsrbench.events.lips import lips_of_mouth_crops

        if clip.lips is not None:
            lips = self._stream("lips", clip.lips, np.uint8, (LIP_HEIGHT, LIP_WIDTH))
            if clip.flow is not None and clip.flow.shape != (expected := (len(lips) - 1, *FLOW_SHAPE)):
                raise UserError(f"The flow of {len(lips)} lip crops has the shape {expected}, not {clip.flow.shape}.")
            if clip.flow is not None and not np.isfinite(clip.flow).all():
                raise UserError("A clip's flow holds values that are not finite numbers.")
            return Clip(lips=lips, flow=clip.flow)
        if clip.events is not None:
            return Clip(events=_checked_events(clip.events))
        if clip.video is None:
            raise UserError("This model needs lips, events or video, and the clip has none of them.")
        return Clip(lips=lips_of_mouth_crops(self._stream("video", clip.video, np.uint8, (CROP_SIZE,) * 2)))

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


def _checked_events(events: Events) -> Events:
    """No events at all are fine: nothing moved."""
    if min(events.microseconds, events.width, events.height) < 1:
        raise UserError("A clip's events need a `width`, a `height` and a length in `microseconds` above zero.")
    limits.check("A clip", events.t.size, limits.EVENTS, "events")
    limits.check("A side of a clip's events", max(events.width, events.height), limits.EVENT_SIDE, "pixels")
    for name, limit in (("t", events.microseconds), ("x", events.width), ("y", events.height), ("p", 2)):
        values = getattr(events, name)
        if values.shape != (events.t.size,) or values.dtype.kind not in "iub":
            raise UserError("A clip's events are four equally long arrays of integers: t, x, y and p.")
        if len(values) and not 0 <= values.min() <= values.max() < limit:
            raise UserError(f"The {name} of a clip's events must lie between 0 and {limit - 1}.")
    return events


def _flagged(hypothesis: Hypothesis) -> Hypothesis:
    return replace(hypothesis, repeats=True) if repeats_itself(hypothesis.text) else hypothesis


@dataclass(frozen=True)
class Trainable:
    """How the project's trainer trains a family."""

    task: str  # "module:Class", a subclass of `avsrbench.training.task.Task`
    presets: Mapping[str, Mapping[str, Any]]  # each one's values for the trainer's settings; the first is the default
    settings: Mapping[str, Schema] = field(default_factory=dict)  # the family's own, beside the trainer's
    files: tuple[str, ...] = ()  # those of `settings` that name a path, an address or a Hugging Face model
    version: int | str = 1  # change it when the same clips and settings give other weights; it causes training again


@dataclass(frozen=True)
class Family:
    """What the workflow knows about a kind of model without loading one."""

    version: int | str  # change it when the same files and settings give other hypotheses; it causes decoding again
    modalities: tuple[Modality, ...]
    # "module:Class". Called with `modality`, `device`, each file as a Path, and each setting, all by keyword.
    recognizer: str
    settings: Mapping[str, Schema] = field(default_factory=dict)  # JSON Schema, with defaults
    files: tuple[str, ...] = ("checkpoint",)  # settings that name a path, an address or a Hugging Face model
    without_weights: tuple[str, ...] = ()  # those of `files` for which a Hugging Face model's weights are not fetched
    # Given the checkpoint, the sources of the other files that it needs when the user names none.
    default_files: Callable[[Path], Mapping[str, Any]] = lambda checkpoint: {}
    training: Trainable | None = None
    required: tuple[str, ...] = ("checkpoint",)  # those of `files` and `settings` that the user must give
    reads_events: bool = False  # its clips hold `lips`, or a sensor's `events`, in place of `video`
    # What such a model uses of "frames" and "events", given its training's settings or its checkpoint's description.
    streams: Callable[[Mapping[str, Any]], tuple[str, ...]] = lambda model: ("events",)
    # "module:function", if it learns its thresholds. Given the model's files, it gives a Clip -> Events.
    learned_events: str | None = None


def batches_by_length(lengths: Sequence[int], budget: int, most: int | None = None) -> Iterator[list[int]]:
    """Indices, longest first, in batches of `most` or fewer that fit the budget once padded. A longer one is alone."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = min(max(1, budget // max(1, lengths[order[start]])), most or len(order))
        yield order[start : start + size]
        start += size
