"""A checked config, with every default filled in."""

import string
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from avsrbench import events
from avsrbench.config.conditions import Condition, degradation_of, degraded_name, expand_conditions
from avsrbench.config.corpora import CorpusEntry, corpus_entry
from avsrbench.config.files import built_in, default_config, read_yaml, schema
from avsrbench.config.models import Model, model_entry, share_trainings, with_training
from avsrbench.corpora import formats
from avsrbench.crops import DEFAULT_STRIDE
from avsrbench.errors import UserError, unknown
from avsrbench.provenance import digest
from avsrbench.recognizers import family_named
from avsrbench.reporting.catalog import CLEAN, Run
from avsrbench.reporting.published import with_published
from avsrbench.schema import validate, with_defaults

# What a training does not inherit from the corpus that it names.
_SELECTION = ("ids", "speakers", "except_speakers", "sample", "seed", "label")


@dataclass(frozen=True)
class Config:
    given: Mapping[str, Any]
    results: Path
    corpora: Mapping[str, CorpusEntry]  # those that models are scored on
    training_corpora: Mapping[str, CorpusEntry]
    models: Mapping[str, Model]
    imports: Mapping[Run, Mapping[str, Any]]
    conditions: Mapping[str, Condition]
    tables: Mapping[str, Mapping[str, Any]]
    figures: Mapping[str, Mapping[str, Any]]
    limits: Mapping[str, float]
    landmark_stride: int
    events: Mapping[str, Any]  # how the event files are made
    timing_clips: int

    @cached_property
    def every_corpus(self) -> dict[str, CorpusEntry]:
        """All that may be cropped: with those for training, and those that a condition degrades."""
        degraded = {
            degraded_name(name, degradation): replace(self.corpora[name], degradation=degradation, degraded_from=name)
            for condition in self.conditions.values()
            if (degradation := degradation_of(condition))
            for name in condition.get("corpora", self.corpora)
        }
        return {**self.corpora, **self.training_corpora, **degraded}

    def corpus(self, name: str) -> CorpusEntry:
        return self.every_corpus[name]


def load_config(path: Path | None = None) -> Config:
    """The working folder's or else the demo's, if no path is given."""
    return parse_config(read_yaml(path or default_config()))


def parse_config(given: Any) -> Config:
    if not isinstance(given, Mapping):
        raise UserError("A config is a YAML mapping, with at least the key `results`.")
    validate(given, schema(), "")

    def setting(key: str) -> Any:
        return given.get(key, schema()["properties"][key]["default"])

    def section(key: str) -> dict[str, Any]:
        return dict(given.get(key) or {})

    results, shards = Path(given["results"]).expanduser(), setting("shards")
    corpora = {
        name: corpus_entry(name, entry, results, shards, f"corpora.{name}")
        for name, entry in section("corpora").items()
    }
    models, training_corpora = _models(section("models"), section("corpora"), results, shards)
    config = Config(
        given,
        results,
        corpora,
        training_corpora,
        models,
        _imports(given.get("imports") or [], models, corpora),
        expand_conditions(section("conditions")),
        with_published(built_in("tables"), built_in("published")) | section("tables"),
        built_in("figures") | section("figures"),
        {key: setting(key) for key in ("max_unreadable", "max_faceless")},
        int(given.get("landmark_stride", DEFAULT_STRIDE)),
        _events(section("events"), models),
        int(setting("timing_clips")),
    )
    for name, model in models.items():
        _check_names(f"models.{name}.corpora", "corpus", model.stated.get("corpora", ()), corpora)
        _check_names(
            f"models.{name}.tables", "table", model.stated.get("tables", ()), {**config.tables, **config.figures}
        )
    for name, condition in section("conditions").items():
        _check_names(f"conditions.{name}.corpora", "corpus", condition.get("corpora", ()), corpora)
        _check_names(f"conditions.{name}.models", "model", condition.get("models", ()), models)
        if "ids" in condition and len(condition.get("corpora", corpora)) != 1:
            raise UserError(f"conditions.{name}: name the one corpus that its `ids` belong to, under `corpora`.")
    known = {
        "model": {*models, *(run.model for run in config.imports)},
        "corpus": {*corpora, *(run.corpus for run in config.imports), *formats()},
        "condition": {CLEAN, *config.conditions},
    }
    for key in ("tables", "figures"):
        for name, table in section(key).items():
            _check_selectors(f"{key}.{name}", [table.get("select", {}), *table["rows"], *table["columns"]], known)
    return config


