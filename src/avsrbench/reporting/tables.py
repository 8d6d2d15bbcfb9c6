"""Fills a layout with values, and says in notes where they came from."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from avsrbench.collector import collector_paused
from avsrbench.crops import GUESSED_TALKERS
from avsrbench.errors import counted, some_of
from avsrbench.records import stable_hash
from avsrbench.reporting.catalog import NotAvailableError
from avsrbench.reporting.cells import DASH, ORIGINS, Cell, compute, origin_of, select
from avsrbench.reporting.layout import Layout, Spec, parts_of, sources_of
from avsrbench.reporting.measures import MEASURES
from avsrbench.reporting.selection import Sheets
from avsrbench.scoring.intervals import FEWEST_GROUPS

ORIGIN_NOTES = {
    "synthetic": "synthetic (generated faces and voices, which say nothing about real speech)",
    "imported": "imported (decoded elsewhere, scored here)",
    "measured": "measured in this run",
    "quoted": "quoted (stated, not measured)",
}
_METHOD_NOTES = {
    "mesh": "MediaPipe face mesh",
    "key points": "MediaPipe detector key points",
    "retinaface dlib": "RetinaFace and dlib",
    "retinaface fan": "RetinaFace and FAN",
    "user landmarks": "supplied 68-point landmarks",
    "as given": "supplied crops",
}


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    stub: list[str]  # the headings over the row labels
    rows: list[list[str]]  # each row's labels, outermost first
    columns: list[list[str]]
    cells: list[list[Cell]]
    notes: list[str]

    def keyed(self) -> Iterator[tuple[str, str, Cell]]:
        """Each cell, with the names that its row and column have in the CSV."""
        for row, cells in zip(self.rows, self.cells, strict=True):
            yield from ((key(row), key(column), cell) for column, cell in zip(self.columns, cells, strict=True))


def key(labels: list[str]) -> str:
    return " / ".join(labels)


@collector_paused()
def fill(layout: Layout, sheets: Sheets) -> Table:
    rows, columns = layout["rows"], layout["columns"]
    if "examples" in layout or "list" in layout:
        columns = [["Reference"], *columns] if "examples" in layout else [[label] for label in layout["list"].values()]
        lines = [
            ([*labels, *own_labels], cells)
            for labels, specs in zip(rows, layout["cells"], strict=True)
            for own_labels, cells in _utterance_rows(layout, specs, sheets, len(columns))
        ]
        rows, cells = [labels for labels, _ in lines], [cells for _, cells in lines]
    else:
        cells = [[compute(spec, sheets) for spec in specs] for specs in layout["cells"]]
    every = [cell for line in cells for cell in line]
    origins = {cell.origin for cell in every} | {origin_of(s) for row in layout["cells"] for s in row if sources_of(s)}
    caption = " ".join([layout["caption"], *_provenance(origins, every), *_rules(layout, every)])
    notes = [*layout["notes"], *_notes(every), *_unequal_sets(layout, cells)] if cells else ["There are none."]
    return Table(layout["name"], caption, layout["stub"], rows, columns, cells, notes)


def _utterance_rows(
    layout: Layout, specs: list[Spec], sheets: Sheets, width: int
) -> list[tuple[list[str], list[Cell]]]:
    try:
        if "examples" in layout:
            return _examples(specs, sheets, **layout["examples"])
        rows = select(specs[0], sheets)
        rows.check_fields(layout["list"])
        fields = [rows.with_excluded(name).tolist() for name in ("id", *layout["list"])]
        origin = origin_of(specs[0])
        return [([id], [Cell(_text(value), origin) for value in values]) for id, *values in zip(*fields, strict=True)]
    except NotAvailableError as reason:
        return [([], [Cell(note=str(reason))] * width)] if "examples" in layout else []


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _examples(specs: list[Spec], sheets: Sheets, count: int = 4, seed: int = 0) -> list[tuple[list[str], list[Cell]]]:
    """Of the utterances with an error in any column, those whose ids come first in a seeded order."""
    filled = [spec for spec in specs if "empty" not in spec] or specs[:1]
    selections = [select(spec, sheets) for spec in filled]
    said = [dict(zip(rows["id"], rows["hypothesis"], strict=True)) for rows in selections]
    references = dict(zip(selections[0]["id"], selections[0]["reference"], strict=True))
    wrong = [id for id, text in references.items() if any(texts.get(id, text) != text for texts in said)]

    def hypothesis(spec: Spec, id: str) -> Cell:
        text = said[filled.index(spec)].get(id) if spec in filled else None
        return Cell(note=spec.get("empty", "not scored")) if text is None else Cell(text, origin_of(spec))

    return [
        ([id], [Cell(references[id], origin_of(filled[0])), *(hypothesis(spec, id) for spec in specs)])
        for id in sorted(wrong, key=lambda id: stable_hash(seed, id))[:count]
    ]


def _provenance(origins: set[str], cells: list[Cell]) -> Iterator[str]:
    if not any(cell.origin == "quoted" and not isinstance(cell.value, str) for cell in cells):
        origins = origins - {"quoted"}  # words are not results
    if described := [ORIGIN_NOTES[origin] for origin in ORIGINS if origin in origins]:
        yield f"Origin: {'; '.join(described)}."
    if methods := [note for method, note in _METHOD_NOTES.items() if any(cell.methods[method] for cell in cells)]:
        chosen = any(talker != "given" for cell in cells for talker in cell.talkers)
        yield f"Crops: {', '.join(methods)}{', following the active speaker (LR-ASD)' * chosen}."


def _rules(layout: Layout, cells: list[Cell]) -> Iterator[str]:
    """How the measures that the table shows were taken."""
    filled = (spec for spec, cell in zip(chain(*layout["cells"]), cells, strict=False) if cell.value is not None)
    rules = (MEASURES[part["measure"]].rules for spec in filled for part in parts_of(spec) if "sources" in part)
    yield from filter(None, dict.fromkeys(rules))
    if devices := sorted({device for cell in cells for device in cell.timed_on}):
        yield f"Timed one clip at a time, after warm-up, on {'; '.join(devices)}."


def _unequal_sets(layout: Layout, cells: list[list[Cell]]) -> Iterator[str]:
    """An import with its own references need not cover the same utterances as the rows beside it."""
    sizes = defaultdict(set)
    for spec, cell in zip(chain(*layout["cells"]), chain(*cells), strict=False):
        if cell.words is not None:
            corpora = tuple(source["corpus"] for source in spec["sources"])
            sizes[corpora, str(spec["where"]), spec["sources"][0].get("condition")].add(
                (cell.utterances or 0) + (cell.excluded or 0)
            )
    for (corpora, *_), counts in sizes.items():
        if len(counts) > 1:
            yield f"Cells on {', '.join(corpora)} differ in their utterances: {min(counts):,} to {max(counts):,}."


def _notes(cells: list[Cell]) -> Iterator[str]:
    resampled = {cell.interval.by_speaker for cell in cells if cell.interval}
    few = f"fewer than {FEWEST_GROUPS} speakers"
    if resampled == {True}:
        yield "Brackets: 95% bootstrap interval over speakers."
    elif resampled == {False}:
        yield f"Brackets: 95% bootstrap interval over utterances, as there are {few}; no difference is marked."
    elif resampled:
        yield f"Brackets: 95% bootstrap interval over speakers; \N{DAGGER} over utterances, where there are {few}."
    if any(cell.marked for cell in cells):
        yield "* The interval of this difference excludes zero."
    excluded = max((cell.excluded or 0 for cell in cells), default=0)
    faceless = max((cell.methods["no face"] for cell in cells), default=0)
    if excluded or faceless:
        yield f"In any one cell, up to {counted(excluded, 'clip')} excluded, and {faceless:,} scored without a face."
    if guessed := max((sum(cell.talkers[why] for why in GUESSED_TALKERS) for cell in cells), default=0):
        yield f"In any one cell, up to {counted(guessed, 'clip')} with no active speaker; the likeliest face is used."
    if reasons := dict.fromkeys(cell.note for cell in cells if cell.value is None):
        yield f"A dash ({DASH}): {some_of(reasons, 8, separator='; ')}."
