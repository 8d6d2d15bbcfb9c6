"""What the page loads on demand. It comes as scripts, since a page opened from a file may not fetch anything."""

import base64
import json
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.evidence.results import Results
from avsrbench.evidence.trail import formula, part_title, sections, trail
from avsrbench.reporting.catalog import CLEAN, NotAvailableError
from avsrbench.reporting.cells import Cell, select
from avsrbench.reporting.layout import Spec, parts_of
from avsrbench.reporting.macros import citation
from avsrbench.reporting.measures import MEASURES
from avsrbench.reporting.selection import Selection, Sheets
from avsrbench.reporting.stored import Address
from avsrbench.scoring.counts import edit_scripts

FORMAT = {"format": "avsrbench report data", "version": 1}
_FILES_SHOWN = 4


def write_script(folder: Path, name: str, value: Mapping[str, Any]) -> None:
    # Browsers parse JSON much faster than the same data as code.
    text = json.dumps({**FORMAT, **value}, separators=(",", ":"))
    (folder / f"{name}.js").write_text(f"received({json.dumps(name)}, JSON.parse({json.dumps(text)}));\n")


class TableData:
    """The cells of one table. Which utterances a cell uses is a bit for each row of a sheet."""

    def __init__(self, sheets: Sheets, scripts: Mapping[str, str], measures: Mapping[str, set[str]]) -> None:
        """Adds to `measures` those that it meets, by their sheets."""
        self._sheets, self._scripts, self._measures = sheets, scripts, measures
        self.masks: dict[str, int] = {}

    def cell(self, address: Address, cell: Cell, spec: Spec, utterance: str | None) -> dict[str, Any]:
        counts = {"Errors": cell.errors, "Reference length": cell.words}
        counts |= {"Utterances": cell.utterances, "Excluded": cell.excluded}
        resampled = cell.interval and f"95%, over {'speakers' if cell.interval.by_speaker else 'utterances'}"
        command = ["avsrbench", "audit", address.table, "--row", address.row, "--column", address.column]
        command += ["--results", str(self._sheets.results)]
        facts = {
            "Formula": formula(spec) if utterance is None else None,
            **{name: f"{count:,}" for name, count in counts.items() if count is not None},
            "Interval": resampled and resampled + "; it excludes zero" * cell.marked,
            "Origin": cell.origin,
            "Note": cell.note,
            "Is it stale?": shlex.join(command),
            "LaTeX": citation(address),
        }
        return {
            **address._asdict(),
            "value": cell.printed,
            "interval": cell.printed_interval,
            "utterance": utterance,
            "facts": [[name, [text]] for name, text in facts.items() if text],
            "parts": [own for part in parts_of(spec) if (own := self._part(part))],
        }

    def _part(self, part: Spec) -> dict[str, Any] | None:
        if "sources" not in part:
            return None
        try:
            masks = select(part, self._sheets).expected
        except NotAvailableError:
            return None
        for source in part["sources"]:
            self._measures[source["file"]].add(part["measure"])
        packed = (base64.b64encode(np.packbits(mask, bitorder="little").tobytes()).decode() for mask in masks)
        return {
            "title": part_title(part),
            "measure": part["measure"],
            "scored": MEASURES[part["measure"]].about == "scores",
            "sources": [
                {"sheet": self._scripts[source["file"]], "mask": self.masks.setdefault(bits, len(self.masks))}
                for source, bits in zip(part["sources"], packed, strict=True)
            ],
        }


def own_counts(sheets: Sheets, source: Mapping[str, str], measures: Iterable[str]) -> dict[str, Any]:
    """For each rate that is not over words, which the page counts itself: its unit, and both numbers of every row."""
    rows, sheet = Selection(sheets, [source], {}), sheets[source["file"]]
    found = {}
    for name in sorted(measures):
        if (rate := MEASURES[name].rate) and rate.unit != "words" and rows.utterances:
            with suppress(NotAvailableError):
                counts, numbers = rate.counts(rows), np.zeros((2, len(sheet)))
                numbers[:, sheet.is_scored] = counts.errors, counts.lengths
                unit = None if MEASURES[name].about == "timing" else rate.unit
                found[name] = {"unit": unit, "errors": numbers[0].tolist(), "words": numbers[1].tolist()}
    return found


def sheet_data(
    results: Results, sheets: Sheets, file: str, sources: Mapping[str, Mapping[str, str]], scripts: Mapping[str, str]
) -> dict[str, Any]:
    """Its utterances, its provenance, and the sheets of the same model's other modalities."""
    sheet, own = sheets[file], sources[file]
    columns = {name: sheet.columns.get(name) for name in ("id", "speaker", "excluded", "reference", "hypothesis")}
    if sheet.has_text:
        columns["edits"] = edit_scripts(sheet.columns["reference"], sheet.columns["hypothesis"])
    # Under a condition that does not reach a modality, such as noise for VO, its clean sheet stands in.
    modalities = {
        other["modality"]: scripts[name]
        for condition in (CLEAN, own.get("condition"))
        for name, other in sources.items()
        if sheet.has_text
        and sheets[name].has_text
        and [other.get(key) for key in ("corpus", "model", "condition")] == [own["corpus"], own["model"], condition]
    }
    return {
        "file": file,
        **{key: own.get(key) for key in ("corpus", "modality", "condition")},
        "modalities": modalities,
        "provenance": sections(trail(results, file, sheet.runs), _FILES_SHOWN),
        **columns,
    }
