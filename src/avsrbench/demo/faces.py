"""Draws faces that a real face detector and landmarker accept.

A face is a few outlines in three dimensions, in units of its height from hairline to chin: x to the right of the
picture, y down and z towards the camera.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from avsrbench.records import stable_hash

Colour = tuple[float, float, float]

_TILE_HEIGHTS = 1.9  # the side of the square that holds a head, in face heights
_MOUTH = np.array([0.0, 0.27, 0.35])
_ACROSS = np.linspace(-1, 1, 21)  # from one corner of the mouth to the other
_BULGE = 1 - np.abs(_ACROSS) ** 2.4
_SUBPIXEL_BITS = 4
_SKINS = ((236, 196, 168), (224, 176, 142), (205, 154, 118), (182, 130, 96), (156, 108, 78))
_HAIRS = ((38, 28, 24), (74, 48, 30), (112, 74, 42), (24, 22, 26), (128, 100, 62))
_IRISES = ((70, 45, 28), (58, 92, 120), (66, 88, 58))


class Mouth(NamedTuple):
    opening: float = 0.0  # 0 is closed and 1 wide open
    spread: float = 0.0  # -1 is rounded and 1 spread
    teeth: float = 0.4  # the share of the opening that the teeth fill
    tongue: float = 0.0  # the same for the tongue


@dataclass(frozen=True)
class Looks:
    skin: Colour
    hair: Colour
    iris: Colour
    wall: Colour
    shirt: Colour
    width: float  # half that of the face
    long_hair: bool

    @classmethod
    def of(cls, talker: str, long_hair: bool = False) -> "Looks":
        random = np.random.default_rng(stable_hash("looks", talker))
        skin, hair, iris = (colours[random.integers(len(colours))] for colours in (_SKINS, _HAIRS, _IRISES))
        wall, shirt = tuple(random.uniform((70, 125, 160), (120, 165, 200))), tuple(random.uniform(30, 120, 3))
        return cls(skin, hair, iris, wall, shirt, random.uniform(0.35, 0.385), long_hair)


def draw_face(
    size: tuple[int, int] = (360, 288),
    centre: tuple[float, float] | None = None,
    height: float = 150.0,
    roll: float = 0.0,
    opening: float = 0.3,
    yaw: float = 0.0,
    talker: str = "",
) -> tuple[np.ndarray, np.ndarray]:
    """An RGB frame of `size` (width, height), and the x and y of the mouth's centre in it.

    `centre` is that of the face, by default the frame's. `height` is in pixels from hairline to chin. `roll` tilts
    the head clockwise and `yaw` turns it to the right of the picture, both in degrees.
    """
    looks = Looks.of(talker)
    frame = backdrop(size, looks)
    return frame, paint_face(frame, looks, centre or (size[0] / 2, size[1] / 2), height, roll, yaw, Mouth(opening))


def backdrop(size: tuple[int, int], looks: Looks) -> np.ndarray:
    column = np.linspace(1.1, 0.85, size[1])[:, None, None] * looks.wall
    return np.repeat(column.astype(np.uint8), size[0], axis=1)


def paint_face(
    frame: np.ndarray, looks: Looks, centre: tuple[float, float], height: float, roll: float, yaw: float, mouth: Mouth
) -> np.ndarray:
    """Add a face to `frame`, and return the position of its mouth."""
    unit = 32 * round(np.clip(height, 64, 320) / 32)  # few sizes, so that a head is drawn once and then moved
    head, mask = _head(looks, unit, yaw)
    pen = _Pen(head.copy(), unit, yaw)
    _draw_mouth(pen, looks, mouth)
    matrix = cv2.getRotationMatrix2D((pen.middle, pen.middle), -roll, height / unit)
    matrix[:, 2] += np.subtract(centre, pen.middle)
    position = matrix @ [*pen.project(_MOUTH), 1]

    corners = np.array([[x, y, 1] for x in (0, len(head)) for y in (0, len(head))]) @ matrix.T
    left, top = np.maximum(corners.min(axis=0), 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=0), 0).astype(int)
    region = frame[top:bottom, left:right]
    if region.size:
        matrix[:, 2] -= (left, top)
        size = (region.shape[1], region.shape[0])
        inside = cv2.warpAffine(mask, matrix, size, flags=cv2.INTER_NEAREST)
        cv2.copyTo(cv2.warpAffine(pen.image, matrix, size), inside, region)
    return position


class _Pen:
    """Draws outlines of the face on a square tile, as seen with the head turned by `yaw`."""

    def __init__(self, image: np.ndarray, unit: int, yaw: float) -> None:
        self.image, self.unit, self.middle = image, unit, len(image) / 2
        self._view = unit * np.array([[np.cos(np.radians(yaw)), 0], [0, 1], [np.sin(np.radians(yaw)), 0]])

    def project(self, points: np.ndarray) -> np.ndarray:
        return points @ self._view + self.middle

    def fill(self, points: np.ndarray, colour: Colour, blur: float = 0.0) -> None:
        """Fill the hull of `points`."""
        outline = [cv2.convexHull(self._fixed(points))]
        if not blur:
            cv2.fillPoly(self.image, outline, colour, cv2.LINE_AA, _SUBPIXEL_BITS)
            return
        mask = np.zeros(self.image.shape[:2], np.uint8)
        cv2.fillPoly(mask, outline, 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        share = cv2.GaussianBlur(mask, (0, 0), blur * self.unit).astype(np.float32) / 255
        self.image[:] = cv2.blendLinear(np.full_like(self.image, colour), self.image, share, 1 - share)

    def line(self, points: np.ndarray, colour: Colour, width: float) -> None:
        thickness = max(1, round(width * self.unit))
        cv2.polylines(self.image, [self._fixed(points)], False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _fixed(self, points: np.ndarray) -> np.ndarray:
        return (self.project(points) * (1 << _SUBPIXEL_BITS) + 0.5).astype(np.int32)


def _ring(x: float, y: float, z: float, wide: float, tall: float, deep: float = 0.0) -> np.ndarray:
    """An ellipse that faces the camera. With `deep`, an ellipsoid."""
    turn = np.linspace(0, 2 * np.pi, 41)
    around = np.linspace(0, np.pi, 12, endpoint=False)[:, None] if deep else np.zeros((1, 1))
    across = np.cos(turn) * np.cos(around)
    points = np.broadcast_arrays(wide * across, tall * np.sin(turn), deep * np.cos(turn) * np.sin(around))
    return np.stack(points, axis=-1).reshape(-1, 3) + np.array([x, y, z])


def _on_face(points: np.ndarray) -> np.ndarray:
    """Bend a flat outline back towards the ears."""
    return points - np.outer(points[:, 0] ** 2, (0, 0, 2.0))


def _shade(colour: Colour, *factors: float) -> Colour:
    red, green, blue = np.minimum(np.multiply(colour, factors), 255)
    return red, green, blue


@lru_cache(maxsize=16)
def _head(looks: Looks, unit: int, yaw: float) -> tuple[np.ndarray, np.ndarray]:
    """Everything but the mouth, and the mask of its outline."""
    side = round(_TILE_HEIGHTS * unit)
    pen = _Pen(np.full((side, side, 3), looks.wall, np.uint8), unit, yaw)
    outline = _Pen(np.zeros((side, side), np.uint8), unit, yaw)
    skin, width = looks.skin, looks.width
    hair = _ring(0, -0.05 if looks.long_hair else -0.24, -0.1, width + 0.06, 0.6 if looks.long_hair else 0.4, 0.43)
    jaw = _ring(0, 0.22, 0.15, 0.25, 0.28, 0.22)
    face = np.vstack([_ring(0, -0.06, 0.04, width, 0.45, 0.33), jaw])
    nose = np.array([(0, -0.13, 0.35), (0, 0.09, 0.47), (0, 0.13, 0.45), (-0.07, 0.13, 0.34), (0.07, 0.13, 0.34)])
    sides = (-1, 1) if yaw >= 0 else (1, -1)  # the nearer first
    ears = [(_ring(sign * width, 0, -0.04, 0.045, 0.1, 0.055), _shade(skin, 0.85, 0.78, 0.76)) for sign in sides]
    for points, colour in (
        (hair, looks.hair),
        (_ring(0, 0.92, -0.05, 0.8, 0.28, 0.35), looks.shirt),
        (_ring(0, 0.4, -0.02, 0.21, 0.38, 0.21), _shade(skin, 0.72)),
        *ears,
        (face, _shade(skin, 0.84)),
        *ears[: abs(yaw) > 15],
        (nose, skin),
    ):
        pen.fill(points, colour)
        outline.fill(points, (255, 255, 255))
    pen.fill(_ring(0, -0.02, 0.14, width - 0.08, 0.42, 0.19), skin, blur=0.04)
    for sign in sides[: 1 if abs(yaw) > 60 else 2]:
        _draw_eye(pen, looks, sign * 0.16)
    pen.fill(_ring(0, 0.12, 0.38, 0.085, 0.035, 0.05), _shade(skin, 0.68, 0.62, 0.6), blur=0.012)
    pen.fill(nose + np.array([0, -0.03, 0]), _shade(skin, 0.9), blur=0.012)
    pen.fill(_ring(0, 0.02, 0.41, 0.022, 0.09, 0.02), _shade(skin, 1.08), blur=0.012)
    for sign in sides:
        pen.fill(_ring(sign * 0.04, 0.122, 0.39, 0.02, 0.011, 0.015), _shade(skin, 0.35), blur=0.004)
    pen.fill(_ring(0, 0.37, 0.31, 0.07, 0.012, 0.02), _shade(skin, 0.8), blur=0.015)
    pen.fill(_ring(0, -0.47, 0.02, width - 0.07, 0.11, 0.3), looks.hair, blur=0.008)
    return pen.image, cv2.dilate(outline.image, np.ones((5, 5), np.uint8))


def _draw_eye(pen: _Pen, looks: Looks, x: float) -> None:
    y, z = -0.11, 0.33
    pen.fill(_on_face(_ring(x, y - 0.01, z, 0.1, 0.055)), _shade(looks.skin, 0.72, 0.68, 0.68), blur=0.02)
    eye = _on_face(_ring(x, y, z, 0.07, 0.027))
    pen.fill(eye, (232, 226, 220))
    pen.fill(_on_face(_ring(x, y, z, 0.03, 0.028)), looks.iris)
    pen.fill(_on_face(_ring(x, y, z, 0.013, 0.013)), (12, 10, 10))
    pen.line(eye[20:], (40, 28, 24), 0.01)
    pen.line(_on_face(_ring(x * 1.05, y - 0.075, z + 0.02, 0.1, 0.03))[23:38], looks.hair, 0.022)


def _draw_mouth(pen: _Pen, looks: Looks, mouth: Mouth) -> None:
    half_width, gap = 0.13 + 0.035 * mouth.spread, 0.003 + 0.05 * mouth.opening
    lip = 0.032 - 0.007 * mouth.spread

    def lens(wide: float, top: float, bottom: float, band: tuple[float, float] = (-1, 1)) -> np.ndarray:
        """The outline between two arcs, cut to a band of heights."""
        upper, lower = np.maximum(-top * _BULGE, band[0]), np.minimum(bottom * _BULGE, band[1])
        points = np.empty((2, len(_ACROSS), 3))
        points[..., 0], points[..., 1], points[..., 2] = (
            wide * _ACROSS,
            (upper, lower),
            0.03 - 6 * (wide * _ACROSS) ** 2,
        )
        return points[:, upper <= lower].reshape(-1, 3) + _MOUTH

    pen.fill(lens(half_width, gap + lip * 0.9, gap + lip * 1.1), _shade(looks.skin, 0.8, 0.52, 0.58))
    pen.fill(lens(half_width * 0.9, gap, gap), (46, 16, 20))
    if mouth.opening > 0.05:
        pen.fill(lens(half_width * 0.7, gap, gap, (gap * (1 - 2 * mouth.tongue), 1)), (190, 92, 98))
        pen.fill(lens(half_width * 0.8, gap, gap, (-1, gap * (2 * mouth.teeth - 1))), (236, 232, 222))
