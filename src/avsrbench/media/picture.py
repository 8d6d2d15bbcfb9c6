"""A decoded frame. Patches are sampled straight from its YUV planes, so their cost does not depend on its size."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeVar

import av
import cv2
import numpy as np

Points = TypeVar("Points", complex, np.ndarray)
Axes = tuple[complex, complex]  # the stored directions that a player shows as across and down

_PLANAR = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in ("420", "422", "444")}
_FULL_RANGE = 2
_BT601 = (0.299, 0.114)
# The weights of red and blue in luma, by FFmpeg's number for the colour space.
_LUMA_WEIGHTS = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_TO_FULL_RANGE = np.clip(np.rint((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)
_TO_VIDEO_RANGE = np.rint(np.arange(256) * 219 / 255 + 16).astype(np.uint8)


@dataclass(frozen=True, slots=True)
class Similarity:
    """Turns, scales and shifts points, which are complex numbers x + iy with pixel centres at whole values."""

    factor: complex
    shift: complex

    def __call__(self, points: Points) -> Points:
        return self.factor * points + self.shift

    def after(self, other: "Similarity") -> "Similarity":
        return Similarity(self.factor * other.factor, self.factor * other.shift + self.shift)

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.factor, -self.shift / self.factor)

    def matrix(self) -> np.ndarray:
        """3 x 3, of which OpenCV takes the first two rows."""
        factor, shift = self.factor, self.shift
        return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1.0]])

    @staticmethod
    def window(centre: complex, step: complex, size: int) -> "Similarity":
        """From a square patch of `size` pixels to the picture; `step` is one patch pixel to the right."""
        return Similarity(step, centre - step * (size - 1) / 2 * (1 + 1j))

    @staticmethod
    def fitter(source: np.ndarray) -> "Callable[[np.ndarray], Similarity]":
        """Gives the least-squares map from `source` to any target."""
        mean = source.sum() / len(source)
        centred = source - mean
        to_factor = centred.conj() / np.vdot(centred, centred)
        solution = np.array([to_factor, 1 / len(source) - mean * to_factor])
        return lambda target: Similarity(*(solution @ target).tolist())


@dataclass(frozen=True, slots=True)
class Plane:
    """One of a picture's Y, Cb and Cr, as it is stored."""

    number: int
    pixels: np.ndarray
    from_shown: np.ndarray  # 3 x 3: from the picture's coordinates to these pixels
    full_range: bool


