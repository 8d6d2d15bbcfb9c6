"""From a corpus's crops and manifest to the media and lists that the official code reads."""

import logging
import shutil
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from avsrbench.config.files import built_in
from avsrbench.downloads import is_remote, obtain
from avsrbench.errors import UserError, unknown
from avsrbench.exports import lists
from avsrbench.exports.clips import MEDIA_FORMAT, ExportedClip, exported_clips, listed, summary, write_ledger
from avsrbench.exports.names import plain_path
from avsrbench.manifests import read_manifest
from avsrbench.provenance import Draft, Recipe, sha256, source_hash, stamp
from avsrbench.recognizers.auto_avsr import TOKEN_LIST
from avsrbench.reporting.filters import passes
from avsrbench.textfiles import read_rows, write_rows
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps.base import Step

log = logging.getLogger(__name__)

FORMATS = ("auto_avsr", "av_hubert", "llama_avsr")
_OFFICIAL_TOKENIZER = {
    "tokenizer": f"{TOKEN_LIST.rpartition('/')[0]}/unigram5000.model"
    "#sha256=2c1d648ccf5fdce6612ecbea2ffbd1cab5aabc90458781186175c3911c4bdb1e",
    "units": TOKEN_LIST,
}
_LIST_CODE = ("scoring/text.py", *(f"exports/{name}.py" for name in ("clips", "lists", "names", "tokens")))


class ExportTokenizer(Step):
    downloads = True

    def recipe(self) -> Recipe:
        sources = self._sources()
        local = {key: Path(source).expanduser() for key, source in sources.items() if not is_remote(source)}
        if missing := [key for key, path in local.items() if not path.is_file()]:
            raise UserError(f"exports.{missing[0]}: {local[missing[0]]} is not a file.")
        stamps = {key: stamp(path) for key, path in local.items()}
        return Recipe("export_tokenizer", 1, sources, [], self.paths.export_tokenizer(), raw_stamp=stamps)

    def run(self, draft: Draft) -> None:
        from avsrbench.exports.tokens import Tokenizer

        files = [obtain(source) for source in self._sources().values()]
        Tokenizer(*files)  # refuses a wrong file under the name that the user knows it by
        for file, copy in zip(files, draft.paths, strict=True):
            shutil.copyfile(file, copy)
        draft.sources = {str(file): sha256(file) for file in files}

    def _sources(self) -> dict[str, str]:
        return _OFFICIAL_TOKENIZER | dict(self.config.given.get("exports") or {})


