"""Speaker verification on balanced cosine trials.

Each clip is tried twice: against another clip of its speaker, and against a clip of someone else. So chance is 50%.
"""

from collections.abc import Sequence

import numpy as np

TRIALS_PER_CLIP = 2


def best_threshold(embeddings: np.ndarray, speakers: Sequence[str]) -> float | None:
    """The cosine from which two clips count as one person, chosen to get most trials right. None without trials."""
    _, same, other = _cosines(embeddings, speakers)
    if not len(same):
        return None
    seen = np.unique([same, other])
    candidates = np.append(seen[0], (seen[:-1] + seen[1:]) / 2)
    errors = np.searchsorted(np.sort(same), candidates) + len(other) - np.searchsorted(np.sort(other), candidates)
    best = np.flatnonzero(errors == errors.min())
    return float(candidates[best[len(best) // 2]])


def trial_counts(embeddings: np.ndarray, speakers: Sequence[str], threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """For each clip, its trials and how many of them go wrong. The accuracy is one minus the ratio of their sums."""
    tried, same, other = _cosines(embeddings, speakers)
    trials, errors = np.zeros((2, len(speakers)), int)
    trials[tried] = TRIALS_PER_CLIP
    errors[tried] = (same < threshold).astype(int) + (other >= threshold)
    return trials, errors


def draw_trials(speakers: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The clips that are tried, and each one's partners of the same and of another speaker, as indices.

    The draw is seeded, and depends only on `speakers`. A clip whose speaker is unknown ("") takes no part, and a
    speaker's only clip serves only as the other.
    """
    names = np.array(speakers, str)
    order = np.argsort(names, kind="stable")
    order = order[names[order] != ""]
    _, starts, sizes = np.unique(names[order], return_index=True, return_counts=True)
    start, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
    places = np.flatnonzero((size > 1) & (size < len(order)))
    start, size, random = start[places], size[places], np.random.default_rng(0)
    same = start + (places - start + random.integers(1, size)) % size
    other = (start + random.integers(size, len(order))) % max(1, len(order))
    return order[places], order[same], order[other]


def _cosines(embeddings: np.ndarray, speakers: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    tried, *partners = draw_trials(speakers)
    if not len(tried):
        return tried, np.zeros(0), np.zeros(0)
    vectors = np.asarray(embeddings, np.float64)
    vectors = np.nan_to_num(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30))
    same, other = (np.einsum("nd,nd->n", vectors[tried], vectors[partner]) for partner in partners)
    return tried, same, other
