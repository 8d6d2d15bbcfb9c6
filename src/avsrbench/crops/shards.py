"""Reads shards: HDF5 files that hold many clips end to end, as mouth crops, lip crops or a sensor's events."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from avsrbench.errors import UserError
from avsrbench.records import CROP_SIZE, FRAME_RATE, SAMPLE_RATE, Clip, Events, Modality
from avsrbench.textfiles import check_format

FORMAT = {"format": "avsrbench crops", "version": 1}
LIPS_FORMAT = {"format": "avsrbench lips", "version": 1}
SENSOR_FORMAT = {"format": "avsrbench sensor clips", "version": 1}
_FORMATS = {one["format"]: one for one in (FORMAT, LIPS_FORMAT, SENSOR_FORMAT)}

# The datasets, with the type and shape of a row. A row is a sample of `audio`, an event, or else a frame.
Arrays = dict[str, tuple[type, tuple[int, ...]]]
EVENT_ARRAYS: Arrays = {"t": (np.uint32, ()), "x": (np.uint16, ()), "y": (np.uint16, ()), "p": (np.uint8, ())}
ARRAYS: Arrays = {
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
    first_event: int = 0
    events: int = 0
    extent: dict[str, int] = field(default_factory=dict)  # of its events: width, height and microseconds

    def has(self, modality: Modality) -> bool:
        return (self.samples - self.audio_lead if modality == "av" else self.seconds(modality)) > 0

    def seconds(self, modality: Modality) -> float:
        if modality == "ao":
            return self.samples / SAMPLE_RATE
        return self.extent["microseconds"] / 1e6 if self.extent else self.frames / FRAME_RATE


class Shards:
    """The clips of one or more shards, by id."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths, self._open = list(paths), ExitStack()
        self._arrays: dict[str, dict[str, h5py.Dataset]] = {}
        self.entries: dict[str, Entry] = {}
        for path in self._paths:
            try:
                # Shards never change once written, and cluster file systems often have no locks.
                file = self._open.enter_context(h5py.File(path, "r", locking=False))
            except OSError as error:
                raise UserError(f"{path} cannot be opened as a shard: {error}") from None
            check_format(path, file.attrs, _FORMATS.get(file.attrs.get("format"), FORMAT))
            arrays = dict(file.items())
            for fields in json.loads(file["clips"][()]):
                self.entries[fields["id"]], self._arrays[fields["id"]] = Entry(**fields), arrays

    def __reduce__(self) -> tuple[type, tuple[list[Path]]]:
        """Each process of a training opens the files for itself."""
        return Shards, (self._paths,)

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

    def events(self, id: str) -> Events:
        entry = self.entries[id]
        rows = slice(entry.first_event, entry.first_event + entry.events)
        fields: dict[str, Any] = {name: self._arrays[id][name][rows] for name in EVENT_ARRAYS}
        fields.update(entry.extent)
        return Events(**fields)

    def clip(self, id: str, modality: Modality) -> Clip:
        if modality == "ao":
            return Clip(audio=self.audio(id))
        if self.entries[id].extent:
            return Clip(events=self.events(id))
        audio = None if modality == "vo" else self.audio(id)[self.entries[id].audio_lead :]
        if "lips" in self._arrays[id]:  # the last frame's row of flow is only padding
            return Clip(audio=audio, lips=self.frames(id, "lips"), flow=self.frames(id, "flow")[:-1])
        return Clip(self.frames(id), audio)
