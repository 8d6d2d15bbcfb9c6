"""One picture of a corpus's event files: a sample of its clips, with frames above their events."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import cv2
import h5py
import numpy as np

from avsrbench.crops.shards import Shards
from avsrbench.events.files import read_events
from avsrbench.events.pictures import strip
from avsrbench.previews.tiles import captioned, save_sheet
from avsrbench.records import FRAME_RATE, LIP_WIDTH, Events, stable_hash

_CLIPS = 8
_SECONDS_SHOWN = 10  # of a longer clip, so that memory stays bounded


def draw_preview(event_files: Sequence[Path], lip_shards: Sequence[Path], path: Path) -> None:
    """A sensor's corpus has no lip shards."""
    with ExitStack() as stack:
        lips = stack.enter_context(Shards(lip_shards))
        files = [stack.enter_context(h5py.File(file, "r", locking=False)) for file in event_files]
        places = {unquote(name): (file, name) for file in files for name in file}
        rows = [_row(id, places[id][0][places[id][1]], lips) for id in sorted(places, key=stable_hash)[:_CLIPS]]
    save_sheet(rows, 1, path)


def _row(id: str, group: h5py.Group, shards: Shards) -> np.ndarray:
    events = read_events(group, 0, 1000 * _SECONDS_SHOWN)
    caption = f"{id}: {len(group['events/t']):,} events in {events.microseconds / 1e6:.2f} s"
    events = replace(events, microseconds=min(events.microseconds, 1_000_000 * _SECONDS_SHOWN))
    lips = shards.frames(id, "lips", stop=FRAME_RATE * _SECONDS_SHOWN) if id in shards.entries else None
    picture = strip(lips, events) if lips is None or lips.shape[2] == events.width else _enlarged(lips, events)
    return captioned(picture, caption)


def _enlarged(lips: np.ndarray, events: Events) -> np.ndarray:
    """A model may make its events of shrunk lips. They are shown as it sees them."""
    size, factor = (events.width, events.height), LIP_WIDTH / events.width
    shrunk = np.array([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in lips])
    return cv2.resize(strip(shrunk, events), None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
