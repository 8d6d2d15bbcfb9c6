"""What `where` and `having` let through."""

from collections.abc import Mapping
from math import inf, nan
from typing import Any


def passes(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):
        return any(passes(value, one) for one in wanted)
    if isinstance(wanted, Mapping) and "present" in wanted:
        return (value is not None) == wanted["present"]
    if value is None or wanted is None:
        return value is wanted
    if isinstance(wanted, bool):  # YAML reads yes and no as truth values, and a spreadsheet's stay text
        return str(value).lower() in (("true", "yes") if wanted else ("false", "no"))
    if isinstance(wanted, str) and isinstance(value, str | float):  # in quotes, 1.10 is not 1.1
        return str(value) == wanted
    if isinstance(wanted, Mapping):
        number = _number(value)
        return number >= wanted.get("from", -inf) and wanted.get("above", -inf) < number < wanted.get("below", inf)
    return _number(value) == _number(wanted) or str(value).lower() == wanted


def _number(value: Any) -> float:
    try:
        return float(str(value))
    except ValueError:
        return nan
