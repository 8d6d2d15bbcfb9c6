"""Checks settings against JSON Schema, and words the first mistake for a person."""

import re
from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from avsrbench.errors import UserError, unknown

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = Mapping[str, Any]

_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)


def validate(value: object, schema: Schema, where: str) -> None:
    from jsonschema import Draft202012Validator  # most modules want only `Schema`
    from jsonschema.exceptions import best_match

    errors = list(Draft202012Validator(schema).iter_errors(value))
    # A misspelt key also leaves a required one missing; the spelling is the cause.
    error = next((error for error in errors if error.validator == "additionalProperties"), best_match(errors))
    if error is not None:
        place = ".".join(str(step) for step in (where, *error.absolute_path) if step != "")
        raise UserError(f"{place or 'config'}: {_explain(error)}")


def with_defaults(given: Mapping[str, Any], properties: Mapping[str, Schema], where: str) -> dict[str, Any]:
    """The given settings, checked, plus the default of each one that was left out."""
    validate(dict(given), {"properties": properties, "additionalProperties": False}, where)
    return {name: rule["default"] for name, rule in properties.items() if "default" in rule} | dict(given)


def _explain(error: "ValidationError") -> str:
    schema: Any = error.schema
    instance: Any = error.instance
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        return unknown("key", next(key for key in instance if key not in known), known)
    if error.validator == "pattern" and "description" in schema:
        return f"'{instance}' is not {schema['description']}"
    if error.validator == "type" and isinstance(instance, str) and _NUMBER.fullmatch(instance):
        return f"YAML reads '{instance}' as text. Write a number without quotes or exponent, such as 0.001."
    if isinstance(instance, date):
        return f"YAML reads {instance} as a date. Put it in quotes."
    return error.message
