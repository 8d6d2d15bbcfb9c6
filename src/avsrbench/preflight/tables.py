"""Which tables and figures will be filled, and why the others will not."""

from collections import Counter
from collections.abc import Iterator

from avsrbench.errors import UserError, some_of
from avsrbench.preflight.survey import Finding, Survey, fault
from avsrbench.reporting.catalog import NotAvailableError, Run
from avsrbench.reporting.layout import Spec, files_of, parts_of, sources_of
from avsrbench.reporting.measures import EDITS, MEASURES
from avsrbench.reporting.selection import Selection, Sheets
from avsrbench.scoring.sheets import Sheet

_FOUND_BY_JOBS = {*EDITS, "method", "reference", "hypothesis", "words", "characters", "truncated", "repeats"}


def check_tables(survey: Survey, kind: str) -> Iterator[Finding]:
    """`kind` is table or figure. Those with the same outlook share a line."""
    sheets = Sheets(survey.paths.results)
    sheets.update({corpus: Sheet.of_manifest(rows) for corpus, rows in survey.rows.items()})
    outlooks: dict[str, list[str]] = {"filled": []}
    for name in survey.config.tables if kind == "table" else survey.config.figures:
        try:
            outlooks.setdefault(_outlook(survey, sheets, kind, name), []).append(name)
        except UserError as error:
            yield fault(name, error)
    for outlook, names in outlooks.items():
        if names:
            yield Finding("ok" if outlook == "filled" else "note", ", ".join(names), outlook)


def _outlook(survey: Survey, sheets: Sheets, kind: str, name: str) -> str:
    layout = survey.plan.layout(kind, name)
    cells = [spec for row in layout["cells"] for spec in row if "value" not in spec]  # a stated value is no result
    if any(_is_faulty(survey, source) for spec in cells for source in sources_of(spec)):
        return "held up by a fault above"
    gaps = Counter(reason for spec in cells if (reason := _why_empty(spec, sheets)))
    reasons = some_of([reason for reason, _ in gaps.most_common()], 2, separator="; ")
    if not files_of(layout) or gaps.total() == len(cells):
        return f"empty: {reasons or 'the config has nothing for its rows or columns'}"
    if "by_name" in layout:
        return f"built only by name: {layout['by_name']}"
    return f"{len(cells) - gaps.total()} of {len(cells)} cells: {reasons}" if gaps else "filled"


def _is_faulty(survey: Survey, source: dict[str, str]) -> bool:
    run = Run(*(source.get(part, "") for part in Run._fields))
    return run in survey.faulty_runs or (run.corpus in survey.faulty_corpora and not source.get("imported"))


def _why_empty(spec: Spec, sheets: Sheets) -> str | None:
    if len(parts := parts_of(spec)) > 1:
        return next(filter(None, (_why_empty(part, sheets) for part in parts)), None)
    if "empty" in spec or not spec.get("sources") or not MEASURES[spec["measure"]].rate:
        return spec.get("empty")
    if any(source["corpus"] not in sheets or source.get("imported") for source in spec["sources"]):
        return None
    # The filters are tried on the listings, except those on what only cropping or scoring tells.
    listings = [source | {"file": source["corpus"]} for source in spec["sources"]]
    timed = all(any(sheets[source["file"]].columns["seconds"]) for source in listings)
    unknown = _FOUND_BY_JOBS - set(sheets[listings[0]["file"]].attributes)
    where = {key: value for key, value in spec["where"].items() if key not in unknown and (timed or key != "seconds")}
    try:
        return None if Selection(sheets, listings, where).utterances else "no utterance passes a cell's filters"
    except NotAvailableError as reason:
        return str(reason)
