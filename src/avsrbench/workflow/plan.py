"""What a config asks for: its listings, runs and table layouts. Each is worked out when first needed."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from avsrbench.config import Config
from avsrbench.config.conditions import effect_on
from avsrbench.config.corpora import title_of
from avsrbench.corpora import format_named, formats
from avsrbench.crops.sharding import split
from avsrbench.errors import UserError, unknown
from avsrbench.provenance import digest
from avsrbench.records import Utterance
from avsrbench.reporting.catalog import CLEAN, Catalog, Run
from avsrbench.reporting.layout import Layout, files_of, lay_out
from avsrbench.workflow.listings import read_listing, write_listing
from avsrbench.workflow.paths import Paths

Value = TypeVar("Value")


class Plan:
    def __init__(self, config: Config, under_way: bool = False) -> None:
        """The jobs of a run that is `under_way` take the listings that it saved when it began."""
        self.config, self._under_way = config, under_way
        self.paths = Paths(config.results)
        self._known: dict[tuple[str, ...], Any] = {}

    def once(self, key: tuple[str, ...], work: Callable[[], Value]) -> Value:
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]

    def utterances(self, corpus: str) -> list[Utterance]:
        entry = self.config.corpus(corpus)

        def listed() -> list[Utterance]:
            saved = self._under_way and not entry.supplied and self._listing(corpus).exists()
            return read_listing(self._listing(corpus)) if saved else entry.corpus.utterances()

        return self.once(("utterances", corpus), listed)

    def save_listings(self) -> None:
        """Of the corpora that planning has listed."""
        for corpus in (*self.config.corpora, *self.config.training_corpora):
            if ("utterances", corpus) in self._known:
                write_listing(self._listing(corpus), self.utterances(corpus))

    def shard_names(self, corpus: str) -> list[str]:
        count = self.config.corpus(corpus).shards
        return [f"{number:03}-of-{count:03}" for number in range(1, count + 1)]

    def shard_files(self, corpus: str) -> list[Path]:
        return [self.paths.shard(corpus, shard) for shard in self.shard_names(corpus)]

    def in_shard(self, corpus: str, shard: str) -> list[Utterance]:
        entry = self.config.corpus(corpus)
        shards = self.once(("shards", corpus), lambda: split(self.utterances(corpus), entry.corpus.root, entry.shards))
        return shards[self.shard_names(corpus).index(shard)]

    def spells_digits(self, corpus: str) -> bool:
        """By the corpus's format; or by its name, for GRID that is imported or cropped elsewhere."""
        entry = {**self.config.corpora, **self.config.training_corpora}.get(corpus)
        names = (corpus, entry.corpus.format if entry else corpus)
        return any(formats()[name].spell_digits for name in names if name in formats())

    def effect(self, run: Run) -> dict[str, Any]:
        return {} if run.condition == CLEAN else effect_on(self.config.conditions[run.condition], run.modality)

    def layout(self, kind: str, name: str) -> Layout:
        """`kind` is table or figure."""
        declared = self._declared(kind)
        if name not in declared:
            raise UserError(unknown(kind, name, declared))
        return self.once((kind, name), lambda: lay_out(name, declared[name], self.catalog))

    def fillable(self, kind: str) -> list[str]:
        return [name for name in self._declared(kind) if files_of(self.layout(kind, name))]

    @cached_property
    def catalog(self) -> Catalog:
        config = self.config
        models = {name: dict(model.stated) for name, model in config.models.items()}
        corpora = {
            name: {
                "label": entry.label,
                "format": entry.corpus.format,
                "speech": format_named(name if name in formats() else entry.corpus.format).condition,
                "origin": "measured" if entry.generate is None else "synthetic",
                "manifest": self.paths.name(self.paths.manifest(name)),
            }
            for name, entry in config.corpora.items()
        }
        scores = {run: self._source(stored, corpora[run.corpus]["origin"]) for run, stored in self._decoded().items()}
        for run, entry in config.imports.items():
            model = models.setdefault(run.model, {"label": run.model})
            model["label"] = str(entry.get("label", model["label"]))
            corpus = corpora.setdefault(run.corpus, {"label": title_of(run.corpus), "format": run.corpus, "speech": ""})
            origin = "synthetic" if corpus.get("origin") == "synthetic" else "imported"
            scores[run] = self._source(run, origin) | {"imported": "yes"}
        return Catalog(models, corpora, config.conditions, scores)

    def _listing(self, corpus: str) -> Path:
        return self.paths.listing(digest(self.config.corpus(corpus).corpus)[:16])

    def _declared(self, kind: str) -> Mapping[str, Any]:
        return self.config.tables if kind == "table" else self.config.figures

    def _decoded(self) -> dict[Run, Run]:
        """Each run, with the one that holds its results: noise changes nothing for a lip reader."""
        config = self.config
        runs = [
            Run(corpus, name, modality, condition)
            for name, model in config.models.items()
            for corpus in model.stated.get("corpora", config.corpora)
            for modality in model.variants
            for condition in (CLEAN, *config.conditions)
            if corpus in config.conditions.get(condition, {}).get("corpora", [corpus])
            if name in config.conditions.get(condition, {}).get("models", [name])
        ]
        return {run: run if self.effect(run) else run._replace(condition=CLEAN) for run in runs}

    def _source(self, run: Run, origin: str) -> dict[str, str]:
        return {"file": self.paths.name(self.paths.scores(*run)), "origin": origin}