class Picture:
    """Coordinates are those of the frame as a player shows it: upright, with square pixels."""

    moved = Similarity(1, 0)  # from where a point is in the file to where it is here; see `redrawn`

    def __init__(self, frame: av.VideoFrame, index: int, pixel_aspect: float, axes: Axes) -> None:
        self._frame = frame
        self.index = index  # among the frames of the file
        self.width, self.height, self._to_stored = _display(frame.width, frame.height, pixel_aspect, axes)

    def luma(self, window: Similarity, size: int) -> np.ndarray:
        """The patch in the video's own range: enough to follow motion."""
        return self._sample(0, window, size)

    def grey(self, window: Similarity, size: int) -> np.ndarray:
        """What converting the frame to RGB, warping it and converting it to grey would give."""
        return self._grey(lambda plane: self._sample(plane, window, size))

    def detail(self, window: Similarity, size: tuple[int, int], samples: int) -> np.ndarray:
        """A grey patch of any width and height, whose gradients are kept. The frame's edge goes on outwards.

        With one sample a pixel it is bicubic. With more, each pixel is the mean of `samples` x `samples`: give as many
        as a patch pixel is wide, or fine detail will flicker.
        """
        fine = window.after(Similarity(1 / samples, (1 / samples - 1) / 2 * (1 + 1j)))
        method = cv2.INTER_CUBIC if samples == 1 else cv2.INTER_LINEAR

        def sample(plane: int) -> np.ndarray:
            patch = self._warp(plane, fine, (size[0] * samples, size[1] * samples), method, cv2.BORDER_REPLICATE)
            return cv2.resize(patch, size, interpolation=cv2.INTER_AREA)

        return self._grey(sample)

    def _grey(self, sample: Callable[[int], np.ndarray]) -> np.ndarray:
        luma = sample(0)
        grey = luma if self._full_range else cv2.LUT(luma, _TO_FULL_RANGE)
        if self._frame.colorspace not in _LUMA_WEIGHTS:
            return grey
        # High-definition luma weighs the colours otherwise than grey does: about three levels on skin.
        blue, red = _chroma_weights(*_LUMA_WEIGHTS[self._frame.colorspace]) * (1 if self._full_range else 255 / 224)
        chroma = sample(1), sample(2)
        correction = cv2.addWeighted(chroma[0], blue, chroma[1], red, -128 * (blue + red), dtype=cv2.CV_16S)
        return cv2.add(grey, correction, dtype=cv2.CV_8U)

    def rgb(self, window: Similarity, size: int) -> np.ndarray:
        """With standard-definition colours at half resolution. `size` is a multiple of 4."""
        return self._rgb(lambda plane, window, size: self._sample(plane, window, size[0]), window, (size, size))

    def shown(self, width: int, height: int) -> np.ndarray:
        """The whole frame as RGB, for a preview. Both sides are multiples of 4, and keep the frame's proportions."""

        def sample(plane: int, window: Similarity, size: tuple[int, int]) -> np.ndarray:
            return self._warp(plane, window, size, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)

        step = self.width / width
        corner = complex(self.width - 1 - step * (width - 1), self.height - 1 - step * (height - 1)) / 2
        return self._rgb(sample, Similarity(step, corner), (width, height))

    def _rgb(self, sample: Callable[..., np.ndarray], window: Similarity, size: tuple[int, int]) -> np.ndarray:
        luma = sample(0, window, size)
        half = window.after(Similarity(2, 0.5 + 0.5j))
        chroma = [sample(plane, half, (size[0] // 2, size[1] // 2)).reshape(-1, size[0]) for plane in (1, 2)]
        planes = [cv2.LUT(luma, _TO_VIDEO_RANGE) if self._full_range else luma, *chroma]
        return cv2.cvtColor(np.concatenate(planes), cv2.COLOR_YUV2RGB_I420)

    def redrawn(self, draw: Callable[[Plane], np.ndarray], moved: Similarity = moved) -> "Picture":
        """A copy, with the pixels that `draw` gives for each plane. `moved` says where it has put things."""
        planes = [
            draw(Plane(number, pixels, self._from_shown(number), self._full_range))
            for number, pixels in enumerate(self._planes)
        ]
        other = copy(self)
        other._planes, other.moved = planes, moved
        return other

    def whole(self, size: int, fill: bool = False) -> Similarity:
        """The window that just holds the frame, or with `fill`, the largest one inside it."""
        side = (min if fill else max)(self.width, self.height)
        return Similarity.window(complex(self.width - 1, self.height - 1) / 2, side / size, size)

    def _sample(self, number: int, window: Similarity, size: int) -> np.ndarray:
        return self._warp(number, window, (size, size), cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)

    def _warp(self, number: int, window: Similarity, size: tuple[int, int], method: int, border: int) -> np.ndarray:
        plane = self._planes[number]
        across, down, shift = _to_plane(self._to_stored, plane.shape, (self._frame.height, self._frame.width))
        right, corner = window.factor, window.shift
        columns = [across * step.real + down * step.imag for step in (right, 1j * right, corner)]
        columns[2] += shift
        matrix = np.array([[column.real for column in columns], [column.imag for column in columns]])
        black = 128 if number else 0 if self._full_range else 16
        return cv2.warpAffine(plane, matrix, size, None, method | cv2.WARP_INVERSE_MAP, border, (black,))

    def _from_shown(self, number: int) -> np.ndarray:
        steps = np.array(
            _to_plane(self._to_stored, self._planes[number].shape, (self._frame.height, self._frame.width))
        )
        return np.array([steps.real, steps.imag, [0, 0, 1]])

    @cached_property
    def _full_range(self) -> bool:
        layout = self._frame.format
        return self._frame.color_range == _FULL_RANGE or layout.name.startswith(("yuvj", "gray")) or layout.is_rgb

    @cached_property
    def _planes(self) -> list[np.ndarray]:
        frame = self._frame
        if frame.format.name not in _PLANAR:
            levels = "JPEG" if self._full_range else "MPEG"
            space = None if frame.colorspace in _LUMA_WEIGHTS else "ITU601"
            frame = frame.reformat(
                format="yuv420p", src_color_range=levels, dst_color_range=levels, dst_colorspace=space
            )
        return [
            np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))  # type: ignore[arg-type]
            for plane in frame.planes
        ]


# Where a step across, a step down and the origin land.
_Affine = tuple[complex, complex, complex]


@cache
def _display(width: int, height: int, pixel_aspect: float, axes: Axes) -> tuple[float, float, _Affine]:
    """The size as shown, and the map from shown to stored pixels."""
    shown = (width * pixel_aspect, height) if axes[0].real else (height, width * pixel_aspect)
    across, down = (_scaled(step, 1 / pixel_aspect, 1) for step in axes)
    origin = (complex(width - 1, height - 1) - across * (shown[0] - 1) - down * (shown[1] - 1)) / 2
    return shown[0], shown[1], (across, down, origin)


@cache
def _to_plane(to_stored: _Affine, plane: tuple[int, int], frame: tuple[int, int]) -> _Affine:
    scale = plane[1] / frame[1], plane[0] / frame[0]
    across, down, origin = (_scaled(point, *scale) for point in to_stored)
    return across, down, origin + (complex(*scale) - (1 + 1j)) / 2


def _scaled(point: complex, across: float, down: float) -> complex:
    return complex(point.real * across, point.imag * down)


@cache
def _chroma_weights(red: float, blue: float) -> np.ndarray:
    """Grey minus luma, per unit of Cb and Cr."""
    green, grey_green = 1 - red - blue, 1 - sum(_BT601)
    return np.array(
        [2 * (1 - own) * (grey - grey_green * own / green) for own, grey in ((blue, _BT601[1]), (red, _BT601[0]))]
    )
