"""A results folder as its records describe it: its tables, and the chain of jobs behind each file."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avsrbench.errors import UserError
from avsrbench.provenance import read_record, record_path
from avsrbench.reporting.catalog import Run
from avsrbench.reporting.layout import Layout, Spec, sources_of
from avsrbench.reporting.stored import Address, StoredCell, read_cells
from avsrbench.textfiles import check_format, read_text

if TYPE_CHECKING:
    from avsrbench.config import Config

BUNDLE_INDEX = "bundle.json"
BUNDLE_FORMAT = {"format": "avsrbench bundle", "version": 1}


@dataclass(frozen=True, eq=False)
class Job:
    output: str  # its first, relative to the results folder
    record: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.record[name]

    @property
    def run(self) -> Run:
        """Of a scoring job."""
        return Run(*(self["settings"][field] for field in Run._fields))


class Results:
    def __init__(self, folder: Path, config: "Config | None" = None) -> None:
        self.folder, self.config = folder, config
        self._jobs: dict[Path, Job | None] = {}
        self._cells: dict[str, dict[Address, StoredCell]] = {}

    @cached_property
    def bundled(self) -> set[str] | None:
        """The files that were packed, if this is a bundle."""
        path = self.folder / BUNDLE_INDEX
        if not path.is_file():
            return None
        index = json.loads(read_text(path))
        check_format(path, index, BUNDLE_FORMAT)
        return set(index["files"])

    @cached_property
    def tables(self) -> dict[str, str]:
        """The CSV of each table and figure, by name. A figure that shares a table's name keeps its folder."""
        found: dict[str, str] = {}
        for kind in ("tables", "figures"):
            paths = (path for pattern in ("*.csv", "*.provenance.json") for path in (self.folder / kind).glob(pattern))
            for name in sorted({path.stem.removesuffix(".provenance") for path in paths}):
                found[f"{kind}/{name}" if name in found else name] = f"{kind}/{name}.csv"
        if not found:
            raise UserError(
                f"{self.folder} holds no tables. Build them first, or name other results by --configfile or --results."
            )
        return found

    def layout(self, table: str) -> Layout:
        if (job := self.job(self.tables[table])) is None:
            raise UserError(f"{self.folder / self.tables[table]} has no readable provenance record. Build it again.")
        return job["settings"] | {"name": table}

    def cells(self, table: str) -> dict[Address, StoredCell]:
        """As they stand in the CSV. There are none if it or its record is gone."""
        if table not in self._cells:
            file = self.tables[table]
            readable = (self.folder / file).is_file() and self.job(file)
            self._cells[table] = read_cells(self.folder / file, self.layout(table)) if readable else {}
        return self._cells[table]

    def cells_in(self, files: Iterable[str]) -> list[StoredCell]:
        names = {file: name for name, file in self.tables.items()}
        return [cell for file in files if file in names for cell in self.cells(names[file]).values()]

    def every_cell(self) -> dict[Address, StoredCell]:
        return {address: cell for table in self.tables for address, cell in self.cells(table).items()}

    def job(self, file: str) -> Job | None:
        """The one that made the file. None if its record is gone or damaged."""
        path = record_path(Path(file))
        if path not in self._jobs:
            try:
                record = read_record(self.folder / file)
                self._jobs[path] = Job(next(iter(record["outputs"])), record)
            except (OSError, ValueError, KeyError):
                self._jobs[path] = None
        return self._jobs[path]

    def chain(self, files: Iterable[str], without: str | None = None) -> list[Job]:
        """The jobs that led to the files, each once. The walk does not enter the stage `without`."""
        found: dict[Job, None] = {}

        def visit(file: str) -> None:
            if (job := self.job(file)) and job not in found and job["stage"] != without:
                found[job] = None
                for earlier in job["inputs"]:
                    visit(earlier)

        for file in files:
            visit(file)
        return list(found)

    def root(self, job: Job) -> Path:
        """Where the corpus of a cropping job lies today."""
        corpus = Path(job.output).parent.name
        if self.config and corpus in self.config.every_corpus:
            return self.config.corpus(corpus).corpus.root
        return self.locate(job, job["facts"]["root"])

    def locate(self, job: Job, source: str) -> Path:
        """Where a file that the job read lies today, though the results or the project may have moved."""
        if self.bundled is not None:
            return self.folder / source
        imported = self.config.imports.get(job.run, {}) if self.config and job["stage"] == "score" else {}
        for role in ("hypotheses", "references"):
            if role in imported and job["facts"].get(role) == source:
                return Path(imported[role]).expanduser()
        path, then = Path(source), job.record.get("folders", {})
        if "results" in then and path.is_relative_to(then["results"]):
            moved = self.folder / path.relative_to(then["results"])
            if moved.exists():
                return moved
        where_it_ran = Path(then.get("working", ""), path)
        return where_it_ran if self.config is None and where_it_ran.exists() else path


def files_behind(spec: Spec) -> list[str]:
    return list(dict.fromkeys(source["file"] for source in sources_of(spec)))
