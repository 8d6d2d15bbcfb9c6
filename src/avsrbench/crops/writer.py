"""Writes the clips of one shard. A run that is killed goes on where it stopped."""

import json
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from avsrbench.crops.shards import EVENT_ARRAYS, Arrays, Entry
from avsrbench.journal import Journal
from avsrbench.media.spool import Spool
from avsrbench.progress import progress
from avsrbench.records import Utterance

Item = TypeVar("Item", Utterance, Entry)
Made = tuple[Entry, Mapping[str, Iterable[np.ndarray]]]  # a clip, and its rows of each array in chunks

_SECONDS_BETWEEN_SAVES = 2
_STARTS = {"frames": "first_frame", "samples": "first_sample", "events": "first_event"}


class ShardWriter:
    """HDF5 does not survive a kill, so clips gather in plain files under `folder`, and are packed at the end."""

    def __init__(self, folder: Path, fingerprint: str, arrays: Arrays) -> None:
        self._folder = folder
        self._journal = Journal(folder / "clips.jsonl", fingerprint)
        self.entries = [Entry(**fields) for saved in self._journal.entries for fields in saved]
        self.resumed = self._saved = len(self.entries)
        self._rows = Counter({unit: sum(getattr(entry, unit) for entry in self.entries) for unit in _STARTS})
        self.arrays = {
            name: Spool(dtype, shape, folder / name, keep=self._rows[_unit(name)])
            for name, (dtype, shape) in arrays.items()
        }

    def fill(self, items: Sequence[Item], make: Callable[[Item], Made], what: str) -> None:
        """`make` is called for each item that is not there yet. Its entry is told here where its rows start."""
        done = {entry.id for entry in self.entries}
        waiting = [item for item in items if item.id not in done]
        saved_at = time.monotonic()
        for item in progress(waiting, len(waiting), what):
            self._add(*make(item))
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                self._save()
                saved_at = time.monotonic()
        self._save()

    def pack(self, path: Path, format: Mapping[str, Any]) -> None:
        with create_unbuffered(path) as file:
            file.attrs.update(format)
            file["clips"] = json.dumps([asdict(entry) for entry in self.entries])
            for name, spool in self.arrays.items():
                dataset, filled = file.create_dataset(name, (len(spool), *spool.row_shape), spool.dtype), 0
                for chunk in spool.chunks():
                    dataset[filled : filled + len(chunk)] = chunk
                    filled += len(chunk)

    def discard(self) -> None:
        self.arrays.clear()
        shutil.rmtree(self._folder)

    def _add(self, entry: Entry, rows: Mapping[str, Iterable[np.ndarray]]) -> None:
        for name, chunks in rows.items():
            for chunk in chunks:
                self.arrays[name].append(chunk)
        starts: dict[str, Any] = {start: self._rows[unit] for unit, start in _STARTS.items()}
        self.entries.append(replace(entry, **starts))
        self._rows.update({unit: getattr(entry, unit) for unit in _STARTS})
        # One row too few would give every later clip a part of its neighbour.
        assert all(len(spool) == self._rows[_unit(name)] for name, spool in self.arrays.items()), entry.id

    def _save(self) -> None:
        # The data reaches the disk before the line that vouches for it.
        for spool in self.arrays.values():
            spool.sync()
        self._journal.append([asdict(entry) for entry in self.entries[self._saved :]])
        self._saved = len(self.entries)


@contextmanager
def create_unbuffered(path: Path) -> Iterator[h5py.File]:
    """HDF5 otherwise holds small writes back until a dataset is freed, where h5py ignores a full disk."""
    access, creation = h5py.h5p.create(h5py.h5p.FILE_ACCESS), h5py.h5p.create(h5py.h5p.FILE_CREATE)
    access.set_sieve_buf_size(0)
    access.set_file_locking(False, True)
    access.set_libver_bounds(h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST)
    creation.set_obj_track_times(False)  # the same clips give the same bytes
    file = h5py.File(h5py.h5f.create(os.fsencode(path), fcpl=creation, fapl=access))
    try:
        yield file
    except BaseException as error:
        with suppress(RuntimeError, OSError):  # closing fails for the same reason
            file.close()
        if isinstance(error, OSError) and error.errno and not error.filename:  # HDF5's own words fill three lines
            raise OSError(error.errno, os.strerror(error.errno), path.name) from None
        raise
    file.close()


def _unit(array: str) -> str:
    return "samples" if array == "audio" else "events" if array in EVENT_ARRAYS else "frames"
