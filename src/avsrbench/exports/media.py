"""Writes the clips of one shard as mp4 and wav files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from avsrbench.crops.shards import Shards
from avsrbench.exports.names import plain_path
from avsrbench.media.write import write_wav
from avsrbench.progress import progress
from avsrbench.records import CROP_SIZE, FRAME_RATE, fit_audio

# Full range, so that each grey level is stored as itself. Without loss is also the fastest way to encode.
_PIXELS = "yuvj420p"
_LOSSLESS = {"qp": "0", "preset": "ultrafast", "threads": "1"}
_NO_COLOUR = 128
_FRAMES_AT_ONCE = 1000


def write_media(shard: Shards, folder: Path) -> list[dict[str, Any]]:
    """Returns a row for each clip, which says what was written."""
    folder.mkdir()
    entries, rows = list(shard.readable()), []
    for entry in progress(entries, len(entries), "Clips written"):
        name = f"{plain_path(entry.id)}.mp4"
        video = folder / name
        video.parent.mkdir(parents=True, exist_ok=True)
        video.touch(exist_ok=False)  # some file systems take two ids that differ in case for one
        write_grey_video(video, _frames(shard, entry.id))
        if entry.has("av"):
            write_wav(video.with_suffix(".wav"), [fit_audio(shard.audio(entry.id)[entry.audio_lead :], entry.frames)])
        rows.append(
            {"id": entry.id, "video": f"{folder.name}/{name}", "frames": entry.frames, "sound": entry.has("av")}
        )
    return rows


def write_grey_video(path: Path, frames: Iterable[np.ndarray]) -> None:
    """In this process, since starting ffmpeg takes longer than encoding a clip."""
    planes = np.full((CROP_SIZE * 3 // 2, CROP_SIZE), _NO_COLOUR, np.uint8)
    with av.open(f"file:{path}", "w", format="mp4") as file:
        stream = file.add_stream("libx264", FRAME_RATE, _LOSSLESS)
        stream.width, stream.height, stream.pix_fmt = CROP_SIZE, CROP_SIZE, _PIXELS
        for frame in frames:
            planes[:CROP_SIZE] = frame
            file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format=_PIXELS)))
        file.mux(stream.encode())


def _frames(shard: Shards, id: str) -> Iterator[np.ndarray]:
    for start in range(0, shard.entries[id].frames, _FRAMES_AT_ONCE):
        yield from shard.frames(id, start=start, stop=start + _FRAMES_AT_ONCE)
