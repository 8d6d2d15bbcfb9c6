"""Encodes the mouth clips that the report plays: a bounded sample of each corpus."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.crops.shards import Shards
from avsrbench.manifests import read_manifest
from avsrbench.media.write import write_video, write_wav
from avsrbench.records import FRAME_RATE, fit_audio, stable_hash
from avsrbench.reporting.measures import EDITS
from avsrbench.reporting.selection import may_be_shown
from avsrbench.scoring.sheets import Sheet

CLIPS_PER_CORPUS = 24
_LONGEST = 30 * FRAME_RATE
# Free of patents, so every build of Chromium and Firefox plays it.
_WEBM: dict[str, Any] = {
    "vcodec": "libvpx-vp9",
    "acodec": "libopus",
    "crf": 24,
    "b:v": 0,
    "deadline": "realtime",
    "threads": 1,
}


def write_clips(results: Path, manifest: str, sheets: Sequence[Sheet], folder: Path) -> dict[str, str]:
    """Half are each model's worst, and the rest are seeded. Returns each clip's file name, by its id."""
    rows = {
        row["id"]: row
        for row in read_manifest(results / manifest)
        if not row["excluded"] and 0 < row["frames"] <= _LONGEST and may_be_shown(row["attributes"])
    }
    rankings = (sheet["id"][np.argsort(-sum(sheet[edit] for edit in EDITS), kind="stable")] for sheet in sheets)
    in_turn = zip_longest(*([id for id in ids.tolist() if id in rows][:CLIPS_PER_CORPUS] for ids in rankings))
    worst = list(dict.fromkeys(id for ids in in_turn for id in ids if id))[: CLIPS_PER_CORPUS // 2]
    chosen = list(dict.fromkeys([*worst, *sorted(rows, key=stable_hash)]))[:CLIPS_PER_CORPUS]
    names = {id: f"{stable_hash(manifest, id):016x}.webm" for id in chosen}
    sound = folder / "sound.wav"
    with Shards({results / rows[id]["shard"] for id in chosen}) as shards:
        for id, name in names.items():
            clip = shards.clip(id, "av")
            assert clip.video is not None and clip.audio is not None
            write_wav(sound, [fit_audio(clip.audio, len(clip.video))])
            write_video(folder / name, clip.video, sound if len(clip.audio) else None, **_WEBM)
    sound.unlink(missing_ok=True)
    return names
