"""Trains a model of any family that defines a task. Nothing here imports torch until a training starts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from avsrbench.errors import UserError
from avsrbench.networks.trained import read_description
from avsrbench.recognizers import families, family_named
from avsrbench.recognizers.base import Trainable
from avsrbench.records import Clip, Modality
from avsrbench.schema import Schema, with_defaults

__all__ = ["TRAINING_VERSION", "Example", "train", "trained_on", "training_settings"]

TRAINING_VERSION = 1  # raise it when the same examples and settings give other weights; it causes training again

# A preset gives the settings that have no default here.
_SETTINGS: dict[str, Schema] = {
    "epochs": {"type": "integer", "minimum": 1},
    "batch_frames": {"type": "integer", "minimum": 1},
    "learning_rate": {"type": "number", "exclusiveMinimum": 0},
    "weight_decay": {"type": "number", "minimum": 0},
    "warmup_share": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.1},
    "validation_share": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1, "default": 0.05},
    "seed": {"type": "integer", "default": 0},
}


@dataclass(frozen=True)
class Example:
    id: str
    text: str  # already normalised
    frames: int  # audio counts 25 frames a second
    keys: tuple[str, ...]  # identify the clip, so that a model is never scored on what it has seen
    load: Callable[[], Clip]


def training_settings(family: str, given: Mapping[str, Any], where: str) -> dict[str, Any]:
    """The given settings, checked, with the rest filled in from their preset."""
    presets = _trainable(family, where).presets
    preset = {"enum": list(presets), "default": next(iter(presets))}
    settings = with_defaults(given, {"preset": preset, **_SETTINGS}, where)
    settings |= {**presets[settings["preset"]], **given}
    # JSON Schema takes 3.0 for an integer.
    return settings | {name: int(settings[name]) for name, rule in _SETTINGS.items() if rule["type"] == "integer"}


def train(
    family: str,
    modality: Modality,
    examples: Sequence[Example],
    settings: Mapping[str, Any],
    *,
    checkpoint: Path,
    curve_csv: Path,
    curve_png: Path,
    state: Path,
    device: str | None = None,
) -> dict[str, Any]:
    """Write the checkpoint and the learning curve, and return facts about the run.

    Progress is kept in `state`, and an interrupted run goes on from it to the same result.
    """
    from avsrbench.training.run import run_training

    settings = training_settings(family, settings, "training")
    if modality not in (modalities := family_named(family).modalities):
        raise UserError(f"The family {family} has the modalities {', '.join(modalities)}, not '{modality}'.")
    task = _trainable(family, "training").task
    return run_training(family, task, modality, examples, settings, checkpoint, curve_csv, curve_png, state, device)


def trained_on(checkpoint: Path) -> frozenset[str]:
    """The keys of all clips that its training saw. Empty for a checkpoint that was trained elsewhere."""
    return frozenset((read_description(checkpoint) or {}).get("trained_on", ()))


def _trainable(family: str, where: str) -> Trainable:
    if (trainable := family_named(family).training) is None:
        others = ", ".join(name for name, other in families().items() if other.training)
        raise UserError(
            f"{where}: the family {family} cannot be trained here; name a `checkpoint`. These can: {others}."
        )
    return trainable
