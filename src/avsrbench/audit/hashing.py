"""Tells whether files are what their records say, and keeps count of how it could tell."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from avsrbench.provenance import folder_hash, sha256, size_and_time

State = Literal["same", "changed", "gone", "touched"]
REHASHED, BY_STAMP, NOT_CHECKED = "rehashed", "judged by size and time", "not checked"

# What a quick check may hash. A file costs at least _OPENING, since many small reads are slow too.
_SMALL, _SMALL_IN_ALL, _OPENING = 16 << 20, 48 << 20, 256 << 10
_TOUCHED_IN_ALL = 1 << 30
_RAW_FILES = 10_000  # whose size and time are read
_READERS = 8


class Hasher:
    """Hashes no file twice. Unless `thorough`, it hashes only small files and those whose time has changed."""

    def __init__(self, thorough: bool) -> None:
        self._thorough = thorough
        self._hashes: dict[str, str] = {}
        self._small_left, self._touched_left = _SMALL_IN_ALL, _TOUCHED_IN_ALL
        self._raw_files_left = _RAW_FILES
        self.how: dict[str, dict[str, None]] = defaultdict(dict)  # the files, by how they were judged

    def state(self, path: str, checksum: str, stamp: str | None, always: bool = False) -> State:
        now = size_and_time(path)
        if now is None:
            return "gone"
        size = int(now.partition(" ")[0])
        if not (self._thorough or always or path in self.how[REHASHED]):
            if size <= _SMALL and self._small_left > 0:
                self._small_left -= max(size, _OPENING)
            elif stamp is None:
                self.how[NOT_CHECKED][path] = None
                return "same"
            elif now == stamp or not stamp.startswith(f"{size} "):
                self.how[BY_STAMP][path] = None
                return "same" if now == stamp else "changed"
            elif size <= self._touched_left:
                self._touched_left -= max(size, _OPENING)
            else:
                self.how[NOT_CHECKED][path] = None
                return "touched"
        self.how[REHASHED][path] = None
        try:
            return "same" if self.hash(Path(path)) == checksum else "changed"
        except OSError:
            return "gone"

    def affordable(self, paths: dict[str, str]) -> dict[str, str]:
        """As many of a shard's raw files as there is time for. The others are noted as not checked."""
        if self._thorough:
            return paths
        chosen = dict(islice(paths.items(), self._raw_files_left))
        self._raw_files_left -= len(chosen)
        self.how[NOT_CHECKED] |= dict.fromkeys(islice(paths.values(), len(chosen), None))
        return chosen

    def hash(self, path: Path) -> str:
        name = str(path.absolute())
        if name not in self._hashes:
            self._hashes[name] = folder_hash(path, self.hash) if path.is_dir() else sha256(path)
        return self._hashes[name]

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Several at once, which a cluster's file system rewards."""

        def attempt(path: str) -> None:
            with suppress(OSError):  # `state` reports it
                self.hash(Path(path))

        if self._thorough:
            with ThreadPoolExecutor(_READERS) as readers:
                list(readers.map(attempt, paths))
