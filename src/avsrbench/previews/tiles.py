"""Captioned pictures, side by side on one sheet."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from avsrbench.records import CROP_SIZE

_CAPTION, _MARGIN = 32, 4
_BLACK, _RED = (0, 0, 0), (200, 0, 0)


def captioned(picture: np.ndarray, caption: str, warning: str = "") -> np.ndarray:
    """An RGB picture on white, over two lines of text."""
    tile = np.pad(picture, ((_MARGIN, _CAPTION), (_MARGIN, _MARGIN), (0, 0)), constant_values=255)
    for line, (text, colour) in enumerate([(caption, _BLACK), (warning, _RED)], 1):
        place = _MARGIN, _MARGIN + len(picture) + 13 * line
        cv2.putText(tile, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour, 1, cv2.LINE_AA)
    return tile


def save_sheet(tiles: Sequence[np.ndarray], columns: int, path: Path) -> None:
    height, width, _ = np.max([(CROP_SIZE, CROP_SIZE, 3), *(tile.shape for tile in tiles)], axis=0)
    sheet = np.full((height * max(1, math.ceil(len(tiles) / columns)), width * columns, 3), 255, np.uint8)
    for number, tile in enumerate(tiles):
        top, left = height * (number // columns), width * (number % columns)
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    path.write_bytes(cv2.imencode(".png", sheet[..., ::-1])[1].tobytes())
