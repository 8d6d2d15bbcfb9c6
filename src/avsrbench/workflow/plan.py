"""What a config asks for: its listings, runs and table layouts. Each is worked out when first needed."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from avsrbench.config import Config
from avsrbench.config.conditions import degradation_of, degraded_name
from avsrbench.corpora import formats
from avsrbench.crops.sharding import split
from avsrbench.errors import UserError, unknown
from avsrbench.provenance import digest
from avsrbench.recognizers import family_named
from avsrbench.records import Modality, Utterance, stable_hash
from avsrbench.reporting.catalog import CLEAN, Catalog, Run
from avsrbench.reporting.layout import Layout, is_fillable, lay_out
from avsrbench.workflow.catalog import catalog_of, effect_of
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
            if entry.degradation and entry.degraded_from:
                kind = entry.degradation
                return [
                    replace(item, degradation=replace(kind, seed=stable_hash(kind.seed, item.id)))
                    for item in self.utterances(entry.degraded_from)
                ]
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

    def shard_for(self, model: str, corpus: str, shard: str) -> Path:
        """The file from which a model gets its clips."""
        lips = family_named(self.config.models[model].family).reads_events and not self.config.corpus(corpus).sensor
        return (self.paths.lips if lips else self.paths.shard)(corpus, shard)

    def shards_for(self, model: str, corpus: str) -> list[Path]:
        return [self.shard_for(model, corpus, shard) for shard in self.shard_names(corpus)]

    def checkpoint(self, model: str, modality: Modality) -> Path:
        """Of a model that is trained here."""
        return self.paths.trained(self.config.models[model].trained_as[modality], modality)[0]

    def transcribed(self) -> list[str]:
        return [name for name, entry in self.config.corpora.items() if entry.transcribed]

    def corpora_of(self, model: str) -> list[str]:
        """Those that it decodes."""
        runs = (run for run in self.catalog.scores if run.model == model and run not in self.config.imports)
        return list(dict.fromkeys(run.corpus for run in runs))

    def in_shard(self, corpus: str, shard: str) -> list[Utterance]:
        entry = self.config.corpus(corpus)
        shards = self.once(("shards", corpus), lambda: split(self.utterances(corpus), entry.corpus.root, entry.shards))
        return shards[self.shard_names(corpus).index(shard)]

    def spells_digits(self, corpus: str) -> bool:
        """By the corpus's format; or by its name, for GRID that is imported or cropped elsewhere."""
        entry = self.config.every_corpus.get(corpus)
        names = (corpus, entry.corpus.format if entry else corpus)
        return any(formats()[name].spell_digits for name in names if name in formats())

    def effect(self, run: Run) -> dict[str, Any]:
        return effect_of(self.config, run)

    def corpus_under(self, run: Run) -> str:
        """The name of the run's manifest: a condition may degrade the corpus's video, or list a part of it."""
        if "ids" in self.config.conditions.get(run.condition, {}):
            return self.paths.clip_list(run.corpus, run.condition).stem
        return degraded_name(run.corpus, kind) if (kind := degradation_of(self.effect(run))) else run.corpus

    def decoded_as(self, run: Run) -> Run:
        """The run that holds its hypotheses."""
        return run if self.effect(run) else run._replace(condition=CLEAN)

    def layout(self, kind: str, name: str) -> Layout:
        """`kind` is table or figure."""
        declared = self._declared(kind)
        if name not in declared:
            raise UserError(unknown(kind, name, declared))
        return self.once((kind, name), lambda: lay_out(name, declared[name], self.catalog))

    def fillable(self, kind: str) -> list[str]:
        return [name for name in self._declared(kind) if is_fillable(self.layout(kind, name))]

    @cached_property
    def catalog(self) -> Catalog:
        return catalog_of(self.config, self.paths)

    def _listing(self, corpus: str) -> Path:
        return self.paths.listing(digest(self.config.corpus(corpus).corpus)[:16])

    def _declared(self, kind: str) -> Mapping[str, Any]:
        return self.config.tables if kind == "table" else self.config.figures