def _models(
    given: Mapping[str, Any], corpora: Mapping[str, Any], results: Path, shards: int
) -> tuple[dict[str, Model], dict[str, CorpusEntry]]:
    """And the corpora that they are trained on."""
    models = {}
    training_corpora: dict[str, CorpusEntry] = {}
    for name in sorted(given, key=lambda name: "trained_as" in given[name]):  # a mistake is named where it stands
        entry, data_name = with_training(name, given), None
        if "train" in entry:
            data = _training_corpus(entry["train"]["data"], corpora, results, shards, f"models.{name}.train.data")
            # Named by what it holds, so that trainings on the same clips share their crops.
            data_name = f"{data.corpus.format}-train-{digest(_without_root(entry['train']['data']))[:8]}"
            data_name = next((known for known, other in training_corpora.items() if other == data), data_name)
            if training_corpora.setdefault(data_name, data) != data:  # two roots whose folders have one name
                data_name += f"-{digest(data.corpus.root)[:8]}"
                training_corpora[data_name] = data
        models[name] = model_entry(name, entry, data_name)
        if data_name and training_corpora[data_name].sensor and not _needs_only_events(models[name]):
            raise UserError(f"models.{name}: it reads frames or sound, and its training clips hold a sensor's events.")
    return share_trainings({name: models[name] for name in given}, given), training_corpora


def _needs_only_events(model: Model) -> bool:
    return all(model.streams(modality) == ("events",) for modality in model.variants)


def _events(given: Mapping[str, Any], models: Mapping[str, Model]) -> Mapping[str, Any]:
    with_defaults(given, {**events.SETTINGS, "model": {"type": "string"}}, "events")
    if "model" in given:
        if len(given) > 1:
            raise UserError("events: a `model` brings its own rule, threshold and interpolation. Name nothing else.")
        learners = [
            name
            for name, model in models.items()
            if family_named(model.family).learned_events and "events" in model.streams("vo")
        ]
        _check_names("events.model", "model with learned thresholds", [given["model"]], learners)
    return given


def _check_selectors(where: str, selectors: list[Mapping[str, Any]], known: Mapping[str, Collection[str]]) -> None:
    """A built-in table shows a dash for what a config lacks. In the user's own table, that is a misspelling."""
    for selector in selectors:
        for kind in known.keys() & selector.keys():
            names = selector[kind]
            _check_names(where, kind, [names] if isinstance(names, str) else names, known[kind])
        inner = [*selector.get("then", ()), *selector.get("difference", ()), selector.get("against")]
        _check_selectors(where, [one for one in inner if one], known)


def _without_root(data: Mapping[str, Any]) -> dict[str, Any]:
    """A corpus that was moved keeps its name, unless its folder's own name is all that tells it apart."""
    return {**data, "root": Path(data["root"]).name} if "root" in data else dict(data)


def _training_corpus(
    data: Mapping[str, Any], corpora: Mapping[str, Any], results: Path, shards: int, where: str
) -> CorpusEntry:
    own = {key: value for key, value in data.items() if key != "corpus"}
    if "corpus" not in data:
        if "format" not in own or "root" not in own:
            raise UserError(f"{where}: name a `corpus` of this config to draw on, or a `format` and a `root`.")
        return corpus_entry("", own, results, shards, where)
    _check_names(f"{where}.corpus", "corpus", [data["corpus"]], corpora)
    inherited = {key: value for key, value in corpora[data["corpus"]].items() if key not in _SELECTION}
    entry = corpus_entry(data["corpus"], inherited | own, results, shards, where)
    return replace(entry, label=f"{entry.label} (training)")


def _imports(
    entries: list[Mapping[str, Any]], models: Mapping[str, Model], corpora: Collection[str]
) -> dict[Run, Mapping[str, Any]]:
    imports: dict[Run, Mapping[str, Any]] = {}
    for entry in entries:
        run, model = Run(entry["corpus"], entry["model"], entry["modality"]), models.get(entry["model"])
        _check_spelling(run.corpus, [*corpora, *formats()])
        decoded = model and run.modality in model.variants and run.corpus in model.stated.get("corpora", corpora)
        if run in imports or decoded:
            raise UserError(
                f"imports: {run.model} has {run.modality} results on {run.corpus} already. Use another `model` name."
            )
        imports[run] = entry
    return imports


def _check_spelling(name: str, known: Collection[str]) -> None:
    """An import may bring a corpus of its own, but a name that is one slip from a known one is a mistake."""
    if name in known:
        return
    from rapidfuzz.distance import OSA

    for other in known:
        numbered = name[-1:].isdigit() and name.rstrip(string.digits) == other.rstrip(string.digits)
        if not numbered and OSA.distance(name.lower(), other.lower()) <= 1:
            raise UserError(
                f"imports: unknown corpus '{name}'. Did you mean '{other}'? Another corpus needs a less similar name."
            )


def _check_names(where: str, kind: str, names: Collection[str], known: Collection[str]) -> None:
    if stray := [name for name in names if name not in known]:
        raise UserError(f"{where}: {unknown(kind, stray[0], known)}")
