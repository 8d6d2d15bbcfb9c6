"""Declares the table that sets the papers' figures beside this run's."""

from collections.abc import Iterator, Mapping
from typing import Any


def declare_published(data: Mapping[str, Any]) -> dict[str, Any]:
    """From the contents of config/published.yaml."""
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
    for name, values in source["values"].items():
        notes = source.get("notes", {}).get(name, {})
        cells = [
            {"label": label, **selector, "quoted": value, "note": notes.get(label, "")}
            for (label, selector), value in zip(source["columns"].items(), values, strict=True)
            if value is not None
        ]
        yield {"label": labels[name], source.get("rows_are", "model"): name, "then": cells}
