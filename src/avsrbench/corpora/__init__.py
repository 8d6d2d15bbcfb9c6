"""Corpus readers. Each is one module that defines `FORMAT`."""

import importlib
import os
import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from avsrbench import limits
from avsrbench.corpora.base import CorpusFormat, LabelledTrack, SpeakerLabels
from avsrbench.corpora.id_lists import listed_names
from avsrbench.corpora.landmarks import with_landmarks
from avsrbench.errors import UserError, some_of, unknown
from avsrbench.records import Utterance, stable_hash

Item = TypeVar("Item", Utterance, LabelledTrack)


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
    speakers: tuple[str, ...] | None = None
    except_speakers: tuple[str, ...] = ()

    def utterances(self) -> list[Utterance]:
        """Sorted by id."""
        kind = format_named(self.format)
        found = [*map(_within_limit, self._read(kind.read))]
        if all(item.excluded for item in found):
            raise UserError(
                f"{self.root} holds no usable {kind.title} clip; for example {found[0].id}: {found[0].excluded}. "
                f"Expected {kind.layout}."
            )
        if repeated := [name for name, count in Counter(item.id for item in found).items() if count > 1]:
            copies = " and ".join(str(item.video) for item in found if item.id == repeated[0])
            raise UserError(f"{self.root} holds more than one clip for {some_of(repeated)}. Compare {copies}.")
        found = self._sampled(self._of_speakers(found, self._listed(found)))
        if self.cropped:
            found = [replace(item, cropped=True) for item in found]
        if self.landmarks is not None:
            found = with_landmarks(found, self.landmarks)
        return sorted(map(self._without_root, found), key=lambda item: item.id)

    def has_text(self) -> bool:
        labels = format_named(self.format).labels
        return labels is None or labels.has_text(self.root, **self.settings)

    def label_files(self) -> list[Path]:
        return self._read(self._labels().files)

    def films(self) -> dict[str, Path]:
        return self._labels().films(self.root, **self.settings)

    def labelled_tracks(self) -> list[LabelledTrack]:
        """Sorted by film and time. In a corpus without text, `ids` names tracks or whole films."""
        found: list[LabelledTrack] = self._read(self._labels().tracks)
        if self.ids is not None and not self.has_text():
            wanted = set(self._wanted([name for track in found for name in (track.id, track.film)]))
            found = [track for track in found if track.id in wanted or track.film in wanted]
        return sorted(self._sampled(found), key=lambda track: (track.film, track.times[0], track.id))

    def _labels(self) -> SpeakerLabels:
        kind = format_named(self.format)
        if kind.labels is None:
            raise UserError(f"{kind.title} has no labels of who speaks when.")
        return kind.labels

    def _read(self, read: Callable[..., Iterable[Any]]) -> list[Any]:
        kind = format_named(self.format)
        if not self.root.is_dir():
            raise UserError(f"{self.root} is not a folder. Expected {kind.layout}.")
        if not (found := list(read(self.root, **self.settings))):
            raise UserError(f"{self.root} holds no {kind.title} corpus. Expected {kind.layout}.")
        return found

    def _sampled(self, found: list[Item]) -> list[Item]:
        if self.sample is None:
            return found
        # Ranking by a hash keeps the sample when other files come or go.
        return sorted(found, key=lambda item: stable_hash(self.seed, item.id))[: self.sample]

    def _of_speakers(self, everything: list[Utterance], listed: list[Utterance]) -> list[Utterance]:
        known = {item.speaker for item in everything}
        for name in (*(self.speakers or ()), *self.except_speakers):
            if name not in known:
                advice = " Put a number in quotes, or YAML drops its leading zeros." * name.isdecimal()
                raise UserError(f"{self.root}: {unknown('speaker', name, known)}{advice}")
        wanted = (known if self.speakers is None else set(self.speakers)) - set(self.except_speakers)
        if not (found := [item for item in listed if item.speaker in wanted]):
            raise UserError(f"No clip of {self.root} is left once the speakers are chosen.")
        return found

    def _without_root(self, item: Utterance) -> Utterance:
        """A reason is printed in tables, which must not depend on where the corpus lies."""
        return replace(item, excluded=item.excluded.replace(f"{self.root}{os.sep}", "")) if item.excluded else item

    def _listed(self, found: list[Utterance]) -> list[Utterance]:
        if self.ids is None:
            return found
        by_id = {item.id: item for item in found}
        return [by_id[name] for name in self._wanted(list(by_id))]

    def _wanted(self, known: list[str]) -> list[str]:
        """The names that `ids` lists, spelled as in `known`."""
        return listed_names(self.ids or (), known, self.root)


def _within_limit(item: Utterance) -> Utterance:
    try:
        limits.check_text("its transcript", item.text)
    except UserError as error:
        return replace(item, text="", excluded=str(error))
    return item


@cache
def formats() -> dict[str, CorpusFormat]:
    modules = {info.name: importlib.import_module(f"{__name__}.{info.name}") for info in pkgutil.iter_modules(__path__)}
    return {name: module.FORMAT for name, module in modules.items() if hasattr(module, "FORMAT")}


def format_named(name: str) -> CorpusFormat:
    if name not in formats():
        raise UserError(unknown("corpus format", name, formats()))
    return formats()[name]
