"""One picture of a corpus's crops, to see at a glance whether cropping worked."""

from pathlib import Path

import cv2
import numpy as np

from avsrbench.crops.shards import Entry, Shards
from avsrbench.records import CROP_SIZE, stable_hash

_COLUMNS, _CLIPS, _DOUBTFUL = 4, 32, 8
_FRAMES = 3
_CAPTION, _MARGIN = 32, 4
_BLACK, _RED = (0, 0, 0), (0, 0, 200)


def draw_contact_sheet(shards: Shards, path: Path) -> None:
    """The most doubtful clips first, with the reason in red; then a seeded sample."""
    entries = sorted(shards.readable(), key=lambda entry: stable_hash(entry.id))
    doubtful = sorted(filter(_doubt, entries), key=lambda entry: -_share_without_mesh(entry))[:_DOUBTFUL]
    chosen = [*doubtful, *(entry for entry in entries[:_CLIPS] if entry not in doubtful)][:_CLIPS]
    tiles = [_tile(shards, entry) for entry in chosen]
    tiles += [_blank_tile()] * (-len(tiles) % _COLUMNS if tiles else _COLUMNS)
    sheet = np.vstack([np.hstack(tiles[first : first + _COLUMNS]) for first in range(0, len(tiles), _COLUMNS)])
    path.write_bytes(cv2.imencode(".png", sheet)[1].tobytes())


def _share_without_mesh(entry: Entry) -> float:
    quality = entry.quality
    return 1 if quality["method"] == "no face" else quality["interpolated_share"] + quality["key_point_share"]


def _doubt(entry: Entry) -> str:
    quality = entry.quality
    reasons = {
        "no face": quality["method"] == "no face",
        f"{quality['interpolated_share']:.0%} interpolated": quality["interpolated_share"],
        f"{quality['key_point_share']:.0%} key points": quality["key_point_share"],
        "other faces": quality["other_faces"],
        "damaged": quality["damage"],
    }
    return ", ".join(reason for reason, holds in reasons.items() if holds)


def _blank_tile() -> np.ndarray:
    return np.full((CROP_SIZE + _CAPTION + _MARGIN, _FRAMES * CROP_SIZE + 2 * _MARGIN, 3), 255, np.uint8)


def _tile(shards: Shards, entry: Entry) -> np.ndarray:
    tile = _blank_tile()
    moments = (entry.frames * np.arange(1, _FRAMES + 1) // (_FRAMES + 1)).tolist()
    strip = np.hstack([shards.frames(entry.id, start=moment, stop=moment + 1)[0] for moment in moments])
    tile[_MARGIN : _MARGIN + CROP_SIZE, _MARGIN:-_MARGIN] = strip[..., None]
    for line, (text, colour) in enumerate([(entry.id[-44:], _BLACK), (_doubt(entry), _RED)], 1):
        place = _MARGIN, _MARGIN + CROP_SIZE + 13 * line
        cv2.putText(tile, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour, 1, cv2.LINE_AA)
    return tile
