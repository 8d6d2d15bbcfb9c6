"""Event files: HDF5 in the layout of DSEC (Gehrig et al., 2021), and the .npy files of DVS-Lip."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import h5py
import numpy as np

from avsrbench import limits
from avsrbench.crops.shards import EVENT_ARRAYS
from avsrbench.errors import UserError
from avsrbench.events import FRAME_MICROSECONDS
from avsrbench.records import Events
from avsrbench.textfiles import check_format

FORMAT = {"format": "avsrbench events", "version": 1}
COLUMNS: dict[str, Any] = {name: dtype for name, (dtype, _) in EVENT_ARRAYS.items()}
SENSOR_SIZE = 128

_SENSOR_ROW = np.dtype([("t", "<i4"), ("x", "i1"), ("y", "i1"), ("p", "i1")])
_CHUNK = 1 << 15


def write_events(group: h5py.Group, events: Events | Iterable[Events], facts: Mapping[str, Any] = {}) -> int:
    """Write a clip, whole or in parts, into an empty group or file. Returns the number of events."""
    columns = {name: _Column(group, f"events/{name}", dtype) for name, dtype in COLUMNS.items()}
    index = _Column(group, "ms_to_idx", np.uint64)
    for part in [events] if isinstance(events, Events) else events:
        if len(part.t):
            milliseconds = np.arange(index.length, int(part.t[-1]) // 1000 + 1)
            index.append(columns["t"].length + np.searchsorted(part.t, milliseconds * 1000))
        for name, column in columns.items():
            column.append(getattr(part, name))
    count = columns["t"].length
    index.append(np.full(-(-part.microseconds // 1000) + 1 - index.length, count))
    for column in (*columns.values(), index):
        column.flush()
    group["t_offset"] = np.int64(0)
    group.attrs.update(
        {**facts, **FORMAT, "width": part.width, "height": part.height, "microseconds": part.microseconds}
    )
    return count


class _Column:
    """A dataset that grows by whole chunks, since a compressed chunk that is written twice leaves a hole."""

    def __init__(self, group: h5py.Group, name: str, dtype: type) -> None:
        # A cache would hold chunks back until the dataset is freed, where h5py ignores a full disk.
        self._dataset = group.create_dataset(
            name, (0,), dtype, maxshape=(None,), chunks=(_CHUNK,), compression=1, shuffle=True, rdcc_nbytes=1
        )
        self._waiting: np.ndarray = np.empty(0, dtype)
        self.length = 0

    def append(self, values: np.ndarray) -> None:
        self._waiting = np.concatenate([self._waiting, values], dtype=self._waiting.dtype, casting="unsafe")
        self.length += len(values)
        self.flush(len(self._waiting) // _CHUNK * _CHUNK)

    def flush(self, count: int | None = None) -> None:
        if len(ready := self._waiting[:count]):
            self._dataset.resize((len(self._dataset) + len(ready),))
            self._dataset[-len(ready) :] = ready
            self._waiting = self._waiting[len(ready) :]


def read_events(group: h5py.Group, start_ms: int = 0, stop_ms: int | None = None) -> Events:
    """All that `write_events` wrote, or only the events of those milliseconds, with their times unchanged."""
    check_format(Path(group.file.filename), group.attrs, FORMAT)
    index = group["ms_to_idx"]
    last = len(index) - 1
    rows = slice(int(index[min(start_ms, last)]), None if stop_ms is None else int(index[min(stop_ms, last)]))
    t, x, y, p = (group["events"][name][rows] for name in COLUMNS)
    return Events(t, x, y, p, *(int(group.attrs[name]) for name in ("width", "height", "microseconds")))


def read_event_file(path: Path) -> Events:
    """A .npy file as in DVS-Lip, or an HDF5 file of `avsrbench events`. Nothing in either is trusted."""
    try:
        return _read_sensor_file(path) if path.suffix.lower() == ".npy" else _read_own_file(path)
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise UserError(f"{path} {'may not be read' if path.is_file() else 'is not a file'}.") from None
    except (OSError, ValueError, TypeError, LookupError, AttributeError, OverflowError, SyntaxError, TokenError):
        expected = "a NumPy array with the fields t, x, y and p, or an HDF5 file from `avsrbench events`"
        raise UserError(f"{path} is damaged, or is not an event file. Expected {expected}.") from None


def write_sensor_file(path: Path, events: Events) -> None:
    """As DVS-Lip stores a clip of 128 x 128."""
    np.save(path, np.rec.fromarrays([events.t, events.x, events.y, events.p], dtype=_SENSOR_ROW).view(np.ndarray))


def _read_own_file(path: Path) -> Events:
    with h5py.File(path, "r", locking=False) as file:
        check_format(path, file.attrs, FORMAT)
        for column in (file["ms_to_idx"], *(file["events"][name] for name in COLUMNS)):
            if column.dtype.kind not in "iu" or column.ndim != 1:
                raise ValueError(column.name)
            # A compressed chunk is unpacked whole, however little of it is used.
            limits.check(path, max(column.shape + (column.chunks or ())), limits.EVENTS, "events")
        events = read_events(file)
    if not (0 < min(events.width, events.height) <= max(events.width, events.height) <= limits.EVENT_SIDE):
        raise UserError(f"{path} is {events.width} x {events.height} pixels; a side may have 1 to {limits.EVENT_SIDE}.")
    return _checked(path, vars(events), events.width, events.height, events.microseconds, limits.EVENT_SECONDS)


def _read_sensor_file(path: Path) -> Events:
    """The clip runs from its first event to its last. One without events is a frame long."""
    rows = np.lib.format.open_memmap(path, mode="r")  # reads only the header, and never a pickle
    limits.check(path, rows.size, limits.EVENTS, "events")
    columns = {name: np.asarray(rows[name]).astype(np.int64, casting="same_kind") for name in COLUMNS}
    microseconds = FRAME_MICROSECONDS
    if len(rows):
        first, last = int(columns["t"].min()), int(columns["t"].max())
        columns["t"] -= first
        columns["p"][columns["p"] == -1] = 0  # the other usual mark of OFF
        microseconds = last - first + 1
    return _checked(path, columns, SENSOR_SIZE, SENSOR_SIZE, microseconds, limits.SENSOR_SECONDS)


def _checked(
    path: Path, columns: Mapping[str, np.ndarray], width: int, height: int, microseconds: int, longest: int
) -> Events:
    if not 0 < microseconds <= longest * 1_000_000:
        raise UserError(f"{path} lasts {microseconds / 1e6:g} s; the limit is {longest} s. Is t in microseconds?")
    times = columns["t"]
    for name, end in {"t": microseconds, "x": width, "y": height, "p": 2}.items():
        values = columns[name]
        if values.shape != (len(times),) or values.dtype.kind not in "iu":
            raise ValueError(name)
        if len(values) and not 0 <= values.min() <= values.max() < end:
            raise UserError(f"{path} has {name} from {values.min()} to {values.max()}; expected 0 to {end - 1}.")
    order = np.argsort(times, kind="stable") if (times[1:] < times[:-1]).any() else slice(None)
    t, x, y, p = (columns[name][order].astype(dtype) for name, dtype in COLUMNS.items())
    return Events(t, x, y, p, width, height, microseconds)
