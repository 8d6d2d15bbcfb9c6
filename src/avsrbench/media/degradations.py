"""Rapid motion, low light and occlusion, laid over raw frames before any face is looked for.

A frame depends only on the seed and its number in the clip, so every pass over a video sees the same. Lengths are in
frame heights (the shorter side), taken to be 45 cm at the face, as in a head-and-shoulders shot.
"""

import cmath
import math
from collections.abc import Callable

import cv2
import numpy as np

from avsrbench.media.picture import Picture, Plane, Similarity
from avsrbench.records import FRAME_RATE, Degradation

# Rapid motion: brisk nods and shakes, filmed with the usual shutter of half a frame.
_HERTZ = 1, 3
_SHIFT, _TURN = 0.04, math.radians(4)  # root mean square; the first is 2 cm, along each axis
_EXPOSURE = 0.5 / FRAME_RATE

# Low light: an office of 500 lux dimmed to 16, before a small sensor that wins two of the five stops back by gain.
_LIGHT, _GAIN = 1 / 32, 4
_WHITE_ELECTRONS, _READ_NOISE = 5000, 3
_GAMMA = 2.2
_CHROMA_NOISE = 2  # levels: half of that in luma, since a sample of colour covers four pixels

# Occlusion: a card as wide as a hand, 9 cm, is carried across the lower half of the frame at 22 cm a second.
_CARD_WIDTH, _CARD_SPEED = 0.2, 0.5
_SECONDS_BETWEEN_CARDS = 3
_CARD_PIXELS = 48  # across it, of which its blurred edge takes one

Degrade = Callable[[Picture, int], Picture]  # called with a frame and its number in the clip


def degrader(degradation: Degradation, seconds: float) -> Degrade:
    """For a clip of about that length."""
    if degradation.kind == "low_light":
        return lambda picture, number: _darkened(picture, np.random.default_rng([degradation.seed, number]))
    random = np.random.default_rng(degradation.seed)
    return _shaker(random) if degradation.kind == "rapid_motion" else _occluder(random, seconds)


def _shaker(random: np.random.Generator) -> Degrade:
    hertz, phase = random.uniform(*_HERTZ, (3, 2)), random.uniform(0, 2 * np.pi, (3, 2))

    def pose(picture: Picture, time: float) -> Similarity:
        right, down, turn = np.sin(2 * np.pi * hertz * time + phase).sum(axis=1).tolist()
        middle, factor = complex(picture.width - 1, picture.height - 1) / 2, cmath.exp(1j * _TURN * turn)
        return Similarity(factor, middle * (1 - factor) + _SHIFT * _unit(picture) * complex(right, down))

    def shaken(picture: Picture, number: int) -> Picture:
        opens = number / FRAME_RATE - _EXPOSURE / 2
        first = pose(picture, opens)
        sweep = pose(picture, opens + _EXPOSURE).after(first.inverse())
        corners = np.array([0, picture.width, 1j * picture.height, picture.width + 1j * picture.height])
        # Each mean with a moved copy doubles the moments of the exposure that are in the picture.
        doublings = max(1, math.ceil(math.log2(1 + np.abs(sweep(corners) - corners).max())))
        shares = [0.5**doubling for doubling in range(1, doublings + 1)]

        def draw(plane: Plane) -> np.ndarray:
            pixels = _moved(plane, plane.pixels, first)
            for share in shares:
                step = Similarity(1 + share * (sweep.factor - 1), share * sweep.shift)
                pixels = cv2.addWeighted(pixels, 0.5, _moved(plane, pixels, step), 0.5, 0)
            return pixels

        return picture.redrawn(draw, pose(picture, number / FRAME_RATE))

    return shaken


def _moved(plane: Plane, pixels: np.ndarray, motion: Similarity) -> np.ndarray:
    matrix = plane.from_shown @ motion.matrix() @ np.linalg.inv(plane.from_shown)
    return cv2.warpAffine(pixels, matrix[:2], pixels.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _darkened(picture: Picture, random: np.random.Generator) -> Picture:
    def draw(plane: Plane) -> np.ndarray:
        noise = random.standard_normal(plane.pixels.shape, np.float32)
        if plane.number:
            dimming = (_LIGHT * _GAIN) ** (1 / _GAMMA)
            return cv2.addWeighted(plane.pixels, dimming, noise, _CHROMA_NOISE, 128 * (1 - dimming), dtype=cv2.CV_8U)
        black, span = _luma_range(plane)
        electrons = np.clip((np.arange(256) - black) / span, 0, 1) ** _GAMMA * _WHITE_ELECTRONS * _LIGHT
        spread = np.sqrt(electrons + _READ_NOISE**2)  # shot noise, and that of reading the pixel out
        tables = np.array([electrons, spread], np.float32) * (_GAIN / _WHITE_ELECTRONS)
        mean, spread = (cv2.LUT(plane.pixels, table) for table in tables)
        return cv2.convertScaleAbs(np.maximum(mean + spread * noise, 0) ** (1 / _GAMMA), alpha=span, beta=black)

    return picture.redrawn(draw)


def _occluder(random: np.random.Generator, seconds: float) -> Degrade:
    """The mouth's place is not known yet, so the card sweeps every place where the mouth of a framed face can be."""
    in_middle = random.uniform(0.3, 0.7) * min(max(seconds, 0), _SECONDS_BETWEEN_CARDS)
    speed, apart = _CARD_SPEED * random.choice([-1, 1]), _CARD_SPEED * _SECONDS_BETWEEN_CARDS
    brightness, chroma = random.uniform(0.1, 0.9), random.integers(108, 149, 2).tolist()
    cover = np.pad(np.ones((1, _CARD_PIXELS), np.float32), ((1, 0), (1, 1)))  # its last row goes on downwards

    def occluded(picture: Picture, number: int) -> Picture:
        unit, travelled = _unit(picture), speed * (number / FRAME_RATE - in_middle)
        reach = picture.width / unit / 2 + _CARD_WIDTH
        middles = np.arange((travelled + reach) % apart - reach, reach, apart)
        corners = (middles - _CARD_WIDTH / 2) * unit + complex(picture.width, picture.height) / 2

        def draw(plane: Plane) -> np.ndarray:
            black, span = _luma_range(plane)
            pixels = plane.pixels
            card = np.full_like(pixels, [round(black + span * brightness), *chroma][plane.number])
            for corner in corners.tolist():
                matrix = plane.from_shown @ Similarity(_CARD_WIDTH * unit / _CARD_PIXELS, corner).matrix()
                share = cv2.warpAffine(cover, matrix[:2], pixels.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
                pixels = cv2.blendLinear(card, pixels, share, 1 - share)
            return pixels

        return picture.redrawn(draw)

    return occluded


def _luma_range(plane: Plane) -> tuple[int, int]:
    """The level of black, and the levels from there to white."""
    return (0, 255) if plane.full_range else (16, 219)


def _unit(picture: Picture) -> float:
    return min(picture.width, picture.height)
