"""What a config can put into tables: its models, corpora and conditions, and the files that they lead to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, get_args, get_type_hints

from avsrbench.errors import UserError
from avsrbench.records import Degradation
from avsrbench.reporting.filters import passes

CLEAN = "clean"
_DEGRADATIONS = get_args(get_type_hints(Degradation)["kind"])


class Run(NamedTuple):
    corpus: str
    model: str
    modality: str
    condition: str = CLEAN


class NotAvailableError(Exception):
    """The reason why a cell is a dash."""


def is_seeded_degradation(condition: Mapping[str, Any]) -> bool:
    return condition.get("video") in _DEGRADATIONS


@dataclass(frozen=True)
class Catalog:
    # label; traits (family, reads_events and settings); where stated, tables, by_name and training_hours
    models: Mapping[str, Mapping[str, Any]]
    # label, format, speech, origin; and the files of its manifest and its speaker detection, if it has them
    corpora: Mapping[str, Mapping[str, Any]]
    conditions: Mapping[str, Mapping[str, Any]]  # as in the config, with a label
    scores: Mapping[Run, Mapping[str, str]]  # file and origin; for a decoded run, its input and the file of its timing
    unavailable: Mapping[Run, str] = field(default_factory=dict)  # why a run that was asked for cannot be made

    def for_table(self, name: str, every_model: bool = False) -> "Catalog":
        def is_shown(model: Mapping[str, Any]) -> bool:
            unlisted = (every_model or "tables" not in model) and not model.get("by_name")
            return unlisted or name in model.get("tables", ())

        return replace(self, models={key: model for key, model in self.models.items() if is_shown(model)})

    def models_having(self, wanted: Mapping[str, Any]) -> list[str]:
        return [
            name
            for name, model in self.models.items()
            if all(passes(model.get("traits", {}).get(trait), value) for trait, value in wanted.items())
        ]

    def candidates(self, selector: Mapping[str, Any]) -> list[str]:
        """The models that fit its `having`: first those most like the one named so far, and else as in the config."""
        corpora = self._corpora(selector)
        runs = {run.model for run in self.scores if not corpora or run.corpus in corpora}
        if not (fitting := [name for name in self.models_having(selector["having"]) if name in runs]):
            wanted = selector["having"]
            kind = " ".join(wanted[key] for key in ("family", "decoder") if isinstance(wanted.get(key), str))
            settings = " with these settings" * bool(wanted.keys() - {"family", "decoder"})
            raise NotAvailableError(f"no {kind or 'such'} model{settings} is run on this corpus")
        own = selector.get("model", "")
        traits = self.models.get(own, {}).get("traits", {})

        def likeness(name: str) -> tuple[bool, int]:
            return name == own, sum(item in traits.items() for item in self.models[name].get("traits", {}).items())

        return sorted(fitting, key=likeness, reverse=True)

    def sources(self, selector: Mapping[str, Any], about: str) -> list[dict[str, str]]:
        """The files behind one cell. A selector that names no corpus pools all that it can."""
        if about == "detection" or (about == "corpus" and "model" not in selector):
            kind = "detection" if about == "detection" else "manifest"
            pooled = [name for name, corpus in self.corpora.items() if kind in corpus] or self.corpora
            return [self._of_corpus(corpus, kind) for corpus in self._corpora(selector) or pooled]
        model, named = self._model(selector), self._corpora(selector)  # an absent corpus is the first reason to give
        offered = sorted({run.modality for run in self.scores if run.model == model})
        if "modality" not in selector and len(offered) != 1:
            raise UserError(f"A table's cell names no modality, and {model} has several. Add `modality` to it.")
        modality = selector.get("modality") or offered[0]
        if modality not in offered:
            raise NotAvailableError("the model is not run in this modality")
        wanted = selector.get("condition", CLEAN)
        runs = [Run(corpus, model, modality, wanted) for corpus in self.corpora]
        if named:
            runs = [runs[0]._replace(corpus=corpus) for corpus in named]
        else:
            under = selector.get("corpora_under", wanted)
            runs = [run._replace(condition=under) for run in runs]
            runs = [run._replace(condition=wanted) for run in runs if run in self.scores] or runs[:1]
        if about in ("decoding", "timing"):
            runs = [run for run in runs if run not in self.scores or not self.scores[run].get("imported")]
            if not runs:
                raise NotAvailableError("the model was run elsewhere")
        if missing := [run for run in runs if run not in self.scores]:
            if reason := self.unavailable.get(missing[0]):
                raise NotAvailableError(reason)
            on_corpus = missing[0]._replace(condition=CLEAN) in self.scores
            raise NotAvailableError(f"the model is not run {'under this condition' if on_corpus else 'on this corpus'}")
        return [self._of_run(run, about) for run in runs]

    def stated(self, measure: str, selector: Mapping[str, Any]) -> dict[str, Any]:
        """A value that the config or a declaration states, and no job measures."""
        value: Any
        if measure == "speech":
            value = ", ".join(self.corpora[corpus]["speech"] for corpus in self._corpora(selector))
        elif measure == "training_hours":
            value = self.models[self._model(selector)].get(measure)
        else:
            value = selector.get(measure, "" if measure == "note" else None)
        if value is None:
            raise NotAvailableError(f"no {'figure is' if measure == 'quoted' else 'training hours are'} stated")
        return {"value": value, "origin": "quoted"}

    def _model(self, selector: Mapping[str, Any]) -> str:
        if "model" not in selector and len(self.models) != 1:
            raise UserError("A table's cell names no model. Add `model`, or `each: model` to its rows or columns.")
        model = selector.get("model") or next(iter(self.models))
        if model not in self.models:
            raise NotAvailableError(f"the config has no model named {model}")
        return model

    def _corpora(self, selector: Mapping[str, Any]) -> list[str]:
        names = selector.get("corpus", [])
        return [self._corpus(name) for name in ([names] if isinstance(names, str) else names)]

    def _corpus(self, name: str) -> str:
        """By its name, or else the only one of that format."""
        matches = (
            [name] if name in self.corpora else [key for key, one in self.corpora.items() if one["format"] == name]
        )
        if len(matches) != 1:
            raise NotAvailableError(f"the config has no corpus named {name}")
        return matches[0]

    def _of_run(self, run: Run, about: str) -> dict[str, str]:
        source = dict(self.scores[run]) | run._asdict()
        timing = source.pop("timing", None)
        if about == "timing" and timing is None:
            raise NotAvailableError("only clean clips are timed")
        return source | {"file": timing} if about == "timing" else source

    def _of_corpus(self, name: str, kind: str) -> dict[str, str]:
        corpus = self.corpora[name]
        if "origin" not in corpus:
            raise NotAvailableError("only hypotheses are imported, without the corpus")
        if kind not in corpus:
            raise NotAvailableError(f"the corpus has no {'transcripts' if kind == 'manifest' else 'speaker labels'}")
        return {"file": corpus[kind], "origin": corpus["origin"], "corpus": name}
