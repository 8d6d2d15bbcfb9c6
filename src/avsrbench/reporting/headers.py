"""Expands the rows or columns of a table's declaration."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from avsrbench.records import MODALITIES
from avsrbench.reporting.catalog import Catalog, is_seeded_degradation
from avsrbench.reporting.measures import MEASURES

Declaration = Mapping[str, Any]
Selector = dict[str, Any]
_Choice = tuple[tuple[str, ...], Selector, float | None]

_STRUCTURE = ("label", "each", "then", "x", "supporting")


@dataclass(frozen=True)
class Header:
    labels: tuple[str, ...]
    selector: Selector
    optional: bool = False  # made by `each`, so left out if nothing fills it
    supporting: bool = False  # what the others are compared with, and no reason for the table by itself
    x: float | None = None


def expand(items: Sequence[Declaration], catalog: Catalog, in_rows: bool) -> Iterator[Header]:
    for item in items:
        own = {key: value for key, value in item.items() if key not in _STRUCTURE}
        kind, label = item.get("each"), item.get("label", [] if "each" in item else _label(own, catalog))
        labels = tuple(map(str, label if isinstance(label, list) else [label]))
        # A paper's table keeps its three modality columns, filled or not.
        optional = kind is not None and (in_rows or kind != "modality")
        having = own.pop("having", {}) if kind == "model" else {}
        for own_labels, chosen, x in _each(kind, catalog, having) if kind else [((), {}, item.get("x"))]:
            for inner in expand(item["then"], catalog, in_rows) if "then" in item else [Header((), {})]:
                yield Header(
                    labels + own_labels + inner.labels,
                    merge(own, chosen, inner.selector),
                    optional or inner.optional,
                    item.get("supporting", False) or inner.supporting,
                    x if inner.x is None else inner.x,
                )


def merge(*selectors: Selector) -> Selector:
    merged: Selector = {"where": {}}
    for selector in selectors:
        if "model" in selector:
            merged.pop("having", None)
        merged |= selector | {"where": merged["where"] | selector.get("where", {})}
    return merged


def _each(kind: str, catalog: Catalog, having: Mapping[str, Any]) -> list[_Choice]:
    if kind == "modality":
        return [((modality.upper(),), {"modality": modality}, None) for modality in MODALITIES]
    if kind == "model":
        return [((catalog.models[name]["label"],), {kind: name}, None) for name in catalog.models_having(having)]
    if kind == "corpus":
        return [((corpus["label"],), {kind: name}, None) for name, corpus in catalog.corpora.items()]
    # A condition's clean counterpart is on the same corpora, so that their difference means something.
    chosen = [(one, {"condition": name, "corpora_under": name}) for name, one in catalog.conditions.items()]
    if kind == "noise":
        return [((one["series"], f"{one['snr']:g} dB"), own, one["snr"]) for one, own in chosen if "noise" in one]
    return [
        ((one["label"] + " (seeded)" * is_seeded_degradation(one),), own, None)
        for one, own in chosen
        if kind in ("condition", _kind_of(one))
    ]


def _kind_of(condition: Mapping[str, Any]) -> str:
    if "noise" in condition:
        return "noise"
    return "degradation" if "ids" in condition or is_seeded_degradation(condition) else "probe"


def _label(selector: Selector, catalog: Catalog) -> str:
    named = {"model": catalog.models, "corpus": catalog.corpora, "condition": catalog.conditions}
    words = [
        *(
            entries.get(selector[key], {}).get("label", selector[key])
            for key, entries in named.items()
            if isinstance(selector.get(key), str)
        ),
        *([selector["modality"].upper()] if "modality" in selector else []),
        *(f"{name} {value}" for key in ("having", "where") for name, value in selector.get(key, {}).items()),
        *([MEASURES[selector["measure"]].label] if selector.get("measure") in MEASURES else []),
    ]
    return " ".join(words) or ("Δ" if "difference" in selector else "All")
