"""What a config can put into tables: its models, corpora and conditions, and the files that they lead to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from avsrbench.errors import UserError

CLEAN = "clean"


class Run(NamedTuple):
    corpus: str
    model: str
    modality: str
    condition: str = CLEAN


class NotAvailableError(Exception):
    """The reason why a cell is a dash."""


@dataclass(frozen=True)
class Catalog:
    models: Mapping[str, Mapping[str, Any]]  # label, and where stated, tables and training_hours
    corpora: Mapping[str, Mapping[str, Any]]  # label, format, speech, origin, and the manifest's file if there is one
    conditions: Mapping[str, Mapping[str, Any]]  # as in the config, with a label
    scores: Mapping[Run, Mapping[str, str]]  # file and origin

    def for_table(self, name: str | None) -> "Catalog":
        shown = {key: model for key, model in self.models.items() if name in (None, *model.get("tables", [name]))}
        return replace(self, models=shown)

    def sources(self, selector: Mapping[str, Any], about: str) -> list[dict[str, str]]:
        """The files behind one cell. A selector that names no corpus pools all that it can."""
        if about == "corpus" and "model" not in selector:
            return [self._manifest(corpus) for corpus in self._corpora(selector) or self.corpora]
        model = self._model(selector)
        offered = sorted({run.modality for run in self.scores if run.model == model})
        if "modality" not in selector and len(offered) != 1:
            raise UserError(f"A table's cell names no modality, and {model} has several. Add `modality` to it.")
        modality = selector.get("modality") or offered[0]
        if modality not in offered:
            raise NotAvailableError("the model is not run in this modality")
        wanted = selector.get("condition", CLEAN)
        runs = [Run(corpus, model, modality, wanted) for corpus in self.corpora]
        if named := self._corpora(selector):
            runs = [runs[0]._replace(corpus=corpus) for corpus in named]
        else:
            under = selector.get("corpora_under", wanted)
            runs = [run._replace(condition=under) for run in runs]
            runs = [run._replace(condition=wanted) for run in runs if run in self.scores] or runs[:1]
        if about == "decoding":
            runs = [run for run in runs if run not in self.scores or not self.scores[run].get("imported")]
            if not runs:
                raise NotAvailableError("the model was run elsewhere")
        if missing := [run for run in runs if run not in self.scores]:
            on_corpus = missing[0]._replace(condition=CLEAN) in self.scores
            raise NotAvailableError(f"the model is not run {'under this condition' if on_corpus else 'on this corpus'}")
        return [{**self.scores[run], **run._asdict()} for run in runs]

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

    def _manifest(self, name: str) -> dict[str, str]:
        corpus = self.corpora[name]
        if "manifest" not in corpus:
            raise NotAvailableError("only hypotheses are imported, without the corpus")
        return {"file": corpus["manifest"], "origin": corpus["origin"], "corpus": name}
