"""Crops the clips of one shard. A run that is killed goes on where it stopped."""

import json
import logging
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from functools import cache
from pathlib import Path

import h5py

from avsrbench.crops.cropper import Cropper
from avsrbench.crops.sharding import raw_files, relative
from avsrbench.crops.shards import ARRAYS, FORMAT, Entry
from avsrbench.journal import Journal
from avsrbench.media.container import UnreadableError
from avsrbench.media.spool import Spool
from avsrbench.progress import progress
from avsrbench.provenance import sha256
from avsrbench.records import Utterance

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_SAVES = 2


class ShardWriter:
    """HDF5 does not survive a kill, so clips gather in plain files under `folder`, and are packed at the end."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._folder = folder
        self._journal = Journal(folder / "clips.jsonl", fingerprint)
        self.entries = [Entry(**fields) for saved in self._journal.entries for fields in saved]
        self.resumed = self._saved = len(self.entries)
        frames, samples = sum(entry.frames for entry in self.entries), sum(entry.samples for entry in self.entries)
        self._arrays = {
            name: Spool(dtype, shape, folder / name, keep=samples if name == "audio" else frames)
            for name, (dtype, shape) in ARRAYS.items()
        }
        self._sha256 = cache(sha256)

    def crop(self, utterances: Sequence[Utterance], root: Path, stride: int) -> None:
        done = {entry.id for entry in self.entries}
        waiting = sorted((item for item in utterances if item.id not in done), key=_by_recording_and_time)
        saved_at = time.monotonic()
        with closing(Cropper(stride)) as cropper:
            for utterance in progress(waiting, len(waiting), "Clips cropped"):
                self.entries.append(self._add(utterance, root, cropper))
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    self._save()
                    saved_at = time.monotonic()
        self._save()

    def pack(self, path: Path) -> None:
        with _create_unbuffered(path) as file:
            file.attrs.update(FORMAT)
            file["clips"] = json.dumps([asdict(entry) for entry in self.entries])
            for name, spool in self._arrays.items():
                dataset, filled = file.create_dataset(name, (len(spool), *spool.row_shape), spool.dtype), 0
                for chunk in spool.chunks():
                    dataset[filled : filled + len(chunk)] = chunk
                    filled += len(chunk)

    def discard(self) -> None:
        self._arrays.clear()
        shutil.rmtree(self._folder)

    def _add(self, utterance: Utterance, root: Path, cropper: Cropper) -> Entry:
        sources: dict[str, str] = {}
        try:
            for path in raw_files(utterance):
                if not (path.is_file() and os.access(path, os.R_OK)):
                    raise UnreadableError(f"{path} {'may not be read' if path.is_file() else 'is not a file'}.")
                sources[relative(path, root)] = self._sha256(path)
            crop = cropper(utterance)
        except UnreadableError as error:
            log.warning("%s is left out: %s", utterance.id, error)
            return Entry(utterance.id, sources, unreadable=str(error).replace(f"{root}{os.sep}", ""))
        entry = Entry(
            utterance.id,
            sources,
            origin=self._sha256(utterance.video) + ("@{:.3f}-{:.3f}".format(*utterance.span) if utterance.span else ""),
            first_frame=len(self._arrays["video"]),
            frames=len(crop.video),
            first_sample=len(self._arrays["audio"]),
            samples=len(crop.audio),
            audio_lead=crop.audio_lead,
            quality=crop.quality,
        )
        for name, spool in self._arrays.items():
            for chunk in getattr(crop, name).chunks():
                spool.append(chunk)
        return entry

    def _save(self) -> None:
        # The data reaches the disk before the line that vouches for it.
        for spool in self._arrays.values():
            spool.sync()
        self._journal.append([asdict(entry) for entry in self.entries[self._saved :]])
        self._saved = len(self.entries)


def _create_unbuffered(path: Path) -> h5py.File:
    """HDF5 otherwise holds small writes back until a dataset is freed, where h5py ignores a full disk."""
    access, creation = h5py.h5p.create(h5py.h5p.FILE_ACCESS), h5py.h5p.create(h5py.h5p.FILE_CREATE)
    access.set_sieve_buf_size(0)
    access.set_file_locking(False, True)
    access.set_libver_bounds(h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST)
    creation.set_obj_track_times(False)  # the same clips give the same bytes
    return h5py.File(h5py.h5f.create(os.fsencode(path), fcpl=creation, fapl=access))


def _by_recording_and_time(utterance: Utterance) -> tuple[object, ...]:
    return utterance.audio or utterance.video, utterance.video, utterance.span or (), utterance.id
