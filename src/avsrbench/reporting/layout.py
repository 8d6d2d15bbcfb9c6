"""Turns a table's declaration into a layout: its headers, and for each cell the files and filters that give it.

A layout is plain data. It is known before any job runs, and it is stored in the table's provenance, so that any
cell can be computed again without the config.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from avsrbench.errors import UserError, unknown
from avsrbench.records import MODALITIES
from avsrbench.reporting.catalog import Catalog, NotAvailableError
from avsrbench.reporting.measures import MEASURES

Declaration = Mapping[str, Any]
Selector = dict[str, Any]
# One of {empty}, {value, origin}, {measure, sources, where} and {difference, absolute}.
Spec = dict[str, Any]
Layout = dict[str, Any]

_STRUCTURE = ("label", "each", "then", "x")


@dataclass(frozen=True)
class _Header:
    labels: tuple[str, ...]
    selector: Selector
    optional: bool  # made by `each`, so left out if nothing fills it
    x: float | None


def lay_out(name: str, declaration: Declaration, catalog: Catalog) -> Layout:
    catalog = catalog.for_table(None if declaration.get("every_model") else name)
    base = dict(declaration.get("select", {}))
    layout = {"name": name, "caption": declaration.get("caption", name), "notes": declaration.get("notes", [])}
    rows = list(_headers(declaration["rows"], catalog, in_rows=True))
    columns = list(_headers(declaration["columns"], catalog, in_rows=False))
    cells = [[_spec(_merge(base, row.selector, column.selector), catalog) for column in columns] for row in rows]
    kept_rows, kept_columns = _kept(rows, cells), _kept(columns, list(zip(*cells, strict=True)) or [()] * len(columns))
    for axis, headers, kept in (("rows", rows, kept_rows), ("columns", columns, kept_columns)):
        layout[axis] = [list(headers[index].labels) for index in kept]
        if len(set(map(tuple, layout[axis]))) < len(kept):
            raise UserError(f"Two {axis} of the table '{name}' have the same label. Give each its own `label`.")
    return layout | {
        "stub": declaration.get("stub", []),
        "x": [rows[index].x for index in kept_rows],
        "cells": [[cells[row][column] for column in kept_columns] for row in kept_rows],
        **{key: declaration[key] for key in ("examples", "list", "plot") if key in declaration},
    }


def sources_of(spec: Spec) -> list[dict[str, str]]:
    return [source for part in spec.get("difference", [spec]) for source in part.get("sources", [])]


def files_of(layout: Layout) -> list[str]:
    """Relative to the results folder. A layout without any is one that the config cannot fill."""
    return sorted({source["file"] for row in layout["cells"] for spec in row for source in sources_of(spec)})


def _headers(items: Sequence[Declaration], catalog: Catalog, in_rows: bool) -> Iterator[_Header]:
    for item in items:
        own = {key: value for key, value in item.items() if key not in _STRUCTURE}
        kind = item.get("each")
        # A paper's table keeps its three modality columns, filled or not.
        optional = kind is not None and (in_rows or kind != "modality")
        choices = (
            _each(kind, catalog) if kind else [((str(item.get("label", _label(own, catalog))),), {}, item.get("x"))]
        )
        for own_labels, chosen, x in choices:
            labels = (str(item["label"]), *own_labels) if kind and "label" in item else own_labels
            inner = _headers(item["then"], catalog, in_rows) if "then" in item else [_Header((), {}, False, None)]
            for header in inner:
                selector = _merge(own, chosen, header.selector)
                place = x if header.x is None else header.x
                yield _Header(labels + header.labels, selector, optional or header.optional, place)


def _each(kind: str, catalog: Catalog) -> list[tuple[tuple[str, ...], Selector, float | None]]:
    if kind == "modality":
        return [((modality.upper(),), {"modality": modality}, None) for modality in MODALITIES]
    if kind in ("model", "corpus"):
        entries = catalog.models if kind == "model" else catalog.corpora
        return [((entry["label"],), {kind: name}, None) for name, entry in entries.items()]
    # A condition's clean counterpart is on the same corpora, so that their difference means something.
    chosen = [(one, {"condition": name, "corpora_under": name}) for name, one in catalog.conditions.items()]
    if kind == "noise":
        return [((one["series"], f"{one['snr']:g} dB"), own, one["snr"]) for one, own in chosen if "noise" in one]
    return [((one["label"],), own, None) for one, own in chosen if kind == "condition" or "noise" not in one]


def _label(selector: Selector, catalog: Catalog) -> str:
    words = [
        *(
            entries.get(selector[key], {}).get("label", selector[key])
            for key, entries in (
                ("model", catalog.models),
                ("corpus", catalog.corpora),
                ("condition", catalog.conditions),
            )
            if isinstance(selector.get(key), str)
        ),
        *([selector["modality"].upper()] if "modality" in selector else []),
        *(f"{name} {value}" for name, value in selector.get("where", {}).items()),
        *([MEASURES[selector["measure"]].label] if selector.get("measure") in MEASURES else []),
    ]
    return " ".join(words) or ("Δ" if "difference" in selector else "All")


def _merge(*selectors: Selector) -> Selector:
    merged: Selector = {"where": {}}
    for selector in selectors:
        merged |= selector | {"where": merged["where"] | selector.get("where", {})}
    return merged


def _kept(headers: Sequence[_Header], lines: Sequence[Sequence[Spec]]) -> list[int]:
    filled = [any(map(sources_of, line)) for line in lines]
    return [index for index, header in enumerate(headers) if filled[index] or not header.optional or not any(filled)]


def _spec(selector: Selector, catalog: Catalog) -> Spec:
    if "difference" in selector:
        shared = {key: value for key, value in selector.items() if key not in ("difference", "absolute")}
        sides = [_merge(shared, side) for side in selector["difference"]]
        if any("difference" in side for side in sides):
            raise UserError("tables: a `difference` cannot hold another one.")
        parts = [_spec(side, catalog) for side in sides]
        one, other = ([source["corpus"] for source in sources_of(part)] for part in parts)
        if one and other and one != other and not any("corpus" in side for side in sides):
            # Each side would pool whatever it has results on.
            if not (common := [corpus for corpus in one if corpus in other]):
                return {"empty": "its two sides share no corpus"}
            parts = [_spec(side | {"corpus": common}, catalog) for side in sides]
        empty = next((part for part in parts if "empty" in part), None)
        return empty or {"difference": parts, "absolute": selector.get("absolute", False)}
    name = selector.get("measure", "wer")
    if name not in MEASURES:
        raise UserError(f"tables: {unknown('measure', name, MEASURES)}")
    try:
        if MEASURES[name].about == "config":
            return {"measure": name, **catalog.stated(name, selector)}
        return {"measure": name, "sources": catalog.sources(selector, MEASURES[name].about), "where": selector["where"]}
    except NotAvailableError as reason:
        return {"empty": str(reason)}
