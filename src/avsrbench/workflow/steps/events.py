"""From a corpus's face tracks to its lip crops, and from those to event files."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from avsrbench.events import EVENTS_VERSION, LIPS_VERSION, Settings
from avsrbench.provenance import Draft, Recipe, source_hash
from avsrbench.recognizers import family_named
from avsrbench.records import Clip, Events
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.crops import ShardStep
from avsrbench.workflow.steps.files import Files, ModelFiles


class Lips(ShardStep):
    def recipe(self) -> Recipe:
        crops, lips = self.paths.shard(self.corpus, self.shard), self.paths.lips(self.corpus, self.shard)
        # The manifest stops the run if the corpus is unusable.
        return Recipe("lips", LIPS_VERSION, {"flow": "dis"}, [crops], [lips], after=[self.paths.manifest(self.corpus)])

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import LIPS_FORMAT, Shards
        from avsrbench.events.shards import LIP_ARRAYS, add_lips

        writer, root = self.writer(draft, LIP_ARRAYS), self.config.corpus(self.corpus).corpus.root
        with Shards([self.paths.shard(self.corpus, self.shard)]) as crops:
            add_lips(writer, crops, self.plan.in_shard(self.corpus, self.shard), root)
        writer.pack(draft.path, LIPS_FORMAT)
        draft.facts = {"clips": len(writer.entries), "resumed": writer.resumed}


class EventWeights(Files):
    @property
    def output(self) -> Path:
        return self.paths.event_weights()

    def sources(self) -> dict[str, str]:
        return {"rife": self.config.events["rife"]}

    def recipe(self) -> Recipe:
        return self._recipe("event_weights", "events", self.sources())


class EventShard(ShardStep):
    """For other programs. The project's own models read lips and flow, since they learn where to put the threshold."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sensor, self._given = self.config.corpus(self.corpus).sensor, self.config.events
        self._source = (self.paths.shard if self._sensor else self.paths.lips)(self.corpus, self.shard)

    def gpus(self) -> int:
        return int(self._files() is not None)

    def recipe(self) -> Recipe:
        inputs = [self._source, *([files.output] if (files := self._files()) else [])]
        return Recipe("events", EVENTS_VERSION, self._settings(), inputs, [self.paths.events(self.corpus, self.shard)])

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import EVENT_ARRAYS, Shards
        from avsrbench.events.shards import add_events, pack_events

        writer = self.writer(draft, EVENT_ARRAYS)
        with Shards([self._source]) as shard:
            add_events(writer, shard, self._events_of())
        pack_events(writer, draft.path, self._settings())
        count = sum(entry.events for entry in writer.entries)
        draft.facts = {"clips": len(writer.entries), "events": count, "resumed": writer.resumed}

    def _files(self) -> Files | None:
        if self._sensor:
            return None
        if "model" in self._given:
            return ModelFiles(self.plan, self._given["model"], "vo")
        return EventWeights(self.plan) if "rife" in self._given else None

    def _simulation(self, rife: Path | None) -> Settings:
        return Settings(**{key: self._given[key] for key in ("rule", "threshold") if key in self._given}, rife=rife)

    def _settings(self) -> dict[str, Any]:
        if self._sensor:
            return {"origin": "sensor"}
        files = self._files()
        rife = files.sources().get("rife") if files else None
        facts = self._simulation(Path(rife) if rife else None).facts()
        if "model" not in self._given:
            return facts
        version = family_named(self.config.models[self._given["model"]].family).version
        return facts | {"threshold": "learned", "model": self._given["model"], "model_version": version}

    def _events_of(self) -> Callable[[Clip], Events]:
        if self._sensor:
            return attrgetter("events")
        paths = files.checked_paths() if (files := self._files()) else {}
        if "model" in self._given:
            learned = family_named(self.config.models[self._given["model"]].family).learned_events
            return pkgutil.resolve_name(learned or "")(**paths)
        from avsrbench.events.simulation import simulate
        from avsrbench.networks.devices import choose_device

        settings, device = self._simulation(paths.get("rife")), choose_device(None if paths else "cpu")
        return lambda clip: simulate(clip.lips, settings, clip.flow, device)


@dataclass
class EventPreview(Step):
    corpus: str

    def recipe(self) -> Recipe:
        code, inputs = source_hash("previews", "events/pictures.py"), [*self._events(), *self._lips()]
        manifest, output = self.paths.manifest(self.corpus), self.paths.event_preview(self.corpus)
        return Recipe("event_preview", code, {}, inputs, [output], after=[manifest])

    def run(self, draft: Draft) -> None:
        from avsrbench.previews.events import draw_preview

        draw_preview(self._events(), self._lips(), draft.path)

    def _events(self) -> list[Path]:
        return [self.paths.events(self.corpus, shard) for shard in self.plan.shard_names(self.corpus)]

    def _lips(self) -> list[Path]:
        shards = [] if self.config.corpus(self.corpus).sensor else self.plan.shard_names(self.corpus)
        return [self.paths.lips(self.corpus, shard) for shard in shards]
