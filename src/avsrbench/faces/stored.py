"""Landmarks that the user already has: 68 points, or none, for each frame of the source video."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench import limits
from avsrbench.errors import UnreadableError
from avsrbench.faces.landmarks import Face, Source, as_complex

_ARRAY_PARTS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
    ("_codecs", "encode"),  # how protocol 2 spells bytes
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if (module, name) not in _ARRAY_PARTS:
            raise pickle.UnpicklingError(f"it holds {module}.{name}, and only arrays are read")
        return super().find_class(module, name)


def read_landmarks(path: Path) -> list[Face | None]:
    """From a pickled list as Auto-AVSR publishes it, or from a T x 68 x 2 array in which NaN means no face."""
    try:
        limits.check(path, path.stat().st_size, limits.LANDMARK_BYTES, "bytes")
        with path.open("rb") as file:
            frames = _ArraysOnly(file).load() if path.suffix.lower() == ".pkl" else np.load(file, allow_pickle=False)
            if isinstance(frames, np.lib.npyio.NpzFile):
                assert frames.zip
                unpacked = sum(member.file_size for member in frames.zip.infolist())
                limits.check(f"Unpacked, {path}", unpacked, limits.LANDMARK_BYTES, "bytes")
                [frames] = [frames["landmarks"]] if "landmarks" in frames else frames.values()
            limits.check(path, len(frames), limits.LANDMARK_FRAMES, "frames")
            return [_face(points) for points in frames]
    except UnreadableError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise UnreadableError(f"{path} cannot be read as landmarks: {error}") from None


def _face(points: Any) -> Face | None:
    if points is None:
        return None
    pairs = np.asarray(points, np.float64)
    if pairs.shape != (68, 2):
        raise ValueError(f"a frame has the shape {pairs.shape}, not (68, 2)")
    usable = np.isfinite(pairs).all() and np.ptp(pairs, axis=0).all()
    return Face(as_complex(pairs), Source.USER) if usable else None
