"""What MSTP and SNN-Lip share: all but their encoders. It is no family itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from avsrbench.events import EVENTS_VERSION, SETTINGS
from avsrbench.recognizers.base import PRECISION, Family, Trainable

_SIMULATION = {"rule": "sensor", "threshold": 0.1}  # both were designed for a sensor


@dataclass(frozen=True)
class Voxels:
    """How a clip's events are laid on a grid."""

    height: int  # of the window at the middle of the picture, in the sensor's pixels
    width: int
    shrink: int  # the window's sides are multiples of it
    bins: tuple[int, ...] = (1,)  # for each grid that the encoder reads, its bins in one frame
    word_frames: int | None = None  # a single word is stretched to this many frames; otherwise 25 make a second


@dataclass(frozen=True)
class Preset:
    voxels: Voxels
    sizes: Mapping[str, Any]  # the encoder's arguments
    schedule: Mapping[str, Any]  # the trainer's settings, which a config may change
    dropout: float
    jitter: bool  # shift and mirror each training clip


def baseline_family(version: int, recognizer: str, task: str, presets: Mapping[str, Preset]) -> Family:
    simulation = {name: {**SETTINGS[name], "default": value} for name, value in _SIMULATION.items()}
    settings = simulation | {"augment": {"type": "boolean", "default": False}}
    schedules = {name: preset.schedule for name, preset in presets.items()}
    return Family(
        version=f"{version}.{EVENTS_VERSION}",
        modalities=("vo",),
        recognizer=recognizer,
        settings={"precision": PRECISION},
        training=Trainable(task, schedules, settings, version=f"1.{EVENTS_VERSION}"),
        reads_events=True,
    )
