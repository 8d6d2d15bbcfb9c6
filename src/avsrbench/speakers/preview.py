"""A video with each face's box, id and state, to check the result by eye."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from avsrbench.media.picture import Picture
from avsrbench.media.video import VideoReader
from avsrbench.media.write import write_video, write_wav
from avsrbench.progress import progress
from avsrbench.speakers import STATES
from avsrbench.speakers.scene import InView, Scene, Track
from avsrbench.speakers.shots import fitted

_SHORTEST_SIDE, _LONGEST_SIDE = 640, 960  # of the longer one
_COLOURS = ((200, 200, 200), (255, 176, 0), (0, 230, 140))  # by state, in RGB
_FONT, _FONT_SIZE, _LINE = cv2.FONT_HERSHEY_SIMPLEX, 0.42, 15
_FRAMES_AT_ONCE = 1000


@contextmanager
def writing_preview(path: Path, video: Path, scene: Scene) -> Iterator[None]:
    """On another core, while the block runs. It is whole when the block ends, unless that fails."""
    failed = Event()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        wav = Path(folder, "sound.wav")
        if sound := scene.sound:
            starts = range(0, scene.frames, _FRAMES_AT_ONCE)
            write_wav(wav, (sound.under(first, min(_FRAMES_AT_ONCE, scene.frames - first)) for first in starts))
        frames = progress(_frames(video, scene, failed), scene.frames, "Frames of the preview")
        job = pool.submit(write_video, path, frames, wav if sound else None, preset="superfast", crf=27)
        try:
            yield
            job.result()
        finally:
            failed.set()


def _frames(video: Path, scene: Scene, failed: Event) -> Iterator[np.ndarray]:
    in_view, size = InView(scene.tracks), None
    with closing(VideoReader(video)) as reader:
        for number, picture in enumerate(reader.pictures(scene.start, scene.time(scene.frames))):
            size = size or _size(picture)
            frame = picture.shown(*size)
            # The speaker's label goes on top.
            for track, row in sorted(in_view.at(number), key=lambda found: found[0].states[found[1]]):
                _draw(frame, track, row)
            yield frame
            if failed.is_set():
                return


def _size(picture: Picture) -> tuple[int, int]:
    return fitted(picture, min(max(picture.width, picture.height, _SHORTEST_SIDE), _LONGEST_SIDE))


def _draw(frame: np.ndarray, track: Track, row: int) -> None:
    (height, width), colour = frame.shape[:2], _COLOURS[track.states[row]]
    scale = width / track.picture_size[0]
    boxes = (track.boxes[row].reshape(2, 2) - np.divide(track.picture_size, 2)) * scale + (width / 2, height / 2)
    (left, top), (right, bottom) = boxes.round().astype(int).tolist()
    cv2.rectangle(frame, (left, top), (right, bottom), colour, 2 if track.seen[row] else 1)
    for text, base in ((track.speaker, top - 1), (STATES[track.states[row]], bottom + _LINE + 1)):
        (length, _), _ = cv2.getTextSize(text, _FONT, _FONT_SIZE, 1)
        x, y = max(0, min(left - 1, width - length - 4)), max(_LINE, min(base, height - 1))
        cv2.rectangle(frame, (x, y - _LINE), (x + length + 4, y), colour, cv2.FILLED)
        cv2.putText(frame, text, (x + 2, y - 4), _FONT, _FONT_SIZE, (0, 0, 0), 1, cv2.LINE_AA)
