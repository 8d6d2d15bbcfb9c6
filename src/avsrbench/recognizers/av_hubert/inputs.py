"""From clips to what the encoder reads."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from avsrbench.networks.resnet import standardised_centre
from avsrbench.records import SAMPLE_RATE, SAMPLES_PER_FRAME, Clip

_WINDOW, _HOP, _FFT, _FILTERS, _PRE_EMPHASIS = 400, 160, 512, 26, 0.97
WINDOWS_PER_FRAME = SAMPLES_PER_FRAME // _HOP
AUDIO_FEATURES = WINDOWS_PER_FRAME * _FILTERS


class Inputs(NamedTuple):
    """Padded with zeros."""

    video: Tensor | None  # batch x frames x 88 x 88
    audio: Tensor | None  # batch x frames x 104
    lengths: Tensor


def batch_inputs(clips: Sequence[Clip], device: str, dtype: torch.dtype, grey_gain: float = 1.0) -> Inputs:
    """The clips hold just the streams of one modality. Where there is video, it decides the length."""
    videos, sounds = [], []
    for clip in clips:
        if clip.video is not None:
            videos.append(standardised_centre(torch.from_numpy(clip.video.copy()).to(device) * grey_gain))
        if clip.audio is not None:
            rows = torch.from_numpy(stacked_filter_banks(clip.audio))
            if clip.video is not None:
                rows = functional.pad(rows, (0, 0, 0, len(clip.video) - len(rows)))  # a negative pad cuts
            sounds.append(functional.layer_norm(rows, [AUDIO_FEATURES]))
    video, audio = (
        pad_sequence(stream, batch_first=True).to(device, dtype) if stream else None for stream in (videos, sounds)
    )
    return Inputs(video, audio, torch.tensor([len(stream) for stream in videos or sounds], device=device))


def stacked_filter_banks(audio: np.ndarray) -> np.ndarray:
    """Frames x 104: the log mel energies of four windows side by side. Samples keep their 16-bit scale."""
    signal = audio.astype(np.float64)
    signal[1:] -= _PRE_EMPHASIS * audio[:-1]
    missing = max(_WINDOW - len(signal), (_WINDOW - len(signal)) % _HOP)
    windows = sliding_window_view(np.pad(signal, (0, missing)), _WINDOW)[::_HOP]
    energies = np.abs(np.fft.rfft(windows, _FFT)) ** 2 / _FFT @ _mel_filters()
    logs = np.log(np.where(energies == 0, np.finfo(np.float64).eps, energies)).astype(np.float32)
    return np.pad(logs, ((0, -len(logs) % WINDOWS_PER_FRAME), (0, 0))).reshape(-1, AUDIO_FEATURES)


@cache
def _mel_filters() -> np.ndarray:
    """Bins x filters. The triangles' corners are rounded down to whole bins, unlike those of audio libraries."""
    hertz = 700 * (np.geomspace(1, 1 + SAMPLE_RATE / 2 / 700, _FILTERS + 2) - 1)  # evenly spaced in mels
    corners = np.floor((_FFT + 1) * hertz / SAMPLE_RATE)
    bins = np.arange(_FFT // 2 + 1)
    return np.stack([np.interp(bins, triangle, (0, 1, 0)) for triangle in sliding_window_view(corners, 3)], axis=1)
