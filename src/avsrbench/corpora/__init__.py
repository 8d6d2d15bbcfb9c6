"""Corpus readers. Each is one module that defines `FORMAT`."""

import importlib
import os
import pkgutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from avsrbench.corpora.base import CorpusFormat
from avsrbench.corpora.landmarks import with_landmarks
from avsrbench.errors import UserError, some_of, unknown
from avsrbench.records import Utterance, stable_hash
from avsrbench.textfiles import read_text


@dataclass(frozen=True)
class Corpus:
    """A corpus on disk, and the part of it to use."""

    format: str
    root: Path
    settings: Mapping[str, Any] = field(default_factory=dict)  # those of its format, with defaults filled in
    ids: Path | tuple[str, ...] | None = None
    sample: int | None = None
    seed: int = 0
    cropped: bool = False
    landmarks: Path | None = None  # a folder of the user's 68-point landmarks

    def utterances(self) -> list[Utterance]:
        """Sorted by id."""
        kind = format_named(self.format)
        if not self.root.is_dir():
            raise UserError(f"{self.root} is not a folder. Expected {kind.layout}.")
        found = list(kind.read(self.root, **self.settings))
        if not found:
            raise UserError(f"{self.root} holds no {kind.title} corpus. Expected {kind.layout}.")
        if all(item.excluded for item in found):
            raise UserError(
                f"{self.root} holds no usable {kind.title} clip; for example {found[0].id}: {found[0].excluded}. "
                f"Expected {kind.layout}."
            )
        if repeated := [name for name, count in Counter(item.id for item in found).items() if count > 1]:
            copies = " and ".join(str(item.video) for item in found if item.id == repeated[0])
            raise UserError(f"{self.root} holds more than one clip for {some_of(repeated)}. Compare {copies}.")
        if self.ids is not None:
            found = self._listed(found, self.ids)
        if self.sample is not None:
            # Ranking by a hash keeps the sample when other files come or go.
            found = sorted(found, key=lambda item: stable_hash(self.seed, item.id))[: self.sample]
        if self.cropped:
            found = [replace(item, cropped=True) for item in found]
        if self.landmarks is not None:
            found = with_landmarks(found, self.landmarks)
        return sorted(map(self._without_root, found), key=lambda item: item.id)

    def _without_root(self, item: Utterance) -> Utterance:
        """A reason is printed in tables, which must not depend on where the corpus lies."""
        return replace(item, excluded=item.excluded.replace(f"{self.root}{os.sep}", "")) if item.excluded else item

    def _listed(self, found: list[Utterance], ids: Path | tuple[str, ...]) -> list[Utterance]:
        lines = read_text(ids).splitlines() if isinstance(ids, Path) else ids
        wanted = dict.fromkeys(normalize("NFC", line.strip()) for line in lines if line.strip())
        where = ids if isinstance(ids, Path) else "`ids`"
        by_id = {normalize("NFC", item.id): item for item in found}
        if not wanted:
            raise UserError(f"{where} lists no ids.")
        if missing := [name for name in wanted if name not in by_id]:
            raise UserError(
                f"{where} lists ids that are not in {self.root}: {some_of(missing)}. Ids look like {found[0].id}."
            )
        return [by_id[name] for name in wanted]


@cache
def formats() -> dict[str, CorpusFormat]:
    modules = {info.name: importlib.import_module(f"{__name__}.{info.name}") for info in pkgutil.iter_modules(__path__)}
    return {name: module.FORMAT for name, module in modules.items() if hasattr(module, "FORMAT")}


def format_named(name: str) -> CorpusFormat:
    if name not in formats():
        raise UserError(unknown("corpus format", name, formats()))
    return formats()[name]
