"""One picture of a corpus's crops, to see at a glance whether cropping worked."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from avsrbench.crops.shards import Entry, Shards
from avsrbench.events.pictures import strip
from avsrbench.records import CROP_SIZE, stable_hash

_COLUMNS, _CLIPS, _DOUBTFUL = 4, 32, 8
_FRAMES = 3
_CAPTION, _MARGIN = 32, 4
_BLACK, _RED = (0, 0, 0), (200, 0, 0)


def draw_contact_sheet(shards: Shards, path: Path) -> None:
    """The most doubtful clips first, with the reason in red; then a seeded sample."""
    entries = sorted(shards.readable(), key=lambda entry: stable_hash(entry.id))
    doubtful = sorted(filter(_doubt, entries), key=lambda entry: -_share_without_mesh(entry))[:_DOUBTFUL]
    chosen = [*doubtful, *(entry for entry in entries[:_CLIPS] if entry not in doubtful)][:_CLIPS]
    save_sheet([captioned(_strip(shards, entry), entry.id[-44:], _doubt(entry)) for entry in chosen], _COLUMNS, path)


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


def _share_without_mesh(entry: Entry) -> float:
    quality = entry.quality
    return (
        1 if quality["method"] in ("no face", "sensor") else quality["interpolated_share"] + quality["key_point_share"]
    )


def _doubt(entry: Entry) -> str:
    if entry.extent:
        return "" if entry.events else "no events"
    quality, talker = entry.quality, entry.quality.get("talker", "")
    reasons = {
        "no face": quality["method"] == "no face",
        f"{quality['interpolated_share']:.0%} interpolated": quality["interpolated_share"],
        f"{quality['key_point_share']:.0%} key points": quality["key_point_share"],
        "other faces": quality["other_faces"] and talker in ("", "given", "only face"),
        talker: talker in ("no active speaker", "no sound"),
        "damaged": quality["damage"],
    }
    return ", ".join(reason for reason, holds in reasons.items() if holds)


def _strip(shards: Shards, entry: Entry) -> np.ndarray:
    if entry.extent:
        return strip(None, shards.events(entry.id), _FRAMES)
    moments = (entry.frames * np.arange(1, _FRAMES + 1) // (_FRAMES + 1)).tolist()
    return np.dstack([np.hstack([shards.frames(entry.id, start=at, stop=at + 1)[0] for at in moments])] * 3)
