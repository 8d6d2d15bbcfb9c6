"""Checks every file and cell of a results folder, and ties each fault to the cells that it reaches."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from avsrbench.audit.checker import Checker, Finding
from avsrbench.decoding.hypotheses import read_hypotheses
from avsrbench.evidence.recompute import UNREADABLE, Rescored, differing_cells, differing_fields
from avsrbench.evidence.results import Job, Results, files_behind
from avsrbench.provenance import record_path
from avsrbench.reporting.catalog import CLEAN, NotAvailableError
from avsrbench.reporting.cells import select
from avsrbench.reporting.formats import FORMATS, csv_text
from avsrbench.reporting.layout import parts_of
from avsrbench.reporting.macros import definitions, macros_text
from avsrbench.reporting.measures import MEASURES
from avsrbench.reporting.selection import Sheets
from avsrbench.reporting.stored import Address, StoredCell, parse_cells
from avsrbench.reporting.tables import Table, fill
from avsrbench.workflow.paths import Paths


class Verification:
    def __init__(self, results: Results) -> None:
        self.results, self.checker = results, Checker(results, thorough=True)
        self._sheets = Rescored(results)
        self._ids_of: dict[Finding, set[str]] = {}
        self.rebuilt: dict[str, Table] = {}
        self.recomputed: dict[Address, StoredCell] = {}
        self.faults: dict[Finding, dict[Address, None]] = defaultdict(dict)
        for name, file in results.tables.items():
            if job := results.job(file):
                self._verify_table(name, job)
            else:
                self._add(Finding("gone", str(record_path(Path(file))), "is gone, or cannot be read"), [])
        self._verify_macros()

    def change(self, address: Address) -> str:
        """What is stored and what comes out now, if they differ."""
        stored, now = self.results.cells(address.table).get(address), self.recomputed.get(address)
        if stored is None or now is None:
            return "not in the CSV" if now else "not recomputed"
        if stored.cell.printed != now.cell.printed:
            return f"stored {stored.cell.printed}, recomputed {now.cell.printed}"
        fields = differing_fields(stored, now)
        return "; ".join(f"{name}: stored {stored.fields[name]}, recomputed {now.fields[name]}" for name in fields[:3])

    def _add(self, finding: Finding, cells: list[Address]) -> None:
        self.faults[finding] |= dict.fromkeys(cells)

    def _verify_table(self, name: str, job: Job) -> None:
        layout, stored = self.results.layout(name), self.results.cells(name)
        try:
            table = self.rebuilt[name] = fill(layout, self._sheets)
        except UNREADABLE as error:
            self._add(Finding("differs", job.output, f"cannot be computed again: {error}"), list(stored))
            table = None
        cells = parse_cells(csv_text(table), layout) if table else stored
        self.recomputed |= cells if table else {}
        explained = set()
        for address, cell in ({**stored, **cells}).items():
            for finding in self._findings(cell) if "empty" not in cell.spec or address in cells else ():
                if self.change(address) or self._reaches(finding, cell):
                    self._add(finding, [address])
                    explained |= {address} if finding.kind not in ("code", "config") else set()
        for file in job["outputs"]:
            findings = self.checker.of_output(job, file)
            if table is None or Path(file).suffix not in FORMATS or not (self.results.folder / file).is_file():
                for finding in findings:
                    self._add(finding, list(cells))
            elif findings:
                self._add(findings[0], self._differing(self._as_built(name) if explained else table, file))
            elif unexplained := [address for address in self._differing(table, file) if address not in explained]:
                self._add(Finding("differs", file, "is not what its inputs give"), unexplained)

    def _as_built(self, name: str) -> Table:
        """From the stored counts, which tells an edit of the table from a change further back."""
        with suppress(*UNREADABLE):
            return fill(self.results.layout(name), Sheets(self.results.folder))
        return self.rebuilt[name]

    def _differing(self, table: Table, file: str) -> list[Address]:
        if (suffix := Path(file).suffix) != ".csv":
            return list(differing_cells(table, suffix, self._text(file)))
        wanted, found = parse_cells(csv_text(table), self.results.layout(table.name)), self.results.cells(table.name)
        return [
            address
            for address in {**wanted, **found}
            if address not in wanted or address not in found or differing_fields(wanted[address], found[address])
        ]

    def _findings(self, cell: StoredCell) -> Iterator[Finding]:
        findings = self.checker.of_cell(cell)
        yield from findings
        if all(finding.kind in ("code", "config") for finding in findings):
            for file in files_behind(cell.spec):
                if file in self._sheets.failures:
                    yield Finding("differs", file, f"cannot be scored again: {self._sheets.failures[file]}")
                elif file in self._sheets.changed_ids:
                    yield Finding("differs", file, "is not what its hypotheses give")

    def _reaches(self, finding: Finding, cell: StoredCell) -> bool:
        """False where the fault is known to lie in utterances that the cell does not use."""
        table = self.results.job(self.results.tables[cell.address.table])
        assert table
        for part in parts_of(cell.spec):
            for source in part.get("sources", []):
                if finding not in self.checker.of_input(table, source["file"]):
                    continue
                if part["measure"] == "speaker_accuracy":  # any clip may be another's partner in a trial
                    return True
                ids = self._reworded(finding, source["file"])
                if ids and MEASURES[part["measure"]].about != "scores":
                    continue
                # Other clips reach an utterance through babble, swapped video or a training.
                if not ids and source.get("condition", CLEAN) == CLEAN:
                    ids = self._cropped_from(finding, source["corpus"])
                if not ids or cell.utterance in ids:
                    return True
                with suppress(NotAvailableError, *UNREADABLE):
                    used = select(part | {"sources": [source]}, self._sheets).with_excluded("id")
                    if cell.utterance is None and not ids.isdisjoint(used.tolist()):
                        return True
        return not any(finding in self.checker.of_input(table, file) for file in files_behind(cell.spec))

    def _reworded(self, finding: Finding, sheet: str) -> set[str]:
        """The utterances that score otherwise because a file of hypotheses or references was edited."""
        job, changed = self.results.job(sheet), self._sheets.changed_ids.get(sheet, set())
        if finding.kind != "changed" or job is None or not changed:
            return set()
        if finding.file.startswith("hypotheses/"):
            if finding not in self._ids_of:
                self._ids_of[finding] = {row["id"] for row in read_hypotheses(self.results.folder / finding.file)[1]}
            return changed & self._ids_of[finding]
        imported = any(reader is job for reader, _ in self.checker.read_by.get(finding, []))
        return changed if imported or finding.file in (sheet, *job["inputs"]) else set()

    def _cropped_from(self, finding: Finding, corpus: str) -> set[str]:
        """The utterances of a raw file, if only this corpus's crops read it."""
        from avsrbench.crops.shards import Shards

        readers = self.checker.read_by.get(finding, [])
        # Crops of degraded video, in CORPUS+CONDITION, hold the same utterances.
        if any(job["stage"] != "crop" or Path(job.output).parent.name.split("+")[0] != corpus for job, _ in readers):
            return set()
        if readers and finding not in self._ids_of:
            self._ids_of[finding] = set()
            with suppress(*UNREADABLE), Shards(self.results.folder / job.output for job, _ in readers) as shards:
                self._ids_of[finding] = {id for id, entry in shards.entries.items() if readers[0][1] in entry.sources}
        return self._ids_of[finding] if readers else set()

    def _verify_macros(self) -> None:
        file = str(Paths(Path()).macros())
        if (job := self.results.job(file)) is None:
            return
        cells = self.results.cells_in(job["inputs"])
        findings, text = self.checker.of_output(job, file), self._text(file)
        lines = set(text.splitlines())
        wrong = [cell.address for cell in cells if not lines.issuperset(definitions(cell))]
        if findings:
            self._add(findings[0], wrong)
        elif text != macros_text(cells):
            blamed = {address for addresses in self.faults.values() for address in addresses}
            if outdated := [address for address in wrong if address not in blamed]:
                self._add(Finding("differs", file, "is older than the tables"), outdated)

    def _text(self, file: str) -> str:
        path = self.results.folder / file
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""

    def write_rebuilt(self, folder: Path) -> None:
        """Each table in its three forms, and each figure's points."""
        for name, table in self.rebuilt.items():
            file = Path(self.results.tables[name])
            (folder / file.parent).mkdir(parents=True, exist_ok=True)
            for suffix in FORMATS if file.parent.name == "tables" else [".csv"]:
                text = FORMATS[suffix](replace(table, name=file.stem))
                (folder / file.with_suffix(suffix)).write_text(text, encoding="utf-8")
