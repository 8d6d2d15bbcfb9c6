"""Reads shards: HDF5 files that hold the crops, sound and face tracks of many clips, end to end."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from avsrbench.errors import UserError
from avsrbench.records import CROP_SIZE, FRAME_RATE, SAMPLE_RATE, Clip, Modality
from avsrbench.textfiles import check_format

FORMAT = {"format": "avsrbench crops", "version": 1}

# The datasets, with the type and shape of a row. All but `audio` have one row for each frame.
ARRAYS: dict[str, tuple[type, tuple[int, ...]]] = {
    "video": (np.uint8, (CROP_SIZE, CROP_SIZE)),
    "audio": (np.int16, ()),
    "landmarks": (np.float32, (68, 2)),
    "landmark_sources": (np.uint8, ()),
}


@dataclass(frozen=True)
class Entry:
    """Where one clip lies in its shard. The dataset `clips` is a JSON list of these."""

    id: str
    sources: dict[str, str]  # the SHA-256 of each raw file, by its path under the corpus's root
    origin: str = ""  # the video's SHA-256 and the time span: the same for this clip under any name
    first_frame: int = 0
    frames: int = 0
    first_sample: int = 0
    samples: int = 0
    audio_lead: int = 0  # samples that come before the first frame
    quality: dict[str, Any] = field(default_factory=dict)
    unreadable: str | None = None

    def has(self, modality: Modality) -> bool:
        return {"vo": self.frames, "ao": self.samples, "av": self.samples - self.audio_lead}[modality] > 0

    def seconds(self, modality: Modality) -> float:
        return self.samples / SAMPLE_RATE if modality == "ao" else self.frames / FRAME_RATE


class Shards:
    """The clips of one or more shards, by id."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._open = ExitStack()
        self._arrays: dict[str, dict[str, h5py.Dataset]] = {}
        self.entries: dict[str, Entry] = {}
        for path in paths:
            try:
                # Shards never change once written, and cluster file systems often have no locks.
                file = self._open.enter_context(h5py.File(path, "r", locking=False))
            except OSError as error:
                raise UserError(f"{path} cannot be opened as a shard: {error}") from None
            check_format(path, file.attrs, FORMAT)
            arrays = {name: file[name] for name in ARRAYS}
            for fields in json.loads(file["clips"][()]):
                self.entries[fields["id"]], self._arrays[fields["id"]] = Entry(**fields), arrays

    def __enter__(self) -> "Shards":
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def readable(self) -> Iterator[Entry]:
        return (entry for entry in self.entries.values() if not entry.unreadable)

    def frames(self, id: str, array: str = "video", start: int = 0, stop: int | None = None) -> np.ndarray:
        entry = self.entries[id]
        stop = entry.frames if stop is None else min(stop, entry.frames)
        return self._arrays[id][array][entry.first_frame + start : entry.first_frame + stop]

    def audio(self, id: str) -> np.ndarray:
        """All of it, with whatever comes before the first frame."""
        entry = self.entries[id]
        return self._arrays[id]["audio"][entry.first_sample : entry.first_sample + entry.samples]

    def clip(self, id: str, modality: Modality) -> Clip:
        video = None if modality == "ao" else self.frames(id)
        audio = None if modality == "vo" else self.audio(id)
        return Clip(video, audio[self.entries[id].audio_lead :] if audio is not None and video is not None else audio)
