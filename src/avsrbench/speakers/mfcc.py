"""The audio features that LR-ASD was trained on: 13 MFCCs at 100 Hz, with `python_speech_features`' defaults."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avsrbench.records import SAMPLE_RATE, SAMPLES_PER_FRAME

STEPS_PER_FRAME = 4
_HOP, _WINDOW, _FFT = SAMPLES_PER_FRAME // STEPS_PER_FRAME, 400, 512
OVERHANG = _WINDOW - _HOP  # samples that the last window reads past the last frame
_BANDS, _COEFFICIENTS, _LIFTER, _PRE_EMPHASIS = 26, 13, 22, 0.97


def mfcc(samples: np.ndarray, frames: int) -> np.ndarray:
    """4 `frames` x 13, from samples at the scale of int16. The first coefficient is the log of the energy."""
    sound = samples[: frames * SAMPLES_PER_FRAME + OVERHANG].astype(np.float64)
    sound[1:] -= _PRE_EMPHASIS * sound[:-1]
    sound = np.pad(sound, (0, frames * SAMPLES_PER_FRAME + OVERHANG - len(sound)))
    power = np.abs(np.fft.rfft(sliding_window_view(sound, _WINDOW)[::_HOP], _FFT)) ** 2 / _FFT
    features = _log(power @ _mel_bands()) @ _liftered_cosines()
    features[:, 0] = _log(power.sum(axis=1))
    return features.astype(np.float32)


def _log(power: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(power, np.finfo(float).eps))


@cache
def _mel_bands() -> np.ndarray:
    """Triangles whose corners are rounded down to whole bins."""
    hertz = np.geomspace(700, 700 + SAMPLE_RATE / 2, _BANDS + 2) - 700
    corners = np.floor(hertz * (_FFT + 1) / SAMPLE_RATE)
    bins = np.arange(_FFT // 2 + 1)
    return np.stack([np.interp(bins, triangle, (0, 1, 0)) for triangle in sliding_window_view(corners, 3)], axis=1)


@cache
def _liftered_cosines() -> np.ndarray:
    order, band = np.arange(_COEFFICIENTS), np.arange(_BANDS)[:, None]
    lift = 1 + _LIFTER / 2 * np.sin(np.pi * order / _LIFTER)
    return np.sqrt(2 / _BANDS) * np.cos(np.pi * order * (band + 0.5) / _BANDS) * lift
