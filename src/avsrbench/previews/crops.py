"""One picture of a corpus's crops, to see at a glance whether cropping worked."""

from pathlib import Path

import numpy as np

from avsrbench.crops import GUESSED_TALKERS
from avsrbench.crops.shards import Entry, Shards
from avsrbench.events.pictures import strip
from avsrbench.previews.tiles import captioned, save_sheet
from avsrbench.records import stable_hash

_COLUMNS, _CLIPS, _DOUBTFUL = 4, 32, 8
_FRAMES = 3


def draw_contact_sheet(shards: Shards, path: Path) -> None:
    """The most doubtful clips first, with the reason in red; then a seeded sample."""
    entries = sorted(shards.readable(), key=lambda entry: stable_hash(entry.id))
    doubtful = sorted(filter(_doubt, entries), key=lambda entry: -_share_without_mesh(entry))[:_DOUBTFUL]
    chosen = [*doubtful, *(entry for entry in entries[:_CLIPS] if entry not in doubtful)][:_CLIPS]
    save_sheet([captioned(_strip(shards, entry), entry.id[-44:], _doubt(entry)) for entry in chosen], _COLUMNS, path)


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
        talker: talker in GUESSED_TALKERS,
        "damaged": quality["damage"],
    }
    return ", ".join(reason for reason, holds in reasons.items() if holds)


def _strip(shards: Shards, entry: Entry) -> np.ndarray:
    if entry.extent:
        return strip(None, shards.events(entry.id), _FRAMES)
    moments = (entry.frames * np.arange(1, _FRAMES + 1) // (_FRAMES + 1)).tolist()
    return np.dstack([np.hstack([shards.frames(entry.id, start=at, stop=at + 1)[0] for at in moments])] * 3)
