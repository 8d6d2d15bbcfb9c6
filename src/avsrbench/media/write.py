"""Writes video and sound files with ffmpeg."""

import itertools
import wave
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import ffmpeg
import imageio_ffmpeg
import numpy as np

from avsrbench.errors import UserError
from avsrbench.records import FRAME_RATE, SAMPLE_RATE

H264 = {"vcodec": "libx264", "pix_fmt": "yuv420p", "crf": 17, "preset": "veryfast", "acodec": "aac"}


def write_wav(path: Path, chunks: Iterable[np.ndarray], rate: int = SAMPLE_RATE) -> None:
    """Mono int16."""
    with path.open("wb") as raw, wave.open(raw, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for chunk in chunks:
            file.writeframes(chunk.astype("<i2").tobytes())


def write_video(
    path: Path, frames: Iterable[np.ndarray], audio: Path | None = None, rate: Fraction | int = FRAME_RATE, **codec: Any
) -> None:
    """Encode grey or RGB frames, with the sound of the file `audio`. `codec` overrides ffmpeg's options in `H264`."""
    frames = iter(frames)
    first = next(frames)
    size, layout = f"{first.shape[1]}x{first.shape[0]}", "gray" if first.ndim == 2 else "rgb24"
    streams = [ffmpeg.input("pipe:", format="rawvideo", pix_fmt=layout, s=size, framerate=str(rate))]
    if audio is not None:
        streams.append(ffmpeg.input(f"file:{audio}").audio)
    # The `file:` prefix keeps a name with a colon or a leading dash from meaning anything else.
    command = ffmpeg.output(*streams, f"file:{path}", **(H264 | codec)).global_args("-v", "error")
    process = command.run_async(
        imageio_ffmpeg.get_ffmpeg_exe(), pipe_stdin=True, pipe_stderr=True, overwrite_output=True
    )
    try:
        with suppress(BrokenPipeError):  # ffmpeg says why below
            for frame in itertools.chain([first], frames):
                process.stdin.write(frame.tobytes())
    finally:
        _, complaint = process.communicate()
    if process.returncode:
        raise UserError(f"ffmpeg could not write {path.name}: {complaint.decode(errors='replace').strip()}")
