"""Lists a corpus's files as they were unpacked, without the litter."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

# Where a clip lies there twice, the earlier suffix is taken: corpora ship in those, and copies are converted from them.
VIDEO_SUFFIXES = (
    "mpg",
    "mov",
    "mp4",
    "mpeg",
    "m4v",
    "mkv",
    "webm",
    "avi",
    "mts",
    "m2ts",
    "wmv",
    "flv",
    "ogv",
    "3gp",
    "ts",
    "mxf",
    "vob",
)
AUDIO_SUFFIXES = ("wav", "flac")

_LITTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


@dataclass(frozen=True)
class Folder:
    path: Path
    parts: tuple[str, ...]  # the names that lead here from the root
    names: dict[str, dict[str, str]]  # file names by lower-case suffix, then by stem

    def files(self, suffixes: Sequence[str]) -> dict[str, Path]:
        """One file for each stem: the one whose suffix comes first."""
        names = {stem: name for suffix in reversed(suffixes) for stem, name in self.names.get(suffix, {}).items()}
        return {stem: self.path / names[stem] for stem in sorted(names)}

    def labels(self) -> list[str]:
        """Lower-case names of this folder and those above, nearest first: the root may be part of a corpus."""
        return [name.lower() for name in reversed(self.path.absolute().parts)]

    def nearest(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """The first of `labels` that fits the pattern."""
        return next(filter(None, map(pattern.fullmatch, self.labels())), None)

    def id_of(self, stem: str) -> str:
        return "/".join((*self.parts, stem))


def walk(root: Path, skip: Callable[[str], bool] = lambda name: False) -> Iterator[Folder]:
    """Every folder under `root` once, in a fixed order, except those whose lower-case name `skip` accepts."""
    # A link to a folder above the root would lead to everything beside the corpus.
    seen = {_identity(parent) for parent in root.resolve().parents}
    pending: deque[tuple[Path, tuple[str, ...]]] = deque([(root, ())])
    while pending:
        path, parts = pending.popleft()
        if (identity := _identity(path)) in seen:
            continue
        seen.add(identity)
        names, folders = _entries(path)
        yield Folder(path, parts, names)
        below = [entry for entry in sorted(folders, key=lambda entry: entry.name) if not skip(entry.name.lower())]
        # Links wait until the end, so that a folder with two names is known by its real one.
        pending.extendleft((path / item.name, (*parts, item.name)) for item in reversed(below) if not item.is_symlink())
        pending.extend((path / item.name, (*parts, item.name)) for item in below if item.is_symlink())


def _entries(path: Path) -> tuple[dict[str, dict[str, str]], list[os.DirEntry[str]]]:
    names: dict[str, dict[str, str]] = {}
    folders = []
    with os.scandir(path) as entries:
        for entry in entries:
            name = entry.name
            if name.startswith(".") or name in _LITTER:
                continue
            if entry.is_dir():
                folders.append(entry)
            else:
                stem, _, suffix = name.rpartition(".")
                names.setdefault(suffix.lower(), {})[stem] = name
    return names, folders


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def is_file(path: Path) -> bool:
    """For a path out of a table. `Path.is_file` raises if it is too long, as a sentence in the wrong column is."""
    return os.path.isfile(path)  # noqa: PTH113
