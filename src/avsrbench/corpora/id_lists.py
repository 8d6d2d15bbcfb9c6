"""Lists of ids, as people type them, print them with `ls`, or save them from a spreadsheet's first column."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from avsrbench.corpora.walk import VIDEO_SUFFIXES
from avsrbench.errors import UserError, some_of
from avsrbench.textfiles import read_text

_FIRST_CELL = re.compile(r'"((?:[^"]|"")*)"|[^,;\t]*')
_HEADER = re.compile(r"ids?|(clip|utterance|video|file)([ _]?(id|name))?s?|sep=", re.IGNORECASE)


def listed_names(ids: Path | Sequence[str], known: Sequence[str], root: Path) -> list[str]:
    """Each once, spelled as in `known`."""
    where, lines = (ids, read_text(ids).splitlines()) if isinstance(ids, Path) else ("`ids`", ids)
    spelled = {normalize("NFC", name): name for name in known}
    found: dict[str, None] = {}
    missing: dict[str, None] = {}
    for line in (normalize("NFC", line.strip()) for line in lines):
        if name := next((spelled[reading] for reading in _readings(line) if reading in spelled), None):
            if line not in spelled and sum(cell.strip('" ') in spelled for cell in {*re.split("[,;\t]", line)}) > 1:
                raise UserError(f"{where}: '{line[:80]}' holds several ids. Put one on each line.")
            found[name] = None
        elif not (_is_blank(line) or (not found and _HEADER.fullmatch(_first_cell(line)))):
            missing[line] = None
    if missing:
        raise UserError(
            f"{where} lists ids that are not in {root}: {some_of(missing)}. "
            f"Ids look like {known[0]}, and stand first on their lines."
        )
    if not found:
        raise UserError(f"{where} lists no ids.")
    return list(found)


def _readings(line: str) -> Iterator[str]:
    """The most literal first, since an id may hold any of these marks itself."""
    yield line
    yield (cell := _first_cell(line))
    yield (path := cell.replace("\\", "/").removeprefix("./"))
    stem, _, suffix = path.rpartition(".")
    if suffix.lower() in VIDEO_SUFFIXES:
        yield stem


def _first_cell(line: str) -> str:
    cell = _FIRST_CELL.match(line)
    assert cell
    return (cell[0] if cell[1] is None else cell[1].replace('""', '"')).strip()


def _is_blank(line: str) -> bool:
    return line.startswith("#") or not line.strip(',;\t" ')
