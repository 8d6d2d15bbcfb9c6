"""Small operations on values that follow each other frame by frame."""

import cv2
import numpy as np


def runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The first and the stop of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def widened(mask: np.ndarray, frames: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8)[:, None], np.ones((2 * frames + 1, 1), np.uint8))[:, 0].astype(bool)


def bridged(mask: np.ndarray, longest: int) -> np.ndarray:
    """With the short gaps filled, except at either end."""
    result = mask.copy()
    for first, stop in runs(~mask):
        result[first:stop] = first > 0 and stop < len(mask) and stop - first <= longest
    return result


def without_brief(mask: np.ndarray, shortest: int) -> np.ndarray:
    result = mask.copy()
    for first, stop in runs(mask):
        result[first:stop] = stop - first >= shortest
    return result


def smoothed(values: np.ndarray, deviation: float) -> np.ndarray:
    """A Gaussian mean of the values that are not NaN. NaN stays."""
    known = ~np.isnan(values)
    both = np.column_stack([np.where(known, values, 0), known]).astype(np.float64)
    total, weight = cv2.GaussianBlur(both, (1, round(6 * deviation) | 1), 0, sigmaY=deviation).T
    return np.divide(total, weight, out=np.full(len(values), np.nan), where=known)


def interpolated(at: np.ndarray, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each column of `rows`, linearly, and held at the ends."""
    return np.column_stack([np.interp(at, known, column) for column in rows.T]).astype(np.float32)
