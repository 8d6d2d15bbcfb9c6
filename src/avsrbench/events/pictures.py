"""Pictures of events, alone or with the frames that they came from."""

from collections.abc import Callable

import cv2
import numpy as np

from avsrbench.events import FRAME_MICROSECONDS
from avsrbench.records import Events

_OFF, _ON = np.array([0, 90, 200]), np.array([215, 60, 0])  # blue and red, which the colour-blind tell apart too
_GAP = 2


def event_picture(events: Events, start_us: int, stop_us: int) -> np.ndarray:
    """RGB, H x W: red where ON events outnumber OFF and blue for the reverse, deeper where there are more."""
    rows = slice(*np.searchsorted(events.t, np.array([start_us, stop_us], events.t.dtype)))
    places = events.y[rows].astype(np.int64) * events.width + events.x[rows]
    net = np.bincount(places, 2.0 * events.p[rows] - 1, events.height * events.width)
    net = net.reshape(events.height, events.width, 1)
    depth = np.where(net == 0, 0, 1 - 0.7 * 0.85 ** np.abs(net))
    return np.rint(255 + depth * (np.where(net > 0, _ON, _OFF) - 255)).astype(np.uint8)


def frame_and_events(frame: np.ndarray | None, events: Events, number: int, axis: int = 0) -> np.ndarray:
    """A grey frame, above (or with `axis` 1, beside) the events from then until the next frame."""
    picture = event_picture(events, number * FRAME_MICROSECONDS, (number + 1) * FRAME_MICROSECONDS)
    if frame is None:
        return picture
    picture = cv2.resize(picture, frame.shape[::-1], interpolation=cv2.INTER_NEAREST)  # a model's may be coarser
    return np.concatenate([np.dstack([frame] * 3), picture], axis)


def strip(lips: np.ndarray | None, events: Events, columns: int = 8) -> np.ndarray:
    """Evenly spaced frames in a row, above their events."""
    frames = -(-events.microseconds // FRAME_MICROSECONDS) if lips is None else len(lips)
    return row(lambda number: frame_and_events(None if lips is None else lips[number], events, number), frames, columns)


def row(draw: Callable[[int], np.ndarray], frames: int, columns: int = 8) -> np.ndarray:
    """The pictures of evenly spaced frames of a clip, with a line between them."""
    tiles = (draw((2 * column + 1) * frames // (2 * columns)) for column in range(columns))
    return np.hstack([np.pad(tile, ((0, 0), (_GAP, 0), (0, 0))) for tile in tiles])[:, _GAP:]
