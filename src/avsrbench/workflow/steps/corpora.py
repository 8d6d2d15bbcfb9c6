"""From a raw corpus to its crops and manifest."""

from dataclasses import dataclass, replace
from pathlib import Path

from avsrbench import demo
from avsrbench.crops import CROP_VERSION
from avsrbench.crops.sharding import media_stamp, relative
from avsrbench.downloads import cache_folder
from avsrbench.manifests import manifest_row, refuse_if_unusable, write_manifest
from avsrbench.provenance import Draft, Recipe, digest, source_hash, stamp
from avsrbench.textfiles import write_json
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps.base import Step


class Speech(Step):
    downloads = True

    def recipe(self) -> Recipe:
        return Recipe("speech", demo.DEMO_VERSION, {}, [], [self.paths.speech()])

    def run(self, draft: Draft) -> None:
        demo.synthesize_speech(draft.path)


@dataclass
class Generate(Step):
    corpus: str

    def recipe(self) -> Recipe:
        entry = self.config.corpora[self.corpus]
        settings = {"format": entry.corpus.format, **(entry.generate or {})}
        return Recipe("generate", demo.DEMO_VERSION, settings, [self.paths.speech()], [entry.corpus.root])

    def run(self, draft: Draft) -> None:
        entry = self.config.corpora[self.corpus]
        demo.generate(entry.corpus.format, draft.path, self.paths.speech(), **(entry.generate or {}))


@dataclass
class DownloadCorpus(Step):
    """Its output is a receipt and not the root, which is the user's and which Snakemake must never delete."""

    downloads = True

    corpus: str

    def recipe(self) -> Recipe:
        settings = {"format": self.config.corpus(self.corpus).corpus.format}
        return Recipe("download_corpus", 1, settings, [], [self.paths.downloaded(self.corpus)])

    def run(self, draft: Draft) -> None:
        from avsrbench.corpora.zenodo import download_corpus

        corpus = self.config.corpus(self.corpus).corpus
        download_corpus(corpus.format, corpus.root)
        write_json(draft.path, {"format": corpus.format})


class FaceModels(Step):
    downloads = True

    def recipe(self) -> Recipe:
        return Recipe("face_models", 1, {}, [], [self.paths.face_models()])

    def run(self, draft: Draft) -> None:
        from avsrbench.faces.models import SHA256, model_file

        write_json(draft.path, {model_file(name).name: checksum for name, checksum in SHA256.items()})

    def lost_files(self) -> list[Path]:
        from avsrbench.faces.models import SHA256

        return [path for name in SHA256 if not (path := cache_folder() / "mediapipe" / name).exists()]


@dataclass
class Crop(Step):
    corpus: str
    shard: str

    def recipe(self) -> Recipe:
        entry = self.config.corpus(self.corpus)
        method = "as given" if entry.corpus.cropped else "user landmarks" if entry.corpus.landmarks else "mediapipe"
        # A clip for which the user has no landmarks goes to the tracker too.
        tracked = {} if entry.corpus.cropped else {"landmark_stride": self.config.landmark_stride}
        return Recipe(
            "crop",
            CROP_VERSION,
            {"method": method, **tracked},
            supplies(self.plan, self.corpus),
            [self.paths.shard(self.corpus, self.shard)],
            raw_stamp=selection_stamp(self.plan, self.corpus) if entry.supplied else self._media_stamp(),
            after=[self.paths.face_models()] if tracked and entry.corpus.format != "auto_avsr" else [],
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.writer import ShardWriter

        root = self.config.corpus(self.corpus).corpus.root
        folder = self.paths.progress(self.paths.shard(self.corpus, self.shard))
        writer = ShardWriter(folder, digest(draft.fingerprint, self._media_stamp()))
        writer.crop(self.plan.in_shard(self.corpus, self.shard), root, self.config.landmark_stride)
        writer.pack(draft.path)
        draft.sources = {name: checksum for entry in writer.entries for name, checksum in entry.sources.items()}
        draft.facts = {"root": str(root), "clips": len(writer.entries), "resumed": writer.resumed}
        draft.when_published = writer.discard

    def _media_stamp(self) -> str:
        return media_stamp(self.plan.in_shard(self.corpus, self.shard), self.config.corpus(self.corpus).corpus.root)


@dataclass
class Manifest(Step):
    corpus: str

    def recipe(self) -> Recipe:
        return Recipe(
            "manifest",
            source_hash("manifests/__init__.py"),
            {"corpus": self.corpus, **self.config.limits},
            self.plan.shard_files(self.corpus),
            [self.paths.manifest(self.corpus)],
            raw_stamp=text_stamp(self.plan, self.corpus),
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import Entry, Shards

        root = self.config.corpus(self.corpus).corpus.root
        found: dict[str, tuple[Entry, str]] = {}
        for path in self.plan.shard_files(self.corpus):
            with Shards([path]) as shard:
                found |= {id: (entry, self.paths.name(path)) for id, entry in shard.entries.items()}
        utterances = self.plan.utterances(self.corpus)
        rows = [manifest_row(item, root, *((None, None) if item.excluded else found[item.id])) for item in utterances]
        refuse_if_unusable(self.corpus, rows, self.config.limits)
        write_manifest(draft.path, self.corpus, rows)


@dataclass
class ContactSheet(Step):
    corpus: str

    def recipe(self) -> Recipe:
        code, shards = source_hash("crops/contact_sheet.py"), self.plan.shard_files(self.corpus)
        return Recipe("contact_sheet", code, {}, shards, [self.paths.contact_sheet(self.corpus)])

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.contact_sheet import draw_contact_sheet
        from avsrbench.crops.shards import Shards

        with Shards(self.plan.shard_files(self.corpus)) as shards:
            draw_contact_sheet(shards, draft.path)


def supplies(plan: Plan, corpus: str) -> list[Path]:
    """The output of the job that generates or downloads the corpus, if one does."""
    entry = plan.config.corpus(corpus)
    if not entry.download:
        return [entry.corpus.root] if entry.supplied else []
    every = {**plan.config.corpora, **plan.config.training_corpora}
    owner = next(name for name, other in every.items() if other.download and other.corpus.root == entry.corpus.root)
    return [plan.paths.downloaded(owner)]


def selection_stamp(plan: Plan, corpus: str) -> str:
    """For a corpus that a job supplies, whose files cannot be listed beforehand: what the config takes from it."""
    selected = plan.config.corpus(corpus).corpus
    ids = selected.ids
    if isinstance(ids, Path):
        return digest(
            replace(selected, root=Path(), ids=None), ids.name, ids.is_relative_to(selected.root) or stamp(ids)
        )
    return digest(replace(selected, root=Path()))


def text_stamp(plan: Plan, corpus: str) -> str:
    """Changes with any transcript, speaker, attribute or exclusion."""
    entry = plan.config.corpus(corpus)

    def of_listing() -> str:
        return digest(
            [
                (
                    item.id,
                    item.speaker,
                    item.text,
                    item.attributes,
                    item.excluded,
                    relative(item.video, entry.corpus.root),
                )
                for item in plan.utterances(corpus)
            ]
        )

    return selection_stamp(plan, corpus) if entry.supplied else plan.once(("text stamp", corpus), of_listing)
