"""Shows a clip's lip crops with the events in its file, reading a little of each at a time."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import h5py
import numpy as np

from avsrbench.events import FRAME_MICROSECONDS
from avsrbench.events.files import read_events
from avsrbench.events.pictures import frame_and_events, row
from avsrbench.media.spool import Spool
from avsrbench.media.write import write_video
from avsrbench.records import FRAME_RATE

_ZOOM = 4  # of the video, whose colours have half the resolution


def write_preview(path: Path, lips: Spool, group: h5py.Group) -> None:
    """A .png of eight frames above their events, or a video of every frame beside them."""

    def pictures(first: int, count: int, axis: int) -> Iterator[np.ndarray]:
        events = read_events(group, *(number * FRAME_MICROSECONDS // 1000 for number in (first, first + count)))
        for number, frame in enumerate(lips.read(first, first + count), first):
            yield frame_and_events(frame, events, number, axis)

    if path.suffix.lower() == ".png":
        picture = row(lambda number: next(pictures(number, 1, axis=0)), len(lips))
        path.write_bytes(cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
    else:
        frames = (frame for first in range(0, len(lips), FRAME_RATE) for frame in pictures(first, FRAME_RATE, axis=1))
        write_video(path, (frame.repeat(_ZOOM, 0).repeat(_ZOOM, 1) for frame in frames))
