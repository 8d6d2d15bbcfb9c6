"""The `models` section of a config."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from avsrbench.config.files import schema
from avsrbench.errors import UserError, unknown
from avsrbench.recognizers import family_named, split_options
from avsrbench.records import MODALITIES, Modality
from avsrbench.training import training_settings


@dataclass(frozen=True)
class Variant:
    """A model in one modality."""

    sources: Mapping[str, str]  # of its files; a trained model has no checkpoint here
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Model:
    family: str
    variants: Mapping[Modality, Variant]
    stated: Mapping[str, Any]  # its label, and where given: corpora, tables, training_hours, obtain
    training_corpus: str | None = None
    training: Mapping[Modality, Mapping[str, Any]] | None = None


def model_entry(name: str, given: Mapping[str, Any], training_corpus: str | None) -> Model:
    where = f"models.{name}"
    common = schema()["$defs"]["model"]["properties"]
    if "family" not in given:
        misspelt = next((key for key in given if key not in common and key != "checkpoint"), None)
        raise UserError(f"{where}: name its `family`." + (f" It has '{misspelt}' instead." if misspelt else ""))
    try:
        family = family_named(given["family"])
    except UserError as error:
        raise UserError(f"{where}: {error}") from None
    options = {key: value for key, value in given.items() if key not in common}
    if stray := [key for key in options if key not in family.files and key not in family.settings]:
        raise UserError(f"{where}: {unknown('key', stray[0], [*common, *family.files, *family.settings])}")
    if "train" in given and "checkpoint" in given:
        raise UserError(f"{where}: name either a `checkpoint` or a training under `train`, not both.")
    checkpoints = options.get("checkpoint")
    modalities = given.get("modalities") or (
        list(checkpoints) if isinstance(checkpoints, Mapping) else family.modalities
    )
    if foreign := [modality for modality in modalities if modality not in family.modalities]:
        offered = ", ".join(family.modalities)
        raise UserError(f"{where}: the family {given['family']} has the modalities {offered}, not '{foreign[0]}'.")

    def variant(modality: Modality) -> Variant:
        if "train" not in given:
            return Variant(*split_options(family, _in_modality(options, modality), where))
        sources, settings = split_options(family, _in_modality(options, modality) | {"checkpoint": ""}, where)
        return Variant({key: source for key, source in sources.items() if key != "checkpoint"}, settings)

    variants = {modality: variant(modality) for modality in MODALITIES if modality in modalities}
    stated = {key: given[key] for key in ("corpora", "tables", "training_hours", "obtain") if key in given}
    training = None
    if "train" in given:
        settings = {key: value for key, value in given["train"].items() if key != "data"}
        training = {
            modality: training_settings(given["family"], _in_modality(settings, modality), f"{where}.train")
            for modality in variants
        }
    return Model(
        given["family"], variants, {"label": str(given.get("label", name)), **stated}, training_corpus, training
    )


def _in_modality(options: Mapping[str, Any], modality: Modality) -> dict[str, Any]:
    """Any option may be a mapping from modality to value."""

    def by_modality(value: object) -> bool:
        return isinstance(value, Mapping) and bool(value) and all(key in MODALITIES for key in value)

    return {
        key: value[modality] if by_modality(value) else value
        for key, value in options.items()
        if not by_modality(value) or modality in value
    }
