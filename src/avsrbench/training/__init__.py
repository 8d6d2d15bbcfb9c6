"""Trains a model of any family that defines a task. Nothing here imports torch until a training starts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from avsrbench.downloads import obtain
from avsrbench.errors import UserError
from avsrbench.networks.trained import read_description
from avsrbench.recognizers import families, family_named
from avsrbench.recognizers.base import Trainable
from avsrbench.records import Clip, Modality
from avsrbench.schema import Schema, with_defaults

__all__ = [
    "Example",
    "deciding_settings",
    "train",
    "trained_on",
    "training_settings",
    "training_sources",
    "training_version",
]

_TRAINER_VERSION = 1  # raise it when the trainer gives other weights; every family is then trained again

_BETA: Schema = {"type": "number", "minimum": 0, "exclusiveMaximum": 1}
# A preset gives those that have no default here, as far as its task needs them.
_SETTINGS: dict[str, Schema] = {
    "epochs": {"type": "integer", "minimum": 1},
    "batch_frames": {"type": "integer", "minimum": 1},
    "batch_clips": {"type": "integer", "minimum": 1},
    "learning_rate": {"type": "number", "exclusiveMinimum": 0},
    "weight_decay": {"type": "number", "minimum": 0},
    "betas": {"type": "array", "items": _BETA, "minItems": 2, "maxItems": 2, "default": [0.9, 0.98]},
    "clip_norm": {"type": "number", "exclusiveMinimum": 0, "default": 5.0},
    "warmup_share": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.1},
    "warmup_steps": {"type": "integer", "minimum": 0},
    "precision": {"enum": ["float32", "bfloat16"], "default": "float32"},
    "validation_share": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1, "default": 0.05},
    "seed": {"type": "integer", "default": 0},
    "gpus": {"type": "integer", "minimum": 1, "maximum": 64, "default": 1},
}
_BATCH_LIMITS = {"batch_frames", "batch_clips"}


@dataclass(frozen=True)
class Example:
    id: str
    text: str  # already normalised
    frames: int  # audio and events count 25 frames a second
    keys: tuple[str, ...]  # identify the clip, so that a model is never scored on what it has seen
    load: Callable[[], Clip]  # must survive pickling if `gpus` is above 1
    speaker: str = ""  # empty where the corpus names none


@dataclass(frozen=True)
class Job:
    """All that a process needs to take part in a training."""

    family: str
    version: str
    task: str
    modality: Modality
    examples: Sequence[Example]
    settings: Mapping[str, Any]
    files: Mapping[str, Path]
    checkpoint: Path
    curve_csv: Path
    curve_png: Path
    state: Path
    device: str


def training_settings(family: str, given: Mapping[str, Any], where: str) -> dict[str, Any]:
    """The given settings, checked, with the rest filled in from their preset."""
    trainable = _trainable(family, where)
    names = list(trainable.presets)
    rules = {"preset": {"enum": names, "default": names[0]}, **_SETTINGS, **trainable.settings}
    settings = with_defaults(given, rules, where)
    replaced = _BATCH_LIMITS if _BATCH_LIMITS & given.keys() else set()  # one limit replaces the preset's other
    settings |= {name: value for name, value in trainable.presets[settings["preset"]].items() if name not in replaced}
    settings |= given
    # JSON Schema takes 3.0 for an integer.
    integers = {name: int(value) for name, value in settings.items() if rules[name].get("type") == "integer"}
    return settings | integers | {"betas": [float(beta) for beta in settings["betas"]]}


def training_version(family: str) -> str:
    return f"{_TRAINER_VERSION}.{_trainable(family, 'training').version}"


def deciding_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that say what is trained. The number of GPUs only says where, and may change on the way."""
    return {name: value for name, value in settings.items() if name != "gpus"}


def training_sources(family: str, settings: Mapping[str, Any]) -> dict[str, str]:
    """The paths, addresses and Hugging Face names among a training's settings."""
    return {name: settings[name] for name in _trainable(family, "training").files if settings.get(name)}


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
    files: Mapping[str, Path] | None = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Write the checkpoint and the learning curve, and return facts about the run.

    `files` holds local copies of `training_sources`; those that it lacks are obtained here. Progress is kept in
    `state`, and an interrupted run goes on from it to the same result.
    """
    from avsrbench.networks.devices import choose_device
    from avsrbench.training.run import run_training
    from avsrbench.training.team import Team

    settings = training_settings(family, settings, "training")
    if modality not in (modalities := family_named(family).modalities):
        raise UserError(f"The family {family} has the modalities {', '.join(modalities)}, not '{modality}'.")
    files = dict(files or {})
    files |= {name: obtain(source) for name, source in training_sources(family, settings).items() if name not in files}
    task, device = _trainable(family, "training").task, choose_device(device)
    job = Job(
        family,
        training_version(family),
        task,
        modality,
        examples,
        settings,
        files,
        checkpoint,
        curve_csv,
        curve_png,
        state,
        device,
    )
    if settings["gpus"] == 1:
        return run_training(job, Team())
    from avsrbench.training.launch import launch

    return launch(job)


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
