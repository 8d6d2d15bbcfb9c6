"""The events that a trained model makes of a clip."""

from collections.abc import Callable
from pathlib import Path

import torch

from avsrbench.errors import UserError
from avsrbench.events.simulation import events_of_counts
from avsrbench.recognizers.lipsflow.recognizer import LipsFlow
from avsrbench.records import FRAME_RATE, Clip, Events


def learned_events(checkpoint: Path, device: str | None = None, rife: Path | None = None) -> Callable[[Clip], Events]:
    """At the model's own rate and resolution."""
    model = LipsFlow("vo", checkpoint, rife, device)
    if model.network.design.input == "rgb":
        raise UserError(f"{checkpoint} was trained with `input: rgb`, so it has no thresholds.")

    @torch.inference_mode()
    def events(clip: Clip) -> Events:
        fired = model.network.front_end.fired(model.read(clip))
        off, on = fired.flatten(0, 1).to(torch.int8).unbind(1)
        return events_of_counts(on - off, FRAME_RATE * fired.shape[1], round(clip.seconds * 1e6))

    return events
