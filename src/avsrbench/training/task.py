"""What a model family gives the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from avsrbench.records import Clip


class Task(ABC):
    """Built with the keywords `modality`, `texts` (of the training examples), `preset` and `device`.

    All randomness must come from torch's global generator, which the trainer seeds before each step.
    """

    network: nn.Module  # on the device; the trainer switches its mode, and saves its state dict

    @abstractmethod
    def losses(self, clips: Sequence[Clip], texts: Sequence[str], done: float = 1.0) -> dict[str, Tensor]:
        """Means over a batch. `loss` is minimised, and the others are only recorded. Augments in training mode.

        `done` is the share of the training that has passed, and is 1 in validation.
        """

    @abstractmethod
    def transcribe(self, clips: Sequence[Clip]) -> list[str]:
        """For the validation error rate."""

    @abstractmethod
    def description(self) -> dict[str, Any]:
        """What the family's recogniser needs beside the weights, as plain JSON values."""
