"""Which model runs on which corpus under which condition, and why the others do not."""

from collections.abc import Iterator
from typing import Any

from avsrbench.config import Config
from avsrbench.config.conditions import degradation_of, effect_on
from avsrbench.config.corpora import CorpusEntry, title_of
from avsrbench.config.models import Model
from avsrbench.corpora import format_named, formats
from avsrbench.recognizers import family_named
from avsrbench.reporting.catalog import CLEAN, Catalog, Run
from avsrbench.training import deciding_settings
from avsrbench.workflow.paths import Paths


def catalog_of(config: Config, paths: Paths) -> Catalog:
    models = {name: {**model.stated, "traits": _traits(model)} for name, model in config.models.items()}
    corpora = {name: _corpus(name, entry, paths) for name, entry in config.corpora.items()}
    scores, unavailable = {}, {}
    for run, streams in _runs(config):
        corpus = corpora[run.corpus]
        if reason := _why_not(config, run, streams, corpus):
            unavailable[run] = reason
            continue
        # Noise changes nothing for a lip reader, so it has no results of its own.
        own = effect_of(config, run) or "ids" in config.conditions.get(run.condition, {})
        stored = run if own else run._replace(condition=CLEAN)
        scores[run] = {"file": paths.name(paths.scores(*stored)), "origin": corpus["origin"]}
        events = "sensor events" if corpus["sensor"] else "simulated events"
        if seen := [events if stream == "events" else stream for stream in streams if stream != "sound"]:
            scores[run]["input"] = " and ".join(seen)
        if run.condition == CLEAN:
            scores[run]["timing"] = paths.name(paths.timing(run.corpus, run.model, run.modality))
    for run, entry in config.imports.items():
        model = models.setdefault(run.model, {"label": run.model})
        model["label"] = str(entry.get("label", model["label"]))
        corpus = corpora.setdefault(run.corpus, {"label": title_of(run.corpus), "format": run.corpus, "speech": ""})
        origin = "synthetic" if corpus.get("origin") == "synthetic" else "imported"
        scores[run] = {"file": paths.name(paths.scores(*run)), "origin": origin, "imported": "yes"}
    return Catalog(models, corpora, config.conditions, scores, unavailable)


def effect_of(config: Config, run: Run) -> dict[str, Any]:
    """How its condition changes the clips."""
    return {} if run.condition == CLEAN else effect_on(config.conditions[run.condition], run.modality)


def _traits(model: Model) -> dict[str, Any]:
    """By which a table may choose its rows."""
    modality, variant = next(iter(model.variants.items()))
    reads_events = family_named(model.family).reads_events
    described = deciding_settings(model.described(modality)) if reads_events or model.training else {}
    plain = {key: value for key, value in described.items() if not isinstance(value, list | dict)}
    # By these a row is compared with a model that has its weights, or at least its training clips.
    origin = {
        "weights": model.trained_as.get(modality, variant.sources.get("checkpoint")),
        "data": model.training_corpus,
    }
    return {**plain, **origin, **variant.settings, "family": model.family, "reads_events": reads_events}


def _corpus(name: str, entry: CorpusEntry, paths: Paths) -> dict[str, Any]:
    return {
        "label": entry.label,
        "format": entry.corpus.format,
        "speech": format_named(name if name in formats() else entry.corpus.format).condition,
        "origin": "measured" if entry.generate is None else "synthetic",
        "sensor": entry.sensor,
        **({"manifest": paths.name(paths.manifest(name))} if entry.transcribed else {}),
        **({"detection": paths.name(paths.detection(name))} if entry.detection else {}),
    }


def _runs(config: Config) -> Iterator[tuple[Run, tuple[str, ...]]]:
    """Those that the config asks for, each with the streams that its model uses."""
    for name, model in config.models.items():
        streams = {modality: model.streams(modality) for modality in model.variants}
        for corpus in model.stated.get("corpora", config.corpora):
            for modality in model.variants:
                for condition, one in {CLEAN: {}, **config.conditions}.items():
                    if corpus in one.get("corpora", [corpus]) and name in one.get("models", [name]):
                        yield Run(corpus, name, modality, condition), streams[modality]


def _why_not(config: Config, run: Run, streams: tuple[str, ...], corpus: dict[str, Any]) -> str | None:
    if "manifest" not in corpus:
        return "the corpus has no transcripts"
    if corpus["sensor"] and (needed := [stream for stream in streams if stream != "events"]):
        return f"the corpus holds only a sensor's events, and the model needs {' and '.join(needed)}"
    if corpus["sensor"] and degradation_of(effect_of(config, run)):
        return "the corpus holds a sensor's events, and no video to degrade"
    return None
