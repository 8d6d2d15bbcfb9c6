"""Random changes to a training clip that leave its words the same. They draw on torch's global generator."""

import numpy as np
import torch

from avsrbench.records import CROP_SIZE, SAMPLES_PER_FRAME, Clip

_MAX_SHIFT = 3  # pixels
_MAX_TEMPO_CHANGE = 0.1


def augmented(clip: Clip, crop: int) -> Clip:
    """Faster or slower, and with the video cut to a square of side `crop`, a little off centre."""
    video, audio = clip.video, clip.audio
    tempo = 1 + _MAX_TEMPO_CHANGE * (2 * torch.rand(()).item() - 1)
    if video is not None:
        top, left = ((CROP_SIZE - crop) // 2 + _up_to(_MAX_SHIFT) for _ in range(2))
        video = video[_resampled(len(video), tempo), top : top + crop, left : left + crop]
    if audio is not None:
        # The delay is under a frame, and keeps the waveform from meeting the strides in the same way twice.
        audio = np.roll(audio[_resampled(len(audio), tempo)], _up_to(SAMPLES_PER_FRAME // 2))
    return Clip(video, audio)


def _resampled(length: int, tempo: float) -> np.ndarray:
    return np.linspace(0, length - 1, round(length / tempo)).round().astype(int)


def _up_to(limit: int) -> int:
    return int(torch.randint(-limit, limit + 1, ()))
