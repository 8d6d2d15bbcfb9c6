"""Computes one cell from its spec."""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from avsrbench.reporting.catalog import NotAvailableError
from avsrbench.reporting.layout import Spec, parts_of, sources_of
from avsrbench.reporting.measures import MEASURES
from avsrbench.reporting.selection import Selection, Sheets
from avsrbench.scoring.intervals import Counts, Interval, difference_interval, rate_interval

DASH, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"
ORIGINS = ("synthetic", "imported", "measured", "quoted")  # a cell made of several takes the first


@dataclass(frozen=True)
class Cell:
    value: float | str | None = None
    origin: str = ""
    note: str = ""  # why it is empty
    decimals: int = 0
    signed: bool = False
    is_comparison: bool = False  # a difference of two measured rates, which can be told from chance
    errors: int | None = None
    words: int | None = None  # or characters, visemes or trials
    interval: Interval | None = None
    utterances: int | None = None
    excluded: int | None = None
    methods: Counter[str] = field(default_factory=Counter)  # utterances by crop method
    talkers: Counter[str] = field(default_factory=Counter)  # by how their face was chosen, with `active_speaker`
    timed_on: frozenset[str] = frozenset()  # devices

    @property
    def printed(self) -> str:
        if self.value is None or isinstance(self.value, str):
            return DASH if self.value is None else self.value
        return _number(self.value, self.decimals, self.signed)

    @property
    def printed_interval(self) -> str:
        if self.interval is None:
            return ""
        decimals = 1 if self.decimals <= 2 else self.decimals
        return f"[{_number(self.interval.low, decimals)}, {_number(self.interval.high, decimals)}]"

    @property
    def marked(self) -> bool:
        return self.is_comparison and self.interval is not None and self.interval.excludes_zero


def compute(spec: Spec, sheets: Sheets) -> Cell:
    if (key := repr(spec)) not in sheets.computed:
        sheets.computed[key] = _compute(spec, sheets)
    return sheets.computed[key]


def _compute(spec: Spec, sheets: Sheets) -> Cell:
    try:
        if "difference" in spec:
            return _difference(spec, sheets)
        if "ratio" in spec:
            return _ratio(spec, sheets)
        cell, counts = _single(spec, sheets)
        return replace(cell, interval=rate_interval(counts)) if counts else cell
    except NotAvailableError as reason:
        return Cell(note=str(reason))


def select(spec: Spec, sheets: Sheets) -> Selection:
    if "empty" in spec:
        raise NotAvailableError(spec["empty"])
    return Selection(sheets, spec["sources"], spec["where"])


def origin_of(spec: Spec) -> str:
    return _first_origin(source["origin"] for source in sources_of(spec))


def decimals_of(spec: Spec) -> int:
    first = parts_of(spec)[0]
    return 0 if "empty" in first or isinstance(first.get("value"), int) else MEASURES[first["measure"]].decimals


def _first_origin(origins: Iterable[str]) -> str:
    return min(origins, key=ORIGINS.index)


def _single(spec: Spec, sheets: Sheets) -> tuple[Cell, Counts | None]:
    if "value" in spec:
        return Cell(spec["value"], spec["origin"], decimals=decimals_of(spec)), None
    rows, measure = select(spec, sheets), MEASURES[spec["measure"]]
    cell = Cell(
        origin=origin_of(spec),
        decimals=measure.decimals,
        utterances=rows.utterances,
        excluded=rows.excluded,
        methods=Counter(filter(None, rows["method"].tolist())),
        talkers=Counter(filter(None, rows["talker"].tolist())),
    )
    if measure.compute:
        return replace(cell, value=measure.compute(rows)), None
    if not rows.utterances:
        reason = f"every utterance is excluded ({rows.with_excluded('excluded')[0]})" if rows.excluded else ""
        return replace(cell, origin="", note=reason or "no utterance passes the cell's filters"), None
    assert measure.rate
    counts = measure.rate.counts(rows)
    if not counts.lengths.sum():
        unit = measure.rate.unit
        raise NotAvailableError("the references are all empty" if unit == "words" else f"there are no {unit}")
    if measure.about == "timing":
        return replace(cell, value=counts.value, timed_on=frozenset(map(_device, rows.runs))), counts
    return replace(cell, value=counts.value, errors=int(counts.errors.sum()), words=int(counts.lengths.sum())), counts


def _device(run: Mapping[str, Any]) -> str:
    threads = run.get("threads")
    return run["device"] + (f" with {threads} thread{'s' * (threads > 1)}" if threads else "")


def _ratio(spec: Spec, sheets: Sheets) -> Cell:
    (first, first_counts), (second, second_counts) = (_single(part, sheets) for part in spec["ratio"])
    if not (first_counts and second_counts):
        raise NotAvailableError(first.note or second.note)
    if first.timed_on != second.timed_on:
        raise NotAvailableError("the two were timed on different devices")
    same = operator.eq(*spec["ratio"])
    interval = None if same else difference_interval(first_counts, second_counts, operator.truediv)
    return replace(second, value=first_counts.value / second_counts.value, interval=interval, origin=origin_of(spec))


def _difference(spec: Spec, sheets: Sheets) -> Cell:
    (first, first_counts), (second, second_counts) = (_single(part, sheets) for part in spec["difference"])
    if not isinstance(first.value, int | float) or not isinstance(second.value, int | float):
        raise NotAvailableError(first.note or second.note or "only numbers have a difference")
    value, interval = first.value - second.value, None
    if first_counts and second_counts:
        interval = None if operator.eq(*spec["difference"]) else difference_interval(first_counts, second_counts)
    elif first_counts and (own := compute(spec["difference"][0], sheets).interval):  # against a fixed figure
        interval = replace(own, low=own.low - second.value, high=own.high - second.value)
    if spec["absolute"] and value < 0:
        value, interval = -value, interval and replace(interval, low=-interval.high, high=-interval.low)
    # Two modalities on the same utterances count them once; two views or groups count both.
    same = len({(str(part.get("where")), *(s["corpus"] for s in sources_of(part))) for part in spec["difference"]}) == 1
    combine = max if same else sum
    return Cell(
        value,
        _first_origin([first.origin, second.origin]),
        decimals=first.decimals,
        signed=not spec["absolute"],
        is_comparison=bool(first_counts and second_counts),
        interval=interval,
        utterances=combine([first.utterances or 0, second.utterances or 0]),
        excluded=combine([first.excluded or 0, second.excluded or 0]),
        methods=first.methods | second.methods if same else first.methods + second.methods,
        talkers=first.talkers | second.talkers if same else first.talkers + second.talkers,
        timed_on=first.timed_on | second.timed_on,
    )


def _number(value: float, decimals: int, signed: bool = False) -> str:
    signed = signed and round(value, decimals) != 0
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", MINUS)
