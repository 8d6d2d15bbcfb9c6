"""Text files: those that people save, and the JSON that the workflow keeps."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from avsrbench import limits
from avsrbench.errors import UserError


def read_text(path: Path, most_bytes: int = limits.TEXT_FILE_BYTES) -> str:
    """UTF-8 text, without a byte-order mark and with plain line ends."""
    limits.check(path, path.stat().st_size, most_bytes, "bytes")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def write_rows(path: Path, header: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]) -> None:
    """JSON lines. The first line is the header, which names the `format` and its `version`."""
    with path.open("w", encoding="utf-8") as file:
        file.write(json.dumps(header) + "\n")
        file.writelines(json.dumps(row) + "\n" for row in rows)


def read_rows(path: Path, expected: Mapping[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    try:
        with path.open(encoding="utf-8") as file:
            header, *rows = map(json.loads, file)
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Delete it, and the workflow makes it again.") from None
    check_format(path, header, expected)
    return header, rows


def check_format(path: Path, found: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    if found.get("format") != expected["format"]:
        raise UserError(f"{path} is not in the format '{expected['format']}'.")
    if found["version"] != expected["version"]:
        raise UserError(
            f"{path} has version {found['version']} of its format, and this avsrbench reads version "
            f"{expected['version']}. Upgrade avsrbench."
        )
