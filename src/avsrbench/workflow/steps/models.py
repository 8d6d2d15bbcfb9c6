"""Training a model or fetching its files, and decoding with it."""

import json
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from avsrbench import training
from avsrbench.config.conditions import draws_on_corpus, noise_files
from avsrbench.downloads import is_remote
from avsrbench.errors import UserError
from avsrbench.manifests import read_manifest
from avsrbench.provenance import Draft, Recipe, digest, files_in, sha256, source_hash, stamp
from avsrbench.recognizers import family_named, load_recognizer, obtain_files
from avsrbench.records import FRAME_RATE, Modality
from avsrbench.reporting.catalog import Run
from avsrbench.scoring.text import normalise
from avsrbench.textfiles import check_format, read_text, write_json
from avsrbench.workflow.overlap import clip_keys, refuse_seen, refuse_shared_files
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.corpora import text_stamp

FILES_FORMAT = {"format": "avsrbench model files", "version": 1}


@dataclass
class Train(Step):
    uses_gpu = True

    model: str
    modality: Modality

    def recipe(self) -> Recipe:
        model = self.config.models[self.model]
        assert model.training and model.training_corpus
        for corpus in model.stated.get("corpora", self.config.corpora):
            refuse_shared_files(self.plan, self.model, corpus)
        return Recipe(
            "train",
            training.TRAINING_VERSION,
            {"family": model.family, "modality": self.modality, **model.training[self.modality]},
            self.plan.shard_files(model.training_corpus),
            self.paths.trained(self.model, self.modality),
            raw_stamp=text_stamp(self.plan, model.training_corpus),
            after=[self.paths.manifest(model.training_corpus)],
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import Shards

        model = self.config.models[self.model]
        assert model.training and model.training_corpus
        corpus, spell_digits = model.training_corpus, self.plan.spells_digits(model.training_corpus)
        with Shards(self.plan.shard_files(corpus)) as shards:
            examples = [
                training.Example(
                    item.id,
                    normalise(item.text, spell_digits),
                    max(1, round(entry.seconds(self.modality) * FRAME_RATE)),
                    clip_keys(self.plan, corpus, entry),
                    partial(shards.clip, item.id, self.modality),
                )
                for item in self.plan.utterances(corpus)
                if (entry := shards.entries.get(item.id)) and entry.has(self.modality)
                if self.modality == "ao" or entry.quality["method"] != "no face"
            ]
            texts = digest([(example.id, example.text) for example in examples])
            checkpoint, curve_csv, curve_png = draft.paths
            draft.facts = {"transcripts": texts} | training.train(
                model.family,
                self.modality,
                examples,
                model.training[self.modality],
                checkpoint=checkpoint,
                curve_csv=curve_csv,
                curve_png=curve_png,
                state=self._state_folder(digest(draft.fingerprint, texts)[:16]) / "state.pt",
            )

    def _state_folder(self, fingerprint: str) -> Path:
        """It outlives the job: crops that are made again from the same video then cost no second training."""
        progress = self.paths.progress(self.paths.trained(self.model, self.modality)[0])
        if progress.exists() and not (progress / fingerprint).exists():
            shutil.rmtree(progress)
        (progress / fingerprint).mkdir(parents=True, exist_ok=True)
        return progress / fingerprint


@dataclass
class ModelFiles(Step):
    """Fetches and hashes a model's files once, so that decoding needs no network."""

    downloads = True

    model: str
    modality: Modality

    def recipe(self) -> Recipe:
        model = self.config.models[self.model]
        sources = model.variants[self.modality].sources
        local = {name: Path(source).expanduser() for name, source in sources.items() if not is_remote(source)}
        for name, path in local.items():
            if not path.exists():
                advice = model.stated.get("obtain", "")
                raise UserError(f"models.{self.model}: the {name} {path} does not exist. {advice}".strip())
        return Recipe(
            "model_files",
            1,
            {"family": model.family, **sources},
            self.paths.trained(self.model, self.modality)[:1] if model.training else [],
            [self.paths.model_files(self.model, self.modality)],
            raw_stamp={name: stamp(path) for name, path in local.items()},
        )

    def run(self, draft: Draft) -> None:
        family = family_named(self.config.models[self.model].family)
        paths = obtain_files(family, model_sources(self.plan, self.model, self.modality))
        files = {name: {"path": str(path), "sha256": sha256(path)} for name, path in paths.items()}
        trained = str(self.paths.trained(self.model, self.modality)[0])  # an input, and recorded as one
        draft.sources = {file["path"]: file["sha256"] for file in files.values() if file["path"] != trained}
        write_json(draft.path, {**FILES_FORMAT, "files": files})

    def lost_files(self) -> list[Path]:
        paths = (Path(file["path"]) for file in self.files().values())
        return [path for path in paths if not path.expanduser().exists()]

    def files(self) -> dict[str, dict[str, str]]:
        path = self.paths.model_files(self.model, self.modality)
        stored = json.loads(read_text(path))
        check_format(path, stored, FILES_FORMAT)
        # Where the config says that they are today, in case the project has been moved.
        sources = model_sources(self.plan, self.model, self.modality)
        local = {name: {"path": source} for name, source in sources.items() if not is_remote(source)}
        return {name: file | local.get(name, {}) for name, file in stored["files"].items()}

    def refuse_if_replaced(self) -> None:
        """A job may have waited for days, and its hypotheses are filed under the hashes taken before that."""
        hashed = self.paths.model_files(self.model, self.modality).stat().st_mtime_ns
        for file in self.files().values():
            path = Path(file["path"]).expanduser()
            changed = any(part.stat().st_ctime_ns > hashed for part in (files_in(path) if path.is_dir() else [path]))
            if changed and sha256(path) != file["sha256"]:
                raise UserError(f"{path} was replaced after this run began. Run again to decode with the new file.")


@dataclass
class Decode(Step):
    uses_gpu = True

    corpus: str
    model: str
    modality: Modality
    condition: str
    shard: str

    def recipe(self) -> Recipe:
        model, effect = self.config.models[self.model], self._effect()
        version, manifest = family_named(model.family).version, self.paths.manifest(self.corpus)
        settings = {"family": model.family, "modality": self.modality, **model.variants[self.modality].settings}
        return Recipe(
            "decode",
            version,
            settings
            | ({"condition": effect, "condition_code": source_hash("decoding/conditions.py")} if effect else {}),
            [self.paths.model_files(self.model, self.modality), *self._shards(), *[manifest] * draws_on_corpus(effect)],
            [self._output()],
            raw_stamp=[stamp(path) for path in noise_files(self._effect())],
            after=[manifest] * (not draws_on_corpus(effect)),  # it stops the run if the corpus is unusable
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import Shards
        from avsrbench.decoding.conditions import Disturbance
        from avsrbench.decoding.decoder import Decoder
        from avsrbench.decoding.hypotheses import write_hypotheses
        from avsrbench.journal import Journal

        model_files = ModelFiles(self.plan, self.model, self.modality)
        model_files.refuse_if_replaced()
        model, files = self.config.models[self.model], model_files.files()
        settings = model.variants[self.modality].settings
        paths = {name: file["path"] for name, file in files.items()}
        hashes = {name: file["sha256"] for name, file in files.items()}
        identity = digest(model.family, family_named(model.family).version, self.modality, settings, hashes)
        decoder = Decoder(
            partial(load_recognizer, model.family, self.modality, **paths, **settings),
            Journal(self.paths.progress(self._output()), identity),
        )
        with Shards([self.paths.shard(self.corpus, self.shard)]) as own:
            entries = sorted(own.readable(), key=lambda entry: (-entry.seconds(self.modality), entry.id))
        if "checkpoint" in paths:
            seen = training.trained_on(Path(paths["checkpoint"]))
            refuse_seen(
                self.model, self.corpus, [e.id for e in entries if seen & {*clip_keys(self.plan, self.corpus, e)}]
            )
        manifest = read_manifest(self.paths.manifest(self.corpus)) if draws_on_corpus(self._effect()) else []
        with Shards(self._shards()) as shards:
            clips = Disturbance(
                self._effect(), shards, {row["id"]: row["text"] for row in manifest}, noise_files(self._effect())
            )
            ids = [entry.id for entry in entries if entry.has(self.modality)]
            runs, found = decoder(ids, partial(clips.clip, modality=self.modality))
        rows = [{"id": id, **found.get(id, {"excluded": "it has no sound"})} for id in sorted(e.id for e in entries)]
        write_hypotheses(draft.path, runs, rows)
        draft.sources = {str(path): sha256(path) for path in noise_files(self._effect())}
        draft.facts = {"clips": len(ids), "decoded": decoder.decoded}

    def _output(self) -> Path:
        return self.paths.hypotheses(self.corpus, self.model, self.modality, self.condition, self.shard)

    def _effect(self) -> dict[str, Any]:
        return self.plan.effect(Run(self.corpus, self.model, self.modality, self.condition))

    def _shards(self) -> list[Path]:
        if draws_on_corpus(self._effect()):
            return self.plan.shard_files(self.corpus)
        return [self.paths.shard(self.corpus, self.shard)]


def model_sources(plan: Plan, name: str, modality: Modality) -> dict[str, str]:
    """The sources of a model's files, with a trained model's checkpoint in the results folder."""
    model = plan.config.models[name]
    trained = {"checkpoint": str(plan.paths.trained(name, modality)[0])} if model.training else {}
    return {**model.variants[modality].sources, **trained}
