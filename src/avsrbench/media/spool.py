"""An array that grows on disk, so that memory does not depend on the length of a recording."""

import math
import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

_BYTES_IN_MEMORY = 8 << 20


class Spool:
    def __init__(self, dtype: type, row_shape: tuple[int, ...] = (), path: Path | None = None, keep: int = 0) -> None:
        """Temporary, unless a `path` is given; then the first `keep` rows in that file stay."""
        self.dtype: np.dtype = np.dtype(dtype)
        self.row_shape = row_shape
        self._row_bytes = self.dtype.itemsize * math.prod(row_shape)
        self._chunk_rows = max(1, _BYTES_IN_MEMORY // self._row_bytes)
        self._file: IO[bytes] = path.open("a+b") if path else SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._bytes = min(keep * self._row_bytes, self._file.seek(0, os.SEEK_END))
        self._file.truncate(self._bytes)

    def __len__(self) -> int:
        return self._bytes // self._row_bytes

    def append(self, rows: np.ndarray) -> None:
        """One row or several."""
        self._file.seek(self._bytes)
        self._bytes += self._file.write(np.asarray(rows, self.dtype).tobytes())

    def append_zeros(self, rows: int) -> None:
        for first in range(0, rows, self._chunk_rows):
            self.append(np.zeros((min(self._chunk_rows, rows - first), *self.row_shape), self.dtype))

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        stop = len(self) if stop is None else min(stop, len(self))
        self._file.seek(start * self._row_bytes)
        data = bytearray(self._file.read(max(0, stop - start) * self._row_bytes))
        return np.frombuffer(data, self.dtype).reshape(-1, *self.row_shape)

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        stop = len(self) if stop is None else min(stop, len(self))
        return (self.read(first, min(first + self._chunk_rows, stop)) for first in range(start, stop, self._chunk_rows))

    def sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
