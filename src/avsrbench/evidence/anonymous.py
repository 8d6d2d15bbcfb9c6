"""Takes the user's folders out of records, reasons and settings."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

_SPOKEN = ("text", "reference", "hypothesis")  # never changed, or the counts would change
_NAMES = ("id", "speaker")  # these must stay distinct
_START = r"(?<![\w./>])(?:file://)?"
_ANY_PATH = re.compile(_START + r"(?:~\w*|\.\.)?(?:/[^\s/'\"]+)+/(?=[^\s/'\"])")


class Anonymiser:
    """Each known folder becomes `<folder-N>`, so that files of the same name stay apart."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._names = {folder: f"<folder-{n}>" for n, folder in enumerate(sorted(set(filter(is_users, folders))), 1)}
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True))) or "(?!)"
        self._known = re.compile(rf"{_START}({longest_first})(?![\w-])")

    def __call__(self, value: Any, field: str = "") -> Any:
        if field in _SPOKEN:
            return value
        if isinstance(value, dict):
            return {self(key): self(own, key) for key, own in value.items()}
        if isinstance(value, list):
            return [self(item, field) for item in value]
        if not isinstance(value, str) or "/" not in value:
            return value
        value = self.known(value)
        return value if field in _NAMES else _ANY_PATH.sub("<folder>/", value)

    def known(self, text: str) -> str:
        return self._known.sub(lambda match: self._names[match[1]], text)


def is_users(path: str) -> bool:
    return path.startswith(("/", "~", "../")) and len(path) > 1


def folders_in(value: Any) -> Iterator[str]:
    """The folder of each string, at any depth, that is a path of the user's."""
    if isinstance(value, str) and is_users(value):
        yield str(PurePosixPath(value).parent)
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from folders_in(item)
