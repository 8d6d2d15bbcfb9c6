"""A lip reader for a closed set of phrases: it answers with the text of the most similar known clip."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from avsrbench import Clip, Hypothesis, Recognizer


class NearestClip(Recognizer):
    version = 1
    modalities = ("vo",)
    files = ("checkpoint",)
    settings: ClassVar = {"moments": {"type": "integer", "minimum": 2, "default": 16}}

    def __init__(self, modality: str, device: str | None, checkpoint: Path, moments: int) -> None:
        """The checkpoint is an .npz file with one mouth video for each phrase, stored under the phrase."""
        super().__init__(modality)
        self.moments = moments
        with np.load(checkpoint) as known:
            self.texts = list(known)
            self.motions = np.stack([self.motion(video) for video in known.values()])

    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        similarities = np.stack([self.motion(clip.video) for clip in clips]) @ self.motions.T
        return [Hypothesis(self.texts[row.argmax()], score=float(row.max())) for row in similarities]

    def motion(self, video: np.ndarray) -> np.ndarray:
        """A unit vector: evenly spaced frames, less what they have in common."""
        frames = video[np.linspace(0, len(video) - 1, self.moments).round().astype(int)]
        motion = (frames - frames.mean(axis=0)).ravel()
        return motion / max(np.linalg.norm(motion), 1)
