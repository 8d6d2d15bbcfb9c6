"""Puts the papers' figures into the declarations: as the table `published`, and as quoted rows of others."""

from collections.abc import Iterator, Mapping
from typing import Any


def with_published(tables: Mapping[str, Any], data: Mapping[str, Any]) -> dict[str, Any]:
    """From the contents of config/tables.yaml and config/published.yaml."""
    quoting = {
        name: table | {"rows": [_with_quotes(row, data) for row in table["rows"]]} for name, table in tables.items()
    }
    return quoting | {"published": declare_published(data)}


def declare_published(data: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "caption": "The papers' figures beside this run's; WER (%) unless the cell says otherwise",
        "notes": data["notes"],
        "every_model": True,
        "stub": ["Table", "Row", "Cell"],
        "rows": [
            {"label": title, **source.get("select", {}), "then": list(_rows(source, data["labels"]))}
            for title, source in data["sources"].items()
        ],
        "columns": [
            {"measure": "quoted"},
            {"label": "This run"},
            {"label": "Difference", "difference": [{}, {"measure": "quoted"}]},
            {"measure": "note"},
        ],
    }


def _rows(source: Mapping[str, Any], labels: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    for name in source["values"]:
        notes = source.get("notes", {}).get(name, {})
        cells = [
            {"label": label, **selector, "quoted": value, "note": notes.get(label, "")}
            for label, selector, value in _figures(source, name)
        ]
        having = source.get("having", {}).get(name)
        selected = {"having": having} if having else {source.get("rows_are", "model"): name}
        yield {"label": labels.get(name, name), **selected, "then": cells}


def _with_quotes(row: Mapping[str, Any], data: Mapping[str, Any]) -> Mapping[str, Any]:
    """A row with `quotes: {SOURCE: [NAME, ...]}` gets a row of that source's figures for each name."""
    quoted = [
        {
            "label": data["labels"][name],
            "quoted": {cell.get("measure", "wer"): value for _, cell, value in _figures(data["sources"][title], name)},
        }
        for title, names in row.get("quotes", {}).items()
        for name in names
    ]
    return {"label": row["label"], "then": quoted} if quoted else row


def _figures(source: Mapping[str, Any], name: str) -> Iterator[tuple[str, Mapping[str, Any], float]]:
    for (label, selector), value in zip(source["columns"].items(), source["values"][name], strict=True):
        if value is not None:
            yield label, selector, value
