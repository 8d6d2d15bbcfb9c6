"""The audit of one cell: what it is made of, whether it comes out again, and whether it is stale."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from avsrbench.audit.checker import Checker, Finding
from avsrbench.audit.hashing import REHASHED
from avsrbench.errors import some_of
from avsrbench.evidence.recompute import UNREADABLE, Rescored, differing_fields
from avsrbench.evidence.results import Results, files_behind
from avsrbench.evidence.trail import Section, code_lines, formula, job_summary, part_title, sections, trail
from avsrbench.reporting.catalog import NotAvailableError
from avsrbench.reporting.cells import compute, select
from avsrbench.reporting.formats import csv_row, csv_text
from avsrbench.reporting.layout import Spec, parts_of
from avsrbench.reporting.macros import citation
from avsrbench.reporting.measures import EDITS, MEASURES, Measure
from avsrbench.reporting.selection import Selection, Sheets
from avsrbench.reporting.stored import StoredCell, parse_cells
from avsrbench.reporting.tables import fill
from avsrbench.scoring.intervals import Counts

FORMAT = {"format": "avsrbench audit", "version": 1}


class Auditor:
    def __init__(self, results: Results, thorough: bool) -> None:
        self._results, self._thorough = results, thorough
        self._checker = Checker(results, thorough)
        self._stored, self._rescored = Sheets(results.folder), Rescored(results)

    def audit(self, stored: StoredCell) -> dict[str, Any]:
        file = self._results.tables[stored.address.table]
        table = self._results.job(file)
        assert table
        findings = self._checker.of_cell(stored)
        # The stored counts follow from the hypotheses as long as every hash holds, and scoring takes seconds.
        sheets = self._rescored if self._thorough or any(f.kind != "config" for f in findings) else self._stored
        findings += [finding for output in table["outputs"] for finding in self._checker.of_output(table, output)]
        now, parts = None, []
        try:
            now = self._recompute(stored, sheets)
            parts = [self._part(part, sheets) for part in parts_of(stored.spec)]
        except UNREADABLE as error:
            findings.append(Finding("differs", file, f"cannot be computed again: {error}"))
        fields = differing_fields(stored, now) if now else []
        if now and fields:
            changes = (f"{name} {stored.fields[name]} and not {now.fields[name]}" for name in fields)
            findings.append(Finding("differs", file, f"holds {', '.join(changes)}"))
        counts = ("errors", "words", "ci_low", "ci_high", "utterances", "excluded")
        return {
            **summary(stored),
            **{name: _number(stored.fields[name]) for name in counts},
            **{name: stored.fields[name] or None for name in ("origin", "resampled", "note")},
            "interval": stored.cell.printed_interval or None,
            "formula": formula(stored.spec) if stored.utterance is None else "text, as it stands in the files below",
            "recomputed": now and now.cell.value,
            "agrees": bool(now) and not fields,
            "stale": any(finding.kind != "touched" for finding in findings),
            "findings": [{**asdict(finding), "message": str(finding)} for finding in findings],
            "parts": [part for part in parts if part],
            "sources": [trail(self._results, name, _runs(sheets, name)) for name in files_behind(stored.spec)],
            "job": job_summary(table),
            "latex": citation(stored.address),
        }

    def checked(self) -> dict[str, Any]:
        """How far the audits so far have looked."""
        config = self._checker.config
        files = {how: list(names) for how, names in self._checker.hasher.how.items() if names}
        return {"files": files, "config": config is not None, "not_listed": config.not_listed if config else []}

    def _recompute(self, stored: StoredCell, sheets: Sheets) -> StoredCell:
        if stored.utterance is None:
            fields = csv_row(stored.address.row, stored.address.column, compute(stored.spec, sheets))
            return StoredCell(stored.address, fields, stored.spec)
        layout = self._results.layout(stored.address.table)
        return parse_cells(csv_text(fill(layout, sheets)), layout)[stored.address]

    def _part(self, part: Spec, sheets: Sheets) -> dict[str, Any] | None:
        if "sources" not in part:
            return None if "empty" in part else {"title": part_title(part), "value": part["value"]}
        try:
            rows = select(part, sheets)
        except NotAvailableError:
            return None
        ids, reasons = (rows.with_excluded(name).tolist() for name in ("id", "excluded"))
        found = {
            "title": part_title(part),
            "exclusions": [{"id": id, "reason": reason} for id, reason in zip(ids, reasons, strict=True) if reason],
            "faceless": rows["id"][rows["method"] == "no face"].tolist(),
            "utterances": {"id": rows["id"].tolist()},
        }
        measure = MEASURES[part["measure"]]
        if measure.rate and rows.utterances:
            with suppress(NotAvailableError):  # the cell is a dash, and says why
                found |= _sums(measure, measure.rate.counts(rows), rows)
        return found


def _sums(measure: Measure, counts: Counts, rows: Selection) -> dict[str, Any]:
    """What a rate is made of, with the worst utterances first."""
    assert measure.rate
    timed = measure.about == "timing"
    columns = {"seconds": counts.errors} if timed else {"errors": counts.errors, "words": counts.lengths}
    worst = np.argsort(-counts.errors, kind="stable")
    return {
        "utterances": {name: column[worst].tolist() for name, column in {"id": rows["id"], **columns}.items()},
        **{name: column.sum().item() for name, column in columns.items()},
        **({} if timed else {"unit": measure.rate.unit, **{edit: rows.total(edit) for edit in EDITS}}),
    }


def summary(stored: StoredCell) -> dict[str, Any]:
    return {**stored.address._asdict(), "value": stored.cell.value, "printed": stored.cell.printed}


def audit_text(audit: Mapping[str, Any], shown: int | None) -> str:
    messages = [finding["message"] for finding in audit["findings"]]
    verdict = "STALE" if audit["stale"] else "possibly stale" if messages else "up to date"
    if audit["recomputed"] is not None or audit["agrees"]:
        verdict += "; recomputed, and the same" if audit["agrees"] else f"; recomputed as {audit['recomputed']}"
    interval = f" {audit['interval']}, 95% over {audit['resampled']}" if audit["interval"] else ""
    head: list[Section] = [
        ("Value", [audit["printed"] + interval, *filter(None, [audit["note"]])]),
        ("Status", [verdict, *_first(messages, shown and 3 * shown)]),
        ("Origin", [audit["origin"] or "none"]),
        ("Formula", [audit["formula"]]),
    ]
    names = ("A", "B") if len(audit["parts"]) > 1 else ("Counts",)
    head += [(name, list(_part_lines(part, shown))) for name, part in zip(names, audit["parts"], strict=False)]
    head += [("Table code", list(code_lines([audit["job"]], shown))), ("LaTeX", [audit["latex"]])]
    blocks = [_block(f"{audit['table']} [{audit['row']}] [{audit['column']}]", head)]
    blocks += [_block(f"From {source['file']}", sections(source, shown)) for source in audit["sources"]]
    return "\n\n".join(blocks)


def checked_text(checked: Mapping[str, Any], shown: int | None) -> str:
    lines = [
        f"{how}: {len(names):,}" + ("" if how == REHASHED else f" ({some_of(names, shown or len(names))})")
        for how, names in checked["files"].items()
    ]
    other = [] if checked["config"] else ["no config was given, so settings were not compared with one"]
    if checked["not_listed"]:
        other.append(f"{', '.join(checked['not_listed'])}: no folder has changed, so transcripts were not read again")
    if checked["not_listed"] or checked["files"].keys() - {REHASHED}:
        lines.append("--thorough and `avsrbench verify` take no short cut")
    return _block("Checked", [("Files", lines), ("Config", other)])


def _part_lines(part: Mapping[str, Any], shown: int | None) -> Iterator[str]:
    yield part["title"]
    if "utterances" not in part:
        return
    utterances = part["utterances"]
    if "errors" in part:
        edits = ", ".join(f"{part[edit]:,} {edit}" for edit in EDITS)
        yield f"{part['errors']:,} errors / {part['words']:,} {part['unit']} (words: {edits})"
    counts = map(len, (utterances["id"], part["exclusions"], part["faceless"]))
    yield "{:,} utterances, {:,} excluded, {:,} faceless".format(*counts)
    if "errors" in part:
        worst = zip(*(utterances[name][:shown] for name in ("id", "errors", "words")), strict=True)
        yield from (f"worst: {id} ({errors} / {words})" for id, errors, words in worst if errors or not shown)
    if "seconds" in part:
        slowest = zip(utterances["id"][:shown], utterances["seconds"], strict=False)
        yield f"{part['seconds']:,.4f} s in all"
        yield from (f"slowest: {id} ({1000 * seconds:,.1f} ms)" for id, seconds in slowest)
    for reason, count in Counter(one["reason"] for one in part["exclusions"]).most_common(shown):
        ids = [one["id"] for one in part["exclusions"] if one["reason"] == reason]
        yield f"excluded: {some_of(ids, shown or count)}: {reason}"


def _first(lines: list[str], shown: int | None) -> list[str]:
    return lines if shown is None or len(lines) <= shown else [*lines[:shown], f"and {len(lines) - shown:,} more"]


def _block(title: str, parts: list[Section]) -> str:
    lines = (f"{'' if n else heading:12}{line}" for heading, own in parts for n, line in enumerate(own))
    return title + "\n" + textwrap.indent("\n".join(lines), "  ")


def _runs(sheets: Sheets, file: str) -> list[dict[str, Any]]:
    with suppress(*UNREADABLE):
        return sheets[file].runs
    return []


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return int(text) if text.isdecimal() else float(text)
    return None
