"""The `conditions` section of a config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from avsrbench.errors import UserError
from avsrbench.provenance import files_in
from avsrbench.records import Degradation
from avsrbench.reporting.catalog import CLEAN, is_seeded_degradation

Condition = dict[str, Any]

_NOISE_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a")
_PARAMETERS = {"delayed": ("seconds", 0.2, "delayed by {:g} s"), "stretched": ("factor", 1.2, "stretched {:g} times")}


def expand_conditions(given: Mapping[str, Mapping[str, Any]]) -> dict[str, Condition]:
    """A list of SNRs gives a condition for each, such as `babble_0dB`. Each gets its defaults and a `label`."""
    conditions: dict[str, Condition] = {}
    for name, entry in given.items():
        if name == CLEAN or not entry.keys() & {"noise", "video", "ids"}:
            raise UserError(
                f"conditions.{name}: give `noise` and `snr`, or `video`, or `ids`, under another name than {CLEAN}."
            )
        if "ids" in entry and entry.keys() & {"noise", "video"}:
            raise UserError(f"conditions.{name}: `ids` picks clips as they are, and goes with no `noise` or `video`.")
        condition, words = {"seed": 0, **entry}, [entry.get("video", name).replace("_", " ")]
        for video, (key, default, description) in _PARAMETERS.items():
            if entry.get("video") == video:
                words = [description.format(condition.setdefault(key, default))]
            elif key in entry:
                raise UserError(f"conditions.{name}: `{key}` belongs to `video: {video}`.")
        label = str(entry.get("label", name if "noise" in entry else words[0].capitalize()))
        if any(other["label"] == label or other.get("series") == label for other in conditions.values()):
            label = f"{label} ({name})"
        made = {} if "noise" in entry else {name: condition | {"label": label}}
        for snr in entry["snr"] if isinstance(entry.get("snr"), list) else [entry["snr"]] if "snr" in entry else []:
            own_name = f"{name}_{snr:g}dB" if isinstance(entry["snr"], list) else name
            made[own_name] = condition | {"snr": snr, "label": f"{label}, {snr:g} dB", "series": label}
        if taken := made.keys() & conditions.keys():
            raise UserError(f"conditions.{name}: another condition has the name {min(taken)} already.")
        conditions |= made
    return conditions


def noise_files(condition: Condition) -> list[Path]:
    """The user's own, if the condition names a file or folder."""
    if condition.get("noise", "white") in ("white", "babble"):
        return []
    path = Path(condition["noise"]).expanduser()
    found = [path] if path.is_file() else [file for file in files_in(path) if file.suffix.lower() in _NOISE_SUFFIXES]
    if not found:
        raise UserError(f"conditions: the noise '{path}' is not white, babble, a sound file or a folder of them.")
    return found


def draws_on_corpus(condition: Condition) -> bool:
    return condition.get("noise") == "babble" or condition.get("video") == "swapped"


def degradation_of(condition: Condition) -> Degradation | None:
    """What it does to the raw video. Other kinds of `video` change the crops."""
    return Degradation(condition["video"], condition["seed"]) if is_seeded_degradation(condition) else None


def degraded_name(corpus: str, degradation: Degradation) -> str:
    """No corpus of a config has a plus in its name."""
    return f"{corpus}+{degradation.kind}-{degradation.seed}"


def effect_on(condition: Condition, modality: str) -> Condition:
    """The settings that reach this modality. Empty where the condition changes nothing for it."""
    keys = [
        *(("noise", "snr") if modality != "vo" else ()),
        *(("video", "seconds", "factor") if modality != "ao" else ()),
    ]
    effect = {key: condition[key] for key in keys if key in condition}
    return effect and effect | {"seed": condition["seed"]}
