"""Turns a table's declaration into a layout: its headers, and for each cell the files and filters that give it.

A layout is plain data. It is known before any job runs, and it is stored in the table's provenance, so that any
cell can be computed again without the config.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from avsrbench.errors import UserError, some_of, unknown
from avsrbench.reporting.catalog import Catalog, NotAvailableError, is_seeded_degradation
from avsrbench.reporting.headers import Declaration, Header, Selector, expand, merge
from avsrbench.reporting.measures import MEASURES

# One of {empty}, {value, origin}, {measure, sources, where}, {difference, absolute} and {ratio}.
Spec = dict[str, Any]
Layout = dict[str, Any]
# Where a `having` fits several models: the one that is taken, and the others.
Choices = dict[str, dict[str, None]]

_EVENTS = {"sensor events": "from a sensor", "simulated events": "simulated from video"}


def lay_out(name: str, declaration: Declaration, catalog: Catalog) -> Layout:
    catalog = catalog.for_table(name, declaration.get("every_model", False))
    base = dict(declaration.get("select", {}))
    rows = list(expand(declaration["rows"], catalog, in_rows=True))
    columns = list(expand(declaration["columns"], catalog, in_rows=False))
    choices: Choices = defaultdict(dict)
    cells = [[_spec(merge(base, row.selector, one.selector), catalog, choices) for one in columns] for row in rows]
    kept_rows, compares = _kept_rows(rows, columns, cells)
    kept_columns = _kept(columns, [any(sources_of(cells[row][n]) for row in kept_rows) for n in range(len(columns))])
    cells = [[cells[row][column] for column in kept_columns] for row in kept_rows]
    sources = [source for row in cells for spec in row for source in sources_of(spec)]
    layout = {
        "name": name,
        "caption": " ".join([declaration.get("caption", name).rstrip(".") + ".", *_kinds_of_events(sources, catalog)]),
        "notes": [*declaration.get("notes", []), *_condition_notes(sources, catalog), *_choice_notes(choices)],
    }
    for axis, headers, kept in (("rows", rows, kept_rows), ("columns", columns, kept_columns)):
        layout[axis] = [list(headers[index].labels) for index in kept]
        if len(set(map(tuple, layout[axis]))) < len(kept):
            raise UserError(f"Two {axis} of the table '{name}' have the same label. Give each its own `label`.")
    if any(catalog.models[source["model"]].get("by_name") for source in sources if "model" in source):
        layout["by_name"] = "it shows models that are marked `by_name`"
    elif sources and not compares:
        layout["by_name"] = "the config has none of the models or conditions that it is about"
    return layout | {
        "stub": declaration.get("stub", []),
        "x": [rows[index].x for index in kept_rows],
        "cells": cells,
        **{key: declaration[key] for key in ("examples", "list", "plot") if key in declaration},
    }


def parts_of(spec: Spec) -> list[Spec]:
    """The two sides of a difference or ratio; or else the cell itself."""
    return spec.get("difference") or spec.get("ratio") or [spec]


def sources_of(spec: Spec) -> list[dict[str, str]]:
    return [source for part in parts_of(spec) for source in part.get("sources", [])]


def files_of(layout: Layout) -> list[str]:
    """Relative to the results folder."""
    return sorted({source["file"] for row in layout["cells"] for spec in row for source in sources_of(spec)})


def is_fillable(layout: Layout) -> bool:
    """Whether `all_tables` builds it. Quoted figures alone fill no table."""
    return bool(files_of(layout)) and "by_name" not in layout


def _kept(headers: Sequence[Header], filled: Sequence[bool]) -> list[int]:
    return [index for index, header in enumerate(headers) if filled[index] or not header.optional or not any(filled)]


def _kept_rows(rows: Sequence[Header], columns: Sequence[Header], cells: list[list[Spec]]) -> tuple[list[int], bool]:
    """Also whether anything is filled beyond supporting rows and columns. If so, those stand only beside it."""
    own_columns = [index for index, column in enumerate(columns) if not column.supporting]
    filled = [any(sources_of(line[index]) for index in own_columns) for line in cells]
    groups = {
        row.labels[:-1][:1] for row, is_filled in zip(rows, filled, strict=True) if is_filled and not row.supporting
    }
    if not groups:
        return _kept(rows, [any(map(sources_of, line)) for line in cells]), False
    beside = [not row.supporting or row.labels[:-1][:1] in {(), *groups} for row in rows]
    return _kept(rows, [all(pair) for pair in zip(filled, beside, strict=True)]), True


def _kinds_of_events(sources: Sequence[Mapping[str, str]], catalog: Catalog) -> Iterator[str]:
    corpora: dict[str, dict[str, None]] = defaultdict(dict)
    for source in sources:
        for kind, words in _EVENTS.items():
            if kind in source.get("input", ""):
                corpora[words][catalog.corpora[source["corpus"]]["label"]] = None
    if corpora:
        yield "Events: " + "; ".join(f"{words} ({', '.join(names)})" for words, names in corpora.items()) + "."


def _condition_notes(sources: Sequence[Mapping[str, str]], catalog: Catalog) -> Iterator[str]:
    used = {source.get("condition") for source in sources}
    conditions = [condition for name, condition in catalog.conditions.items() if name in used]
    if seeded := [one["label"] for one in conditions if is_seeded_degradation(one)]:
        yield f"{', '.join(seeded)}: seeded degradations of the raw video before cropping, not recordings made so."
    if listed := [one["label"] for one in conditions if "ids" in one]:
        yield f"{', '.join(listed)}: the clips of the config's list, unchanged. They are part of the clean set too."


def _choice_notes(choices: Choices) -> Iterator[str]:
    if choices:
        taken = "; ".join(f"{model} is taken, and not {some_of(others)}" for model, others in choices.items())
        yield f"Where several models fit a row or a comparison, {taken}."


def _with_model(selector: Selector, catalog: Catalog, choices: Choices) -> Selector:
    """In place of its `having`."""
    model, *others = catalog.candidates(selector)
    if others and model != selector.get("model"):
        choices[model] |= dict.fromkeys(others)
    return merge(selector, {"model": model})


def _spec(selector: Selector, catalog: Catalog, choices: Choices) -> Spec:
    name = selector.get("measure", "wer")
    if name not in MEASURES:
        raise UserError(f"tables: {unknown('measure', name, MEASURES)}")
    try:
        if isinstance(selector.get("quoted"), Mapping):  # a row of figures, of which nothing is computed
            if "difference" in selector or name not in selector["quoted"]:
                raise NotAvailableError("no figure is quoted")
            return {"measure": name, "value": selector["quoted"][name], "origin": "quoted"}
        if "having" in selector and name not in ("quoted", "note"):
            selector = _with_model(selector, catalog, choices)
        if "difference" in selector:
            parts = _sides(selector, selector["difference"], catalog, choices)
            if any("ratio" in part for part in parts):
                raise NotAvailableError("a speed-up has no difference")
            return {"difference": parts, "absolute": selector.get("absolute", False)}
        if name == "speed_up":
            if "against" not in selector:
                raise UserError("tables: say what a `speed_up` is `against`, such as `against: {model: slow}`.")
            return {"ratio": _sides(selector | {"measure": "latency"}, [selector["against"], {}], catalog, choices)}
        if MEASURES[name].about == "config":
            return {"measure": name, **catalog.stated(name, selector)}
        return {"measure": name, "sources": catalog.sources(selector, MEASURES[name].about), "where": selector["where"]}
    except NotAvailableError as reason:
        return {"empty": str(reason)}


def _sides(selector: Selector, given: Sequence[Selector], catalog: Catalog, choices: Choices) -> list[Spec]:
    shared = {key: value for key, value in selector.items() if key not in ("difference", "absolute")}
    sides = [merge(shared, side) for side in given]
    if any("difference" in side for side in sides):
        raise UserError("tables: a `difference` cannot hold another one.")
    parts = [_spec(side, catalog, choices) for side in sides]
    one, other = ([source["corpus"] for source in sources_of(part)] for part in parts)
    if one and other and one != other and not any("corpus" in side for side in sides):
        # Each side would pool whatever it has results on.
        if not (common := [corpus for corpus in one if corpus in other]):
            raise NotAvailableError("its two sides share no corpus")
        parts = [_spec(side | {"corpus": common}, catalog, choices) for side in sides]
    if empty := next((part["empty"] for part in parts if "empty" in part), None):
        raise NotAvailableError(empty)
    return parts
