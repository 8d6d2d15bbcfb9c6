"""Scores active speaker detection as AVA's official evaluation does."""

import math

import numpy as np
from numpy.typing import ArrayLike


def average_precision(scores: ArrayLike, speaking: ArrayLike) -> float:
    """AVA's mAP, from 0 to 1, over one score and one truth value for each face in each frame; NaN if none speaks.

    It is the area under the precision-recall curve, with each precision raised to the best at any higher recall.
    The official script leaves the order of equal scores to its sort. Here they pass a threshold together.
    """
    scores, speaking = np.asarray(scores, np.float64), np.asarray(speaking, bool)
    if scores.shape != speaking.shape or np.isnan(scores).any():
        raise ValueError("every label needs one score")
    if not speaking.any():
        return math.nan
    _, ranks, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    hits = np.bincount(ranks[speaking], minlength=len(counts))
    precision = hits.cumsum() / counts.cumsum()
    return float(hits @ np.maximum.accumulate(precision[::-1])[::-1] / hits.sum())
