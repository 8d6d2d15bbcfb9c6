"""The `models` section of a config."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from avsrbench.config.files import schema
from avsrbench.errors import UserError, unknown
from avsrbench.networks.trained import read_description
from avsrbench.provenance import digest
from avsrbench.recognizers import family_named, split_options
from avsrbench.records import MODALITIES, Modality
from avsrbench.training import deciding_settings, training_settings, training_sources


@dataclass(frozen=True)
class Variant:
    """A model in one modality."""

    sources: Mapping[str, str]  # of its files; a trained model has no checkpoint here
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Model:
    family: str
    variants: Mapping[Modality, Variant]
    stated: Mapping[str, Any]  # its label, and where given: corpora, tables, training_hours, obtain, by_name
    training_corpus: str | None = None
    training: Mapping[Modality, Mapping[str, Any]] | None = None
    trained_as: Mapping[Modality, str] = field(default_factory=dict)  # the model under whose name the training runs

    def streams(self, modality: Modality) -> tuple[str, ...]:
        """What it uses of frames, events and sound."""
        family, heard = family_named(self.family), ("sound",) * (modality != "vo")
        if modality == "ao" or not family.reads_events:
            return ("frames",) * (modality != "ao") + heard
        return (*family.streams(self.described(modality)), *heard)

    def described(self, modality: Modality) -> Mapping[str, Any]:
        """The settings of its training; for a checkpoint, as far as it is at hand and says."""
        if self.training:
            return self.training[modality]
        description = _description(self.variants[modality].sources.get("checkpoint", ""))
        return {**description.get("training", {}), **description}


def with_training(name: str, models: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    """A model's entry, with the `train` of the one that it is `trained_as`."""
    given, where = models[name], f"models.{name}"
    if "trained_as" not in given:
        return given
    if given.keys() & {"train", "checkpoint"}:
        raise UserError(f"{where}: `trained_as` takes the place of `train` and `checkpoint`.")
    trained = [other for other, entry in models.items() if "train" in entry]
    if given["trained_as"] not in trained:
        raise UserError(f"{where}.trained_as: {unknown('model with a `train` section', given['trained_as'], trained)}")
    other = models[given["trained_as"]]
    if "family" in other and given.get("family", other["family"]) != other["family"]:
        raise UserError(f"{where}: {given['trained_as']} is of the family {other['family']}, not {given['family']}.")
    if "modalities" in other and (
        untrained := [m for m in given.get("modalities", ()) if m not in other["modalities"]]
    ):
        raise UserError(f"{where}: {given['trained_as']} is not trained in the modality '{untrained[0]}'.")
    return {**{key: other[key] for key in ("family", "modalities", "train") if key in other}, **given}


def share_trainings(models: Mapping[str, Model], given: Mapping[str, Mapping[str, Any]]) -> dict[str, Model]:
    """Trainings that come to the same thing run once, under the name of the first model that states one.

    If that name changes, the job takes over the finished work: see `Train`.
    """
    shared, owners = dict(models), dict[str, str]()
    for name in sorted(models, key=lambda name: "trained_as" in given[name]):
        model = models[name]
        trainings = {
            modality: digest(model.family, model.training_corpus, modality, deciding_settings(settings))
            for modality, settings in (model.training or {}).items()
        }
        shared[name] = replace(model, trained_as={key: owners.setdefault(one, name) for key, one in trainings.items()})
    return shared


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

    modalities, training = [modality for modality in MODALITIES if modality in modalities], None
    if "train" in given:
        settings = {key: value for key, value in given["train"].items() if key != "data"}
        training = {
            modality: training_settings(given["family"], _in_modality(settings, modality), f"{where}.train")
            for modality in modalities
        }

    def variant(modality: Modality) -> Variant:
        if training is None:
            return Variant(*split_options(family, _in_modality(options, modality), where))
        # A file that it is trained with, such as an interpolator, also serves in decoding.
        used = training_sources(given["family"], training[modality])
        own = {key: used[key] for key in family.files if key in used} | _in_modality(options, modality)
        sources, settings = split_options(family, own | {"checkpoint": ""}, where)
        return Variant({key: source for key, source in sources.items() if key != "checkpoint"}, settings)

    variants = {modality: variant(modality) for modality in modalities}
    stated = {key: given[key] for key in ("corpora", "tables", "training_hours", "obtain", "by_name") if key in given}
    return Model(
        given["family"], variants, {"label": str(given.get("label", name)), **stated}, training_corpus, training
    )


def _description(checkpoint: str) -> Mapping[str, Any]:
    return read_description(Path(checkpoint).expanduser()) or {}


def _in_modality(options: Mapping[str, Any], modality: Modality) -> dict[str, Any]:
    """Any option may be a mapping from modality to value."""

    def by_modality(value: object) -> bool:
        return isinstance(value, Mapping) and bool(value) and all(key in MODALITIES for key in value)

    return {
        key: value[modality] if by_modality(value) else value
        for key, value in options.items()
        if not by_modality(value) or modality in value
    }
