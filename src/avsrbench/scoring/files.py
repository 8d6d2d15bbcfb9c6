"""Hypotheses decoded elsewhere: AV-HuBERT's JSON, line-aligned text, and lines of id and text."""

import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from avsrbench import limits
from avsrbench.errors import UserError, some_of
from avsrbench.textfiles import read_text

Layout = Literal["auto", "lines", "ids"]

# Holds a slash, an underscore, or both a letter and a digit; or is a number of three digits or more.
_LOOKS_LIKE_ID = re.compile(r".*[/_].*|(?=.*\d)(?=.*[^\W\d]).{2,}|\d{3,}")
_TRN = re.compile(r"(.*)\(([^\s()]*[\d_/-][^\s()]*)\)")  # sclite's form: the text, then the id in brackets


@dataclass(frozen=True)
class Transcripts:
    hypotheses: dict[str, str]
    references: dict[str, str] | None  # with the same keys
    has_ids: bool  # otherwise the keys are line numbers


def read_transcripts(hypotheses: Path, references: Path | None = None, layout: Layout = "auto") -> Transcripts:
    found = _read(hypotheses, references, layout)
    for path, texts in ((hypotheses, found.hypotheses), (references or hypotheses, found.references or {})):
        if texts:
            longest = max(texts, key=lambda id: len(texts[id]))
            limits.check_text(f"{path}: {longest[:80]}", texts[longest])
    if not found.hypotheses:
        raise UserError(f"{hypotheses} holds no hypotheses.")
    return found


def check_same_ids(path: Path, found: Collection[str], wanted: Collection[str], allowed: Collection[str] = ()) -> None:
    """`allowed` ids may be there without being wanted."""
    missing = [id for id in wanted if id not in found]
    extra = [id for id in found if id not in wanted and id not in allowed]
    faults = [
        f"{len(ids)} {fault} ({some_of(ids)})" for ids, fault in ((missing, "missing"), (extra, "unknown")) if ids
    ]
    if faults:
        raise UserError(f"The ids in {path} do not match the references: {' and '.join(faults)}.")


def speaker_of(id: str) -> str:
    """The folder in an id such as `video/00001`. An id without one is a group of its own."""
    return id.rpartition("/")[0] or id


def _read(hypotheses: Path, references: Path | None, layout: Layout) -> Transcripts:
    if hypotheses.suffix.lower() == ".json":
        said, meant = _read_json(hypotheses)
        if references:
            meant = _by_id(references, _lines(references))
    else:
        lines, reference_lines = _lines(hypotheses), _lines(references) if references else None
        if layout == "lines" or (layout == "auto" and not _have_ids(hypotheses, lines, reference_lines)):
            return _line_aligned(hypotheses, lines, references, reference_lines)
        said = _by_id(hypotheses, lines)
        meant = _by_id(references, reference_lines) if references and reference_lines is not None else None
    if meant is not None:
        check_same_ids(hypotheses, said, meant)
    return Transcripts(said, meant, has_ids=True)


def _lines(path: Path) -> list[str]:
    # Not splitlines(), which also breaks at characters that a hypothesis may hold.
    text = read_text(path)
    lines = text.removesuffix("\n").split("\n") if text else []
    trn = [_TRN.fullmatch(line.strip()) for line in lines if line.strip()]
    if all(trn) and len({line[2] for line in trn if line}) == len(trn) > 0:
        return [f"{line[2]}\t{line[1]}" for line in trn if line]
    return lines


def _have_ids(path: Path, lines: list[str], reference_lines: list[str] | None) -> bool:
    if reference_lines is None:
        return True
    filled = [[line.strip() for line in part if line.strip()] for part in (reference_lines, lines)]
    wanted, found = ([_split_id(line)[0] for line in part] for part in filled)
    distinct = len(set(wanted)) == len(wanted)
    if _clearly_ids(filled[0]) or (distinct and wanted != found and set(wanted) == set(found)):
        return True
    if len(found) > 1 and _clearly_ids(filled[1]):
        raise UserError(f"The lines of {path} start with ids, such as {found[0]}, but those of the references do not.")
    like_ids = sum(bool(_LOOKS_LIKE_ID.fullmatch(first)) for first in wanted)
    if len(wanted) > 3 and (like_ids > len(wanted) / 2 or (distinct and len(wanted) > 20)):
        raise UserError(f"Cannot tell whether the lines of {path} start with ids. Set the layout to `ids` or `lines`.")
    return False


def _clearly_ids(lines: list[str]) -> bool:
    firsts = [_split_id(line)[0] for line in lines]
    numbered = len(set(firsts)) == len(firsts) > 1 and all(first.isdecimal() or "-" in first[1:] for first in firsts)
    return bool(lines) and (
        numbered or all("\t" in line for line in lines) or all(map(_LOOKS_LIKE_ID.fullmatch, firsts))
    )


def _split_id(line: str) -> tuple[str, str]:
    id, *text = line.split("\t", 1) if "\t" in line else line.split(None, 1)
    return id.strip(), "".join(text)


def _by_id(path: Path, lines: list[str]) -> dict[str, str]:
    return _unique(path, [_split_id(line.lstrip()) for line in lines if line.strip()])


def _unique(path: Path, pairs: list[tuple[str, str]]) -> dict[str, str]:
    if repeated := [id for id, count in Counter(id for id, _ in pairs).items() if count > 1]:
        raise UserError(
            f"{path} repeats ids: {some_of(repeated)}. If its lines are not an id and a text each, "
            "give the references in a file with as many lines."
        )
    return dict(pairs)


def _line_aligned(path: Path, lines: list[str], references: Path | None, meant: list[str] | None) -> Transcripts:
    if meant is None:
        raise UserError(f"{path} has no ids, so it needs a file of references with as many lines.")
    # A blank line is an empty hypothesis, except past the end of the other file, where an editor left it.
    longer, count = max(lines, meant, key=len), min(len(lines), len(meant))
    if any(line.strip() for line in longer[count:]):
        raise UserError(f"{path} has {len(lines)} lines, but {references} has {len(meant)}.")
    while count and not (lines[count - 1].strip() or meant[count - 1].strip()):
        count -= 1
    numbers = [f"line {number}" for number in range(1, count + 1)]
    return Transcripts(dict(zip(numbers, lines, strict=False)), dict(zip(numbers, meant, strict=False)), has_ids=False)


def _read_json(path: Path) -> tuple[dict[str, str], dict[str, str] | None]:
    try:
        lists = json.loads(read_text(path))
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from None
    keys = ["utt_id", "hypo", *(["ref"] if isinstance(lists, dict) and "ref" in lists else [])]
    if not isinstance(lists, dict) or not all(
        isinstance(lists.get(key), list) and all(isinstance(text, str) for text in lists[key]) for key in keys
    ):
        raise UserError(f"{path} is not AV-HuBERT's output, which has the lists of text `utt_id`, `ref` and `hypo`.")
    if len({len(lists[key]) for key in keys}) > 1:
        raise UserError(f"The lists in {path} differ in length: {', '.join(f'{k} {len(lists[k])}' for k in keys)}.")
    said, *meant = (_unique(path, list(zip(lists["utt_id"], lists[key], strict=True))) for key in keys[1:])
    return said, meant[0] if meant else None
