"""What a model family gives the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from avsrbench.records import Clip

_SHORTEST_BATCH_SECONDS = 0.2


@dataclass(frozen=True)
class Batch:
    clips: Sequence[Clip]
    texts: Sequence[str]
    speakers: Sequence[str]  # empty strings where the corpus names none
    done: float = 1.0  # the share of the stage that has passed; 1 in validation

    def long_enough(self) -> "Batch":
        """A batch of a few frames is doubled, since batch norm cannot train on one."""
        if sum(clip.seconds for clip in self.clips) >= _SHORTEST_BATCH_SECONDS:
            return self
        return Batch([*self.clips] * 2, [*self.texts] * 2, [*self.speakers] * 2, self.done)


@dataclass(frozen=True)
class Stage:
    """A part of a training, with a warm-up and a cosine decay of its own."""

    name: str
    epochs: int
    learning_rate: float
    frozen: Sequence[nn.Module] = ()  # these get no gradient, and stay in evaluation mode


class Task(ABC):
    """Built with the keywords `modality`, `texts` (of the training examples), `settings`, `files` and `device`.

    `settings` holds the trainer's and the family's own, and `files` the paths of the family's training files.
    All randomness must come from torch's global generator, which the trainer seeds before each step.
    """

    network: nn.Module  # on the device; the trainer switches its mode, and saves its state dict

    def stages(self, settings: Mapping[str, Any]) -> list[Stage]:
        return [Stage("all", settings["epochs"], settings["learning_rate"])]

    def prepared(self, clip: Clip) -> Clip:
        """With the work done that no epoch needs to repeat. The trainer keeps the result while memory allows.

        It runs ahead of the step on several threads, so it must draw no random numbers and not use the network.
        """
        return clip

    @abstractmethod
    def losses(self, batch: Batch, stage: str) -> dict[str, Tensor]:
        """Means over a batch. `loss` is minimised, and the others are only recorded. Augments in training mode.

        On several GPUs each process gets a part of the batch and other random numbers. All must call the same batch
        norms equally often, since those share their statistics.
        """

    @abstractmethod
    def transcribe(self, clips: Sequence[Clip], stage: str) -> list[str]:
        """For the validation error rate."""

    @abstractmethod
    def description(self) -> dict[str, Any]:
        """What the family's recogniser needs beside the weights, as plain JSON values."""

    def calibrated(self, validation: Iterable[Batch]) -> dict[str, Any]:
        """More for the description, measured on the validation clips once training is over."""
        return {}
