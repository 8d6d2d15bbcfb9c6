"""The workflow's files of lips and events: lip shards, a sensor's shards, and event files for other programs."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from avsrbench.crops.raw import in_reading_order
from avsrbench.crops.sharding import relative
from avsrbench.crops.shards import ARRAYS, EVENT_ARRAYS, Arrays, Entry, Shards
from avsrbench.crops.writer import Made, ShardWriter, create_unbuffered
from avsrbench.errors import UnreadableError, UserError
from avsrbench.events.files import read_event_file, write_events
from avsrbench.events.flow import FLOW_SHAPE, optical_flow
from avsrbench.events.lip_crop import LipCropper
from avsrbench.media.spool import Spool
from avsrbench.provenance import sha256
from avsrbench.records import LIP_HEIGHT, LIP_WIDTH, Clip, Events, Utterance

FORMAT = {"format": "avsrbench event shard", "version": 1}
LIP_ARRAYS: Arrays = {
    "lips": (np.uint8, (LIP_HEIGHT, LIP_WIDTH)),
    "flow": (np.float16, FLOW_SHAPE),
    "audio": ARRAYS["audio"],
}
_FRAMES_AT_ONCE = 1000


def add_lips(writer: ShardWriter, crops: Shards, utterances: Iterable[Utterance], root: Path) -> None:
    """Cuts each clip of `crops` from its raw video again, along the stored track."""
    checksum = cache(sha256)

    def make(utterance: Utterance) -> Made:
        entry = crops.entries[utterance.id]
        if entry.unreadable:
            return entry, {}
        # The provenance of the lips leads to the raw files through that of the crops.
        if checksum(utterance.video) != entry.sources[relative(utterance.video, root)]:
            raise UserError(f"{utterance.video} has changed since its face was tracked. Run again to crop it anew.")
        lips = cropper(utterance, crops.frames(entry.id, "landmarks"))
        return entry, {"lips": lips.chunks(), "flow": _flow_rows(lips), "audio": [crops.audio(entry.id)]}

    with closing(LipCropper()) as cropper:
        writer.fill(in_reading_order(utterances), make, "Lips cropped")


def sensor_clip(utterance: Utterance) -> Made:
    try:
        events = read_event_file(utterance.video)
    except UserError as error:
        raise UnreadableError(str(error)) from None
    quality = {"method": "sensor", "source_size": [events.width, events.height]}
    return _with_events(Entry(utterance.id, {}, quality=quality), events)


def add_events(writer: ShardWriter, shard: Shards, events_of: Callable[[Clip], Events]) -> None:
    def make(entry: Entry) -> Made:
        return _with_events(replace(entry, frames=0, samples=0), events_of(shard.clip(entry.id, "vo")))

    writer.fill(sorted(shard.readable(), key=lambda entry: entry.id), make, "Clips turned into events")


def pack_events(writer: ShardWriter, path: Path, facts: Mapping[str, Any]) -> None:
    """Each clip is a group in DSEC's layout, so a reader of DSEC's files takes it as it would a file."""
    with create_unbuffered(path) as file:
        file.attrs.update(FORMAT)
        file.attrs["settings"] = json.dumps(facts)
        for entry in writer.entries:
            rows = entry.first_event, entry.first_event + entry.events
            t, x, y, p = (writer.arrays[name].read(*rows) for name in "txyp")
            events = Events(t, x, y, p, **entry.extent)
            write_events(file.create_group(group_name(entry.id)), events, facts)


def group_name(id: str) -> str:
    """One name for each clip: HDF5 would make folders of an id's slashes."""
    return quote(id, safe="")


def _with_events(entry: Entry, events: Events) -> Made:
    extent = {"width": events.width, "height": events.height, "microseconds": events.microseconds}
    rows = {name: [getattr(events, name)] for name in EVENT_ARRAYS}
    return replace(entry, events=len(events.t), extent=extent), rows


def _flow_rows(lips: Spool) -> Iterator[np.ndarray]:
    """From each frame to the next, and zeros for the last."""
    for first in range(0, len(lips), _FRAMES_AT_ONCE):
        yield optical_flow(lips.read(first, first + _FRAMES_AT_ONCE + 1))
    yield np.zeros(FLOW_SHAPE)