@dataclass
class ExportMedia(Step):
    corpus: str
    shard: str

    def recipe(self) -> Recipe:
        return Recipe(
            "export_media",
            source_hash("exports/media.py", "exports/names.py"),
            {},
            [self.paths.shard(self.corpus, self.shard)],
            self.paths.exported_media(self.corpus, self.shard),
            after=[self.paths.manifest(self.corpus)],  # it stops the run if the corpus is unusable
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import Shards
        from avsrbench.exports.media import write_media

        index, folder = draft.paths
        with Shards([self.paths.shard(self.corpus, self.shard)]) as shard:
            rows = write_media(shard, folder)
        write_rows(index, MEDIA_FORMAT, rows)
        draft.facts = {"clips": len(rows)}


@dataclass
class _ExportList(Step):
    """It reads the index of each shard's media, so the clips are not hashed again for every list."""

    corpus: str
    split: str

    def run(self, draft: Draft) -> None:
        rows = read_manifest(self.paths.manifest(self.corpus))
        if lengths := _subsets(self.plan, self.corpus).get(self.split):
            # A row without a length is left out of any list, and Hard's ledger says why.
            rows = [row for row in rows if passes(row["seconds"] or 0, lengths)]
        media = {row["id"]: row for index in self._indices() for row in read_rows(index, MEDIA_FORMAT)[1]}
        clips = exported_clips(rows, media, self.plan.spells_digits(self.corpus))
        *own, ledger = draft.paths
        self._write(own, clips)
        write_ledger(ledger, clips)
        log.info("%s, %s: %s", self.corpus, self.split, summary(clips))
        draft.facts = {"listed": len(listed(clips)), "left_out": len(clips) - len(listed(clips))}

    @abstractmethod
    def _write(self, paths: Sequence[Path], clips: Sequence[ExportedClip]) -> None: ...

    def _recipe(self, format: str, *inputs: Path, **settings: Any) -> Recipe:
        if self.split not in (splits := _splits(self.plan, self.corpus)):
            raise UserError(f"{self.corpus}: {unknown('list', self.split, splits)}")
        if lengths := _subsets(self.plan, self.corpus).get(self.split):
            settings["seconds"] = lengths
        return Recipe(
            f"{format}_list",
            source_hash(*_LIST_CODE),
            {"split": self.split, "spell_digits": self.plan.spells_digits(self.corpus), **settings},
            [self.paths.manifest(self.corpus), *self._indices(), *inputs],
            self.paths.exported_list(format, self.corpus, self.split),
        )

    def _indices(self) -> list[Path]:
        return [self.paths.exported_media(self.corpus, shard)[0] for shard in self.plan.shard_names(self.corpus)]


class AutoAvsrList(_ExportList):
    def recipe(self) -> Recipe:
        return self._recipe("auto_avsr", *self.paths.export_tokenizer())

    def _write(self, paths: Sequence[Path], clips: Sequence[ExportedClip]) -> None:
        from avsrbench.exports.tokens import Tokenizer

        lists.write_auto_avsr(paths[0], clips, self.corpus, Tokenizer(*self.paths.export_tokenizer()))


class LlamaAvsrList(_ExportList):
    def recipe(self) -> Recipe:
        return self._recipe("llama_avsr")

    def _write(self, paths: Sequence[Path], clips: Sequence[ExportedClip]) -> None:
        lists.write_llama_avsr(paths[0], clips, self.corpus)


class AvHubertList(_ExportList):
    def recipe(self) -> Recipe:
        media = str(self._media())
        if ":" in media or not media.isprintable():
            raise UserError(f"AV-HuBERT cannot read from {media}. Choose a `results` folder without a colon or tab.")
        return self._recipe("av_hubert", media=media)  # as a setting, so that a moved folder gets new lists

    def _write(self, paths: Sequence[Path], clips: Sequence[ExportedClip]) -> None:
        lists.write_av_hubert(paths[0], paths[1], clips, self._media())

    def _media(self) -> Path:
        return self._indices()[0].parent.absolute()


def export_targets(plan: Plan) -> dict[str, list[Path]]:
    """The files of each format, for every corpus and for each one; and RoomReader-AV, which has all formats."""

    def files(formats: Sequence[str], corpora: Sequence[str]) -> list[Path]:
        found = []
        for corpus in corpora:
            found += [plan.paths.exported_media(corpus, shard)[1] for shard in plan.shard_names(corpus)]
            for split in _splits(plan, corpus):
                found += [path for format in formats for path in plan.paths.exported_list(format, corpus, split)]
        return found

    corpora = [name for name in plan.transcribed() if not plan.config.corpus(name).sensor]  # the others have no video
    targets = {f"export_{format}": files([format], corpora) for format in FORMATS}
    targets |= {f"export_{format}_{corpus}": files([format], [corpus]) for format in FORMATS for corpus in corpora}
    meetings = [name for name in corpora if _subsets(plan, name)]
    return targets | ({"roomreader_av": files(FORMATS, meetings)} if meetings else {})


def _splits(plan: Plan, corpus: str) -> list[str]:
    """The names of a corpus's lists. The first holds all of it."""
    whole = plain_path(plan.config.corpus(corpus).corpus.settings.get("split", "test"))
    return [whole, *_subsets(plan, corpus)]


def _subsets(plan: Plan, corpus: str) -> dict[str, Any]:
    """RoomReader-AV's further lists, each with the filter on seconds that its column of `easy_hard` has."""
    table = built_in("tables")["easy_hard"]
    # By its name too, for a copy that is read in another layout.
    if table["select"]["corpus"] not in (corpus, plan.config.corpus(corpus).corpus.format):
        return {}
    return {name: column["where"]["seconds"] for name, column in zip(("easy", "hard"), table["columns"], strict=True)}
