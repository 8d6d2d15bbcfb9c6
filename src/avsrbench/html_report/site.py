"""Writes the report's folder."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2

from avsrbench.collector import collector_paused
from avsrbench.evidence.results import Results
from avsrbench.html_report.clips import write_clips
from avsrbench.html_report.data import TableData, own_counts, sheet_data, write_script
from avsrbench.reporting.formats import interval_text, needs_daggers, stub_depth, without_repeats
from avsrbench.reporting.layout import sources_of
from avsrbench.reporting.selection import Sheets, is_manifest
from avsrbench.reporting.stored import Address, spec_at
from avsrbench.reporting.tables import Table, fill

_PAGE = Path(__file__).with_name("page")
_ROWS_SHOWN = 400  # a table may list thousands of clips


@collector_paused()
def write_report(results: Results, files: Sequence[str], folder: Path) -> None:
    """`files` are the CSV files of the tables and figures, in the order of the page."""
    for name in ("data", "clips", "files"):
        (folder / name).mkdir(parents=True)
    for name in ("report.css", "report.js"):
        shutil.copyfile(_PAGE / name, folder / name)
    names = {file: name for name, file in results.tables.items()}
    sources = {
        source["file"]: {**source, **(job.run._asdict() if job and job["stage"] == "score" else {})}
        for file in files
        for specs in results.layout(names[file])["cells"]
        for spec in specs
        for source in sources_of(spec)
        for job in [results.job(source["file"])]
    }
    sheets, scripts = Sheets(results.folder), {file: f"sheet-{number}" for number, file in enumerate(sources)}
    measures: dict[str, set[str]] = defaultdict(set)  # that the tables take of each sheet
    shown = [
        _section(results, names[file], sheets, TableData(sheets, scripts, measures), folder, f"table-{number}")
        for number, file in enumerate(files)
    ]
    clips = {}
    for file, source in sources.items():
        if is_manifest(file):
            own = [name for name, one in sources.items() if one["corpus"] == source["corpus"] and sheets[name].has_text]
            clips[source["corpus"]] = write_clips(results.folder, file, [sheets[n] for n in own], folder / "clips")
    write_script(folder / "data", "clips", {"corpora": {name: list(own.items()) for name, own in clips.items()}})
    for file, script in scripts.items():
        counts = {"counts": own_counts(sheets, sources[file], measures[file])}
        write_script(folder / "data", script, sheet_data(results, sheets, file, sources, scripts) | counts)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(_PAGE), autoescape=True, trim_blocks=True)
    page = templates.get_template("index.html").render(title=results.folder.resolve().name, sections=shown)
    (folder / "index.html").write_text(page, encoding="utf-8")


def _section(results: Results, name: str, sheets: Sheets, data: TableData, folder: Path, script: str) -> dict[str, Any]:
    layout, job = results.layout(name), results.job(results.tables[name])
    assert job
    table = fill(layout, sheets)
    keyed = [(Address(name, row, column), cell) for row, column, cell in table.keyed()]
    cells = [data.cell(at, cell, *spec_at(layout, at)) for at, cell in keyed[: _ROWS_SHOWN * len(table.columns)]]
    write_script(folder / "data", script, {"cells": cells, "masks": list(data.masks)})
    copies = {Path(file).suffix[1:]: f"files/{file.replace('/', '-')}" for file in job["outputs"]}
    for file, copy in zip(job["outputs"], copies.values(), strict=True):
        shutil.copyfile(results.folder / file, folder / copy)
    depth, daggers = stub_depth(table), needs_daggers(table)
    return {
        "table": table,
        "script": script,
        "files": copies,
        "depth": depth,
        "head": _head(table),
        "rows": [
            (labels, [(cell, interval_text(cell, daggers)) for cell in line])
            for labels, line in zip(without_repeats(table.rows, depth), table.cells[:_ROWS_SHOWN], strict=False)
        ],
    }


def _head(table: Table) -> list[list[tuple[str, int]]]:
    """For each level of the column headings, each label and how many columns it spans."""
    levels = max(map(len, table.columns), default=1)
    columns = [[""] * (levels - len(column)) + column for column in table.columns]
    return [
        [(labels[-1], len(list(members))) for labels, members in groupby(column[: level + 1] for column in columns)]
        for level in range(levels)
    ]
