"""From a raw corpus to its manifest."""

from dataclasses import dataclass, replace
from pathlib import Path

from avsrbench import demo
from avsrbench.config.corpora import listed_ids
from avsrbench.crops.sharding import relative
from avsrbench.errors import UserError
from avsrbench.manifests import manifest_row, read_manifest, refuse_if_unusable, write_manifest
from avsrbench.provenance import Draft, Recipe, digest, sha256, source_hash, stamp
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


@dataclass
class Manifest(Step):
    corpus: str

    def recipe(self) -> Recipe:
        return Recipe(
            "manifest",
            source_hash("manifests/__init__.py"),
            {"corpus": self.corpus, **self._limits()},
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
        refuse_if_unusable(self.corpus, rows, self._limits())
        write_manifest(draft.path, self.corpus, rows)

    def _limits(self) -> dict[str, float]:
        """A face that is lost in degraded video is a result, and no fault of the corpus."""
        return {**self.config.limits, **({"max_faceless": 1} if self.config.corpus(self.corpus).degradation else {})}


@dataclass
class ClipList(Step):
    """The rows of a manifest that a condition lists."""

    corpus: str
    condition: str

    def recipe(self) -> Recipe:
        entry, ids = self.config.corpus(self.corpus), self._ids()
        listed: object = ids
        if isinstance(ids, Path) and not (entry.supplied and ids.is_relative_to(entry.corpus.root)):
            if not ids.is_file():
                raise UserError(f"conditions.{self.condition}: its list of ids, {ids}, is not a file.")
            listed = stamp(ids)
        return Recipe(
            "clip_list",
            1,
            {"corpus": self.corpus, "ids": ids.name if isinstance(ids, Path) else list(ids)},
            [self.paths.manifest(self.corpus)],
            [self.paths.clip_list(self.corpus, self.condition)],
            raw_stamp=None if listed is ids else listed,
        )

    def run(self, draft: Draft) -> None:
        listed, ids = self.listed(), self._ids()
        rows = [row for row in read_manifest(self.paths.manifest(self.corpus)) if row["id"] in listed]
        write_manifest(draft.path, self.corpus, rows)
        draft.sources = {str(ids): sha256(ids)} if isinstance(ids, Path) else {}
        draft.facts = {"clips": len(rows)}

    def listed(self) -> set[str]:
        """The list may name clips that the config leaves out of the corpus, but none that the corpus lacks."""
        try:
            listed = {item.id for item in replace(self.config.corpus(self.corpus).whole, ids=self._ids()).utterances()}
        except UserError as error:
            raise UserError(f"conditions.{self.condition}: {error}") from None
        if not (listed := listed & {item.id for item in self.plan.utterances(self.corpus)}):
            raise UserError(f"conditions.{self.condition}: the config takes none of its clips from {self.corpus}.")
        return listed

    def _ids(self) -> Path | tuple[str, ...]:
        return listed_ids(self.config.conditions[self.condition]["ids"], self.config.corpus(self.corpus).corpus.root)


def supplies(plan: Plan, corpus: str) -> list[Path]:
    """The output of the job that generates or downloads the corpus, if one does."""
    entry = plan.config.corpus(corpus)
    if not entry.download:
        return [entry.corpus.root] if entry.supplied else []
    every = plan.config.every_corpus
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
