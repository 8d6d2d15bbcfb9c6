"""Finds what is wrong with the chain behind a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from avsrbench.audit.hashing import NOT_CHECKED, Hasher, State
from avsrbench.audit.today import ConfigCheck, code_changes
from avsrbench.evidence.results import Job, Results, files_behind
from avsrbench.provenance import record_path
from avsrbench.reporting.stored import StoredCell

_SAID: dict[State, str] = {
    "changed": "has changed since it was recorded",
    "gone": "is gone, or cannot be read",
    "touched": "has a new time, and is too large to hash here",
}


@dataclass(frozen=True)
class Finding:
    kind: Literal["changed", "gone", "touched", "remade", "code", "config", "differs"]
    file: str  # relative to the results folder, or a raw file's path; empty for code
    reason: str

    def __str__(self) -> str:
        return f"{self.file}{': ' if self.kind == 'config' else ' '}{self.reason}" if self.file else self.reason


class Checker:
    def __init__(self, results: Results, thorough: bool) -> None:
        self.results, self.hasher = results, Hasher(thorough)
        self.config = ConfigCheck(results, results.config, thorough) if results.config else None
        self.read_by: dict[Finding, list[tuple[Job, str]]] = {}  # for a raw file: the jobs, and its name in each
        self._behind: dict[Job, list[Finding]] = {}
        self._links: dict[tuple[Job, str], list[Finding]] = {}

    def of_cell(self, cell: StoredCell) -> list[Finding]:
        """Everything before the table's own files."""
        file = self.results.tables[cell.address.table]
        table = self.results.job(file)
        assert table
        found = [finding for source in files_behind(cell.spec) for finding in self.of_input(table, source)]
        found += self._of_code(table)
        found += [Finding("config", file, reason) for reason in self.config.of_cell(cell)] if self.config else []
        return list(dict.fromkeys(found))

    def of_output(self, job: Job, file: str) -> list[Finding]:
        state = self._state(file, job["outputs"][file], None, always=True)
        return [] if state == "same" else [Finding(state, file, _SAID[state])]

    def of_input(self, job: Job, file: str) -> list[Finding]:
        """Of the file as the job read it, and of everything behind it."""
        if (job, file) not in self._links:
            self._links[job, file] = list(self._of_link(job, file))
        return self._links[job, file]

    def _of_link(self, job: Job, file: str) -> Iterator[Finding]:
        maker, checksum = self.results.job(file), job["inputs"].get(file, "")
        if maker and maker["outputs"].get(file) != checksum:
            yield Finding("remade", file, f"was made again after the {job['stage']} step read it")
        else:
            counted = Path(file).suffix in (".json", ".jsonl")  # numbers are computed from these
            state = self._state(file, checksum, job.record.get("stamps", {}).get(file), always=counted)
            if state != "same":
                yield Finding(state, file, _SAID[state])
        if maker is None:
            yield Finding("gone", str(record_path(Path(file))), _SAID["gone"])
            return
        if maker not in self._behind:
            found = [finding for earlier in maker["inputs"] for finding in self.of_input(maker, earlier)]
            found += [*self._of_sources(maker), *self._of_code(maker)]
            found += [Finding("config", file, reason) for reason in self.config.of_job(maker)] if self.config else []
            self._behind[maker] = list(dict.fromkeys(found))
        yield from self._behind[maker]

    def _state(self, file: str, checksum: str, stamp: str | None, always: bool) -> State:
        if self.results.bundled is not None and file not in self.results.bundled:
            self.hasher.how[NOT_CHECKED][file] = None
            return "same"
        return self.hasher.state(str(self.results.folder / file), checksum, stamp, always)

    def _of_sources(self, job: Job) -> Iterator[Finding]:
        sources, stamps, imported = job["sources"], job.record.get("stamps", {}), job["stage"] == "score"
        if self.results.bundled is not None and not imported:
            under = f"{job['facts']['root']}/" if job["stage"] == "crop" else ""
            self.hasher.how[NOT_CHECKED] |= dict.fromkeys(under + name for name in sources)
            return
        if job["stage"] == "crop":
            root = str(self.results.root(job))
            if sources and not Path(root).is_dir():
                yield Finding("gone", root, _SAID["gone"])
                return
            paths = self.hasher.affordable({name: name if name[0] == "/" else f"{root}/{name}" for name in sources})
        else:
            paths = {name: str(self.results.locate(job, name)) for name in sources}
        self.hasher.read_ahead(paths.values())
        for name, path in paths.items():
            if (state := self.hasher.state(path, sources[name], stamps.get(name), imported)) != "same":
                finding = Finding(state, path if self.results.bundled is None else name, _SAID[state])
                self.read_by.setdefault(finding, []).append((job, name))
                yield finding

    def _of_code(self, job: Job) -> list[Finding]:
        """A bundle is judged by whether its numbers come out again, whichever version a reviewer has."""
        return [Finding("code", "", reason) for reason in code_changes(job)] if self.results.bundled is None else []
