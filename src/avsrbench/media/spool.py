"""An array that grows on disk, so that memory does not depend on the length of a recording."""

import math
import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import numpy as np

_BYTES_IN_MEMORY = 8 << 20


class Spool:
    def __init__(self, dtype: type, row_shape: tuple[int, ...] = ()) -> None:
        self.dtype: np.dtype = np.dtype(dtype)
        self.row_shape = row_shape
        self._row_bytes = self.dtype.itemsize * math.prod(row_shape)
        self._bytes = 0
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (closed with the spool)
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._bytes // self._row_bytes

    def append(self, rows: np.ndarray) -> None:
        """One row or several."""
        self._file.seek(self._bytes)
        self._bytes += self._file.write(np.ascontiguousarray(rows, self.dtype).tobytes())

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        stop = len(self) if stop is None else min(stop, len(self))
        self._file.seek(start * self._row_bytes)
        data = bytearray(self._file.read(max(0, stop - start) * self._row_bytes))
        return np.frombuffer(data, self.dtype).reshape(-1, *self.row_shape)

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        stop = len(self) if stop is None else min(stop, len(self))
        step = max(1, _BYTES_IN_MEMORY // self._row_bytes)
        return (self.read(first, min(first + step, stop)) for first in range(start, stop, step))

    def append_zeros(self, rows: int) -> None:
        step = max(1, _BYTES_IN_MEMORY // self._row_bytes)
        for first in range(0, rows, step):
            self.append(np.zeros((min(step, rows - first), *self.row_shape), self.dtype))
