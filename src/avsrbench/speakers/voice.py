"""The sound under each frame: how loud it is, and how much it sounds like an open mouth."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avsrbench.media.spool import Spool
from avsrbench.records import FRAME_RATE, SAMPLE_RATE, SAMPLES_PER_FRAME

INAUDIBLE = 10  # decibels above one step of int16
_LOWEST_PITCH = 150  # hertz
_WINDOW = 1024
_FRAMES_AT_ONCE = 500
_SURROUNDINGS = 5 * FRAME_RATE
_BAND_EDGES = np.array([80, 400, 800, 1400, 2200, 3200, 5000, 8000]) * _WINDOW // SAMPLE_RATE
# Vowels, which open the mouth, fill the middle bands. Hissing sounds, which close it, fill the top one.
_OPENNESS = np.array([0.7, 1, 1, 0.4, 1, 0.7, -0.7])
_RANGE = 1e-4  # of a band's power nearby, below which there is only noise


class Sound:
    def __init__(self, samples: Spool, lead: int, frames: int, damage: str | None = None) -> None:
        """`lead` samples come before the first frame."""
        self._samples, self._lead, self.damage = samples, lead, damage
        self.loudness, self.openness = np.zeros((2, frames), np.float32)
        taper = np.hanning(_WINDOW) / np.linalg.norm(np.hanning(_WINDOW))
        bands = np.zeros((frames, len(_OPENNESS)), np.float32)
        for first in range(0, frames, _FRAMES_AT_ONCE):
            count = min(_FRAMES_AT_ONCE, frames - first)
            # A frame shows the instant at its start, so that is the middle of its window.
            sound = self.under(first, count, before=_WINDOW // 2, after=_WINDOW // 2).astype(np.float32)
            windows = sliding_window_view(sound, _WINDOW)[::SAMPLES_PER_FRAME][:count]
            power = np.abs(np.fft.rfft(windows * taper)) ** 2
            bands[first : first + count] = np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1]
            # Loudness is of the frame's own samples, without hum and rumble.
            own = sound[_WINDOW // 2 :][: count * SAMPLES_PER_FRAME].reshape(count, -1)
            power = (
                np.abs(np.fft.rfft(own * np.hanning(SAMPLES_PER_FRAME) ** 0.5)[:, _LOWEST_PITCH // FRAME_RATE :]) ** 2
            )
            self.loudness[first : first + count] = 10 * np.log10(4 * power.sum(axis=1) / SAMPLES_PER_FRAME**2 + 1)
        nearby = cv2.dilate(bands, np.ones((101, 1), np.uint8))
        self.openness[:] = np.log(bands + _RANGE * nearby + 1) @ _OPENNESS

    def quiet_level(self, first: int, stop: int) -> float:
        """The loudness of the pauses in and around these frames."""
        return float(np.percentile(self.loudness[max(0, first - _SURROUNDINGS) : stop + _SURROUNDINGS], 5))

    def under(self, first: int, frames: int, before: int = 0, after: int = 0) -> np.ndarray:
        """The samples of these frames and a few more. Silence stands in where the sound has none."""
        start = self._lead + first * SAMPLES_PER_FRAME - before
        stop = start + before + frames * SAMPLES_PER_FRAME + after
        found = self._samples.read(max(0, start), stop)
        return np.pad(found, (max(0, -start), stop - max(0, start) - len(found)))
