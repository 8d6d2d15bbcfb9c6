"""Training a model, and decoding with it."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avsrbench import training
from avsrbench.config.conditions import draws_on_corpus, noise_files
from avsrbench.errors import some_of
from avsrbench.events import LIPS_VERSION
from avsrbench.manifests import read_manifest
from avsrbench.provenance import Draft, Recipe, atomic, digest, sha256, source_hash, stamp
from avsrbench.recognizers import Recognizer, family_named, load_recognizer
from avsrbench.records import FRAME_RATE, Modality, Utterance
from avsrbench.reporting.catalog import Run
from avsrbench.scoring.text import normalise
from avsrbench.workflow.overlap import clip_keys, refuse_seen, refuse_shared_files
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.corpora import text_stamp
from avsrbench.workflow.steps.files import ModelFiles, TrainingFiles

if TYPE_CHECKING:
    from avsrbench.crops.shards import Entry

log = logging.getLogger(__name__)


@dataclass
class Train(Step):
    uses_gpu = True

    model: str
    modality: Modality

    def __post_init__(self) -> None:
        super().__post_init__()
        model = self.config.models[self.model]
        assert model.training and model.training_corpus
        self._family, self._corpus, self._settings = model.family, model.training_corpus, model.training[self.modality]
        self._files = TrainingFiles(self.plan, self.model, self.modality)

    def gpus(self) -> int:
        return self._settings["gpus"]

    def recipe(self) -> Recipe:
        for name, model in self.config.models.items():
            for corpus in self.plan.corpora_of(name) if model.trained_as.get(self.modality) == self.model else ():
                refuse_shared_files(self.plan, name, self.modality, corpus)
        sources = self._files.sources()  # they count by their content, through the input that lists them
        settings = {key: value for key, value in self._settings.items() if key not in sources}
        return Recipe(
            "train",
            training.training_version(self._family),
            {"family": self._family, "modality": self.modality, **training.deciding_settings(settings)},
            [*self.plan.shards_for(self.model, self._corpus), *[self._files.output] * bool(sources)],
            self.paths.trained(self.model, self.modality),
            raw_stamp=text_stamp(self.plan, self._corpus),
            after=[self.paths.manifest(self._corpus)],
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import Shards

        files, hashes = (self._files.checked_paths(), self._files.hashes()) if self._files.sources() else ({}, {})
        spell_digits, paths = self.plan.spells_digits(self._corpus), self.plan.shards_for(self.model, self._corpus)
        with Shards(paths) as shards:
            utterances = self.plan.utterances(self._corpus)
            reasons = {item.id: self._why_not(item, shards.entries.get(item.id)) for item in utterances}
            if left_out := Counter(filter(None, reasons.values())):
                counted = [f"{reason} ({count:,})" for reason, count in left_out.most_common()]
                log.warning("Clips left out of the training: %s.", some_of(counted, separator="; "))
            examples = [
                training.Example(
                    item.id,
                    normalise(item.text, spell_digits),
                    max(1, round(shards.entries[item.id].seconds(self.modality) * FRAME_RATE)),
                    clip_keys(self.plan, self._corpus, shards.entries[item.id]),
                    partial(shards.clip, item.id, self.modality),
                    item.speaker,
                )
                for item in utterances
                if not reasons[item.id]
            ]
            texts = digest([(example.id, example.text, example.speaker) for example in examples])
            clips = [draft.inputs[self.paths.name(path)] for path in paths]
            identity = digest(training.training_version(self._family), self.recipe().settings, clips, hashes, texts)
            checkpoint, curve_csv, curve_png = draft.paths
            draft.facts = {"transcripts": texts, "left_out": dict(left_out)} | training.train(
                self._family,
                self.modality,
                examples,
                self._settings,
                files=files,
                checkpoint=checkpoint,
                curve_csv=curve_csv,
                curve_png=curve_png,
                state=self._state(identity[:16]),
            )

    def _why_not(self, item: Utterance, entry: "Entry | None") -> str | None:
        if entry is None:
            return item.excluded
        if entry.unreadable:
            return "it cannot be read"
        if not entry.has(self.modality):
            return "it has no sound"
        return "it shows no face" if self.modality != "ao" and entry.quality["method"] == "no face" else None

    def _state(self, identity: str) -> Path:
        """It outlives the job, and is taken over from under any model's name.

        So neither crops that are made again from the same video, nor a renamed model, cost a second training.
        """
        progress = self.paths.progress(self.paths.trained(self.model, self.modality)[0])
        state = progress / identity / "state.pt"
        saved = progress.parent.parent.glob(f"*/{state.relative_to(progress.parent)}")
        if (latest := max(saved, key=lambda path: (path.stat().st_mtime_ns, path == state), default=state)) != state:
            with atomic(state) as copy:
                shutil.copy2(latest, copy)
        state.parent.mkdir(parents=True, exist_ok=True)
        for outdated in set(progress.iterdir()) - {state.parent}:
            shutil.rmtree(outdated)
        return state


@dataclass
class Decode(Step):
    uses_gpu = True

    corpus: str
    model: str
    modality: Modality
    condition: str
    shard: str

    def __post_init__(self) -> None:
        super().__post_init__()
        run = Run(self.corpus, self.model, self.modality, self.condition)
        self._effect, self._output = self.plan.effect(run), self.paths.hypotheses(*run, self.shard)
        self._seen = self.plan.corpus_under(run)  # with degraded video, a corpus that was cropped for the condition
        self._own = self.plan.shard_for(self.model, self._seen, self.shard)
        self._borrows = draws_on_corpus(self._effect)
        self._shards = self.plan.shards_for(self.model, self._seen) if self._borrows else [self._own]

    def recipe(self) -> Recipe:
        manifest = self.paths.manifest(self._seen)
        condition = {"condition": self._effect, "condition_code": source_hash("decoding/conditions.py")}
        return Recipe(
            "decode",
            family_named(self.config.models[self.model].family).version,
            model_settings(self.plan, self.model, self.modality) | (condition if self._effect else {}),
            [self.paths.model_files(self.model, self.modality), *self._shards, *[manifest] * self._borrows],
            [self._output],
            raw_stamp=[stamp(path) for path in noise_files(self._effect)],
            after=[manifest] * (not self._borrows),  # it stops the run if the corpus is unusable
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import Shards
        from avsrbench.decoding.conditions import Disturbance
        from avsrbench.decoding.decoder import Decoder
        from avsrbench.decoding.hypotheses import write_hypotheses
        from avsrbench.journal import Journal

        files = ModelFiles(self.plan, self.model, self.modality)
        journal = Journal(self.paths.progress(self._output), self._identity(files))
        decoder = Decoder(model_loader(files), journal)
        with Shards([self._own]) as own:
            entries = sorted(own.readable(), key=lambda entry: (-entry.seconds(self.modality), entry.id))
        if checkpoint := files.local_paths().get("checkpoint"):
            seen = training.trained_on(checkpoint)
            refuse_seen(
                self.model, self.corpus, [e.id for e in entries if seen & {*clip_keys(self.plan, self.corpus, e)}]
            )
        manifest = read_manifest(self.paths.manifest(self._seen)) if self._borrows else []
        with Shards(self._shards) as shards:
            texts = {row["id"]: row["text"] for row in manifest}
            clips = Disturbance(self._effect, shards, texts, noise_files(self._effect))
            ids = [entry.id for entry in entries if entry.has(self.modality)]
            runs, found = decoder(ids, partial(clips.clip, modality=self.modality))
        rows = [{"id": id, **found.get(id, {"excluded": "it has no sound"})} for id in sorted(e.id for e in entries)]
        write_hypotheses(draft.path, runs, rows)
        draft.sources = {str(path): sha256(path) for path in noise_files(self._effect)}
        draft.facts = {"clips": len(ids), "decoded": decoder.decoded}

    def _identity(self, files: ModelFiles) -> str:
        """All that decides a hypothesis, apart from its clip's content. That leaves the stored flow out."""
        family = family_named(self.config.models[self.model].family)
        settings = model_settings(self.plan, self.model, self.modality)
        return digest(family.version, settings, files.hashes(), family.reads_events and LIPS_VERSION)


def model_settings(plan: Plan, name: str, modality: Modality) -> dict[str, Any]:
    model = plan.config.models[name]
    return {"family": model.family, "modality": modality, **model.variants[modality].settings}


def model_loader(files: ModelFiles) -> Callable[[], Recognizer]:
    options: dict[str, Any] = files.checked_paths() | model_settings(files.plan, files.model, files.modality)
    return partial(load_recognizer, **options)
