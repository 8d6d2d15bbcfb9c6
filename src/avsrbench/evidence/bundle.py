"""Packs what a reviewer needs to compute every table again: text and records, with no media and no user's paths."""

import json
import posixpath
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from avsrbench.archives import unzip
from avsrbench.errors import UserError
from avsrbench.evidence.anonymous import Anonymiser, folders_in, is_users
from avsrbench.evidence.results import BUNDLE_FORMAT, BUNDLE_INDEX, Job, Results
from avsrbench.provenance import files_in, record_path, sha256
from avsrbench.reporting.formats import FORMATS
from avsrbench.reporting.selection import Sheets
from avsrbench.reporting.tables import fill
from avsrbench.scoring.sheets import Sheet
from avsrbench.textfiles import read_text, write_json

_PACKED = ("model_files", "manifest", "clip_list", "decode", "score", "time", "score_detection", "table", "figure")
_README = """The tables of an avsrbench run, with the hypotheses, references, timings and provenance behind them.

    avsrbench rebuild bundle.zip --out review

scores the hypotheses, writes every table again and verifies it. It needs no corpus, config or GPU. Then
`avsrbench audit NUMBER --results review` says where a number came from.

Media, crops and checkpoints are here only as hashes. Folders are replaced by <folder-N>; bundle.json gives the
first hash of each file that this changed.
"""


def pack(results: Results, tables: Sequence[str], archive: Path) -> None:
    """`tables` are the CSV files of tables and figures."""
    with TemporaryDirectory(dir=archive.parent) as folder:
        _Packer(results, results.chain(tables), Path(folder)).copy()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for path in files_in(Path(folder)):
                packed.write(path, path.relative_to(folder))


def unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as packed:
            if BUNDLE_INDEX not in packed.namelist():
                raise UserError(f"{archive} is not a bundle: it holds no {BUNDLE_INDEX}.")
    except zipfile.BadZipFile as error:
        raise UserError(f"{archive} is not a bundle, or is damaged: {error}.") from None
    unzip(archive, folder)


class _Packer:
    def __init__(self, results: Results, jobs: list[Job], folder: Path) -> None:
        self._results, self._jobs, self._folder = results, jobs, folder
        self._anonymous = Anonymiser(self._users_folders())
        self._sheets = Sheets(folder)
        self._hashes: dict[str, str] = {}
        self._rewritten: dict[str, str] = {}

    def copy(self) -> None:
        for job in self._inputs_first():
            record = {key: value for key, value in job.record.items() if key not in ("stamps", "folders")}
            if job["stage"] == "score":
                record |= self._copy_imports(job)
            for file in job["outputs"] if job["stage"] in _PACKED else ():
                if Path(file).suffix not in (".pdf", ".png"):
                    self._copy_output(job, file)
            for key in ("inputs", "outputs"):
                # A hash is carried over only if it matched, so that a broken link stays broken.
                record[key] = {
                    name: self._hashes[name] if self._rewritten.get(name) == checksum else checksum
                    for name, checksum in job[key].items()
                }
            write_json(self._place(str(record_path(Path(job.output)))), self._anonymous(record))
        index = {**BUNDLE_FORMAT, "files": sorted(self._hashes), "rewritten": self._rewritten}
        write_json(self._folder / BUNDLE_INDEX, index)
        (self._folder / "README.txt").write_text(_README, encoding="utf-8")

    def _inputs_first(self) -> Iterator[Job]:
        makers = {job: filter(None, map(self._results.job, job["inputs"])) for job in self._jobs}
        return iter(TopologicalSorter(makers).static_order())

    def _users_folders(self) -> Iterator[str]:
        yield str(Path.home())
        for job in self._jobs:
            yield from (*job.record.get("folders", {}).values(), job["facts"].get("root", ""))
            yield from folders_in([job["settings"], job["facts"], list(job["sources"])])
            if job["stage"] == "score" and job["sources"]:  # other toolkits use paths as ids
                ids = Sheet.read(self._results.folder / job.output).columns["id"]
                yield from {posixpath.dirname(id) for id in ids if is_users(id)}

    def _copy_imports(self, job: Job) -> dict[str, Any]:
        facts, sources = dict(job["facts"]), {}
        for role in ("hypotheses", "references"):
            if role in facts:
                path, checksum = self._results.locate(job, facts[role]), job["sources"][facts[role]]
                facts[role] = file = f"imports/{'/'.join(job.run[:3])}.{role}{path.suffix}"
                text = read_text(path)
                self._write(file, path, checksum, None if (clean := self._anonymous.known(text)) == text else clean)
                sources[file] = self._hashes[file]
        return {"facts": facts, "sources": sources}

    def _copy_output(self, job: Job, file: str) -> None:
        path, text = self._results.folder / file, None
        if path.suffix in FORMATS:
            layout = self._anonymous(job["settings"])
            if layout != job["settings"] or not self._rewritten.keys().isdisjoint(job["inputs"]):
                text = FORMATS[path.suffix](fill(layout, self._sheets))
        else:
            whole = read_text(path)
            values = list(map(json.loads, whole.split("\n")[:-1] if path.suffix == ".jsonl" else [whole]))
            if (clean := self._anonymous(values)) != values:
                text = "".join(json.dumps(value) + "\n" for value in clean)
        self._write(file, path, job["outputs"][file], text)

    def _write(self, file: str, original: Path, checksum: str, text: str | None) -> None:
        """`text` takes the original's place if given."""
        if sha256(original) != checksum:
            raise UserError(f"{original} has changed since it was recorded. `avsrbench verify` says more.")
        if text is None:
            shutil.copyfile(original, self._place(file))
        else:
            self._place(file).write_text(text, encoding="utf-8")
        self._hashes[file] = sha256(self._folder / file)
        if self._hashes[file] != checksum:
            self._rewritten[file] = checksum

    def _place(self, file: str) -> Path:
        (self._folder / file).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / file
