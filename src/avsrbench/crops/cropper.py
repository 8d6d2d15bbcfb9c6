"""Turns utterances into mouth crops and aligned sound, in one pass over each recording."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from avsrbench import limits
from avsrbench.crops import DEFAULT_STRIDE
from avsrbench.crops.geometry import SMOOTHING, mouth_windows
from avsrbench.crops.quality import Measures, only_glimpsed, track_quality
from avsrbench.crops.recordings import Recordings
from avsrbench.crops.shards import ARRAYS
from avsrbench.errors import UnreadableError
from avsrbench.faces.guide import Guide
from avsrbench.faces.landmarks import Face, Source, as_pairs, fill_gaps
from avsrbench.faces.pipelines import FacePipeline, FaceTracker
from avsrbench.faces.stored import read_landmarks
from avsrbench.faces.tracker import OPENING_FRAMES
from avsrbench.media.picture import Picture, Similarity
from avsrbench.media.replay import Replay
from avsrbench.media.spool import Spool
from avsrbench.media.video import VideoReader
from avsrbench.records import CROP_SIZE, FRAME_RATE, SAMPLE_RATE, Utterance

_NO_LANDMARKS = np.full((68, 2), np.nan)
_LATE_END = 0.5  # seconds by which a span may run past its recording unremarked


@dataclass(frozen=True)
class Crop:
    video: Spool  # T x 96 x 96, uint8
    audio: Spool  # all the sound, uncut; empty if there is none
    audio_lead: int  # samples that come before the first frame
    landmarks: Spool  # T x 68 x 2 in source pixels, NaN where there is no face
    landmark_sources: Spool  # T, a `Source` each
    quality: dict[str, Any]


class Cropper:
    """Give it the utterances of one recording in order of time, and it decodes that recording once."""

    def __init__(
        self, stride: int = DEFAULT_STRIDE, faces: FacePipeline | None = None, longest: float = limits.CLIP_SECONDS
    ) -> None:
        """An utterance that lasts over `longest` seconds is refused. By default, that is what a recogniser takes."""
        cv2.setNumThreads(1)  # the patches are too small to share out
        self._stride, self._faces = stride, faces or FacePipeline()
        self._recordings = Recordings(longest)
        self._read_landmarks = lru_cache(1)(read_landmarks)  # the spans of a recording share a file

    def __call__(self, utterance: Utterance) -> Crop:
        reader, start, end = self._recordings.open(utterance)
        video, landmarks, sources = _empty_arrays()
        measures = Measures()
        for picture, face, window in self._frames(utterance, reader, start, end):
            patch = picture.grey(window, CROP_SIZE) if window else np.zeros((CROP_SIZE,) * 2, np.uint8)
            video.append(patch)
            landmarks.append(as_pairs(face.points) if face else _NO_LANDMARKS)
            sources.append(np.array(face.source if face else Source.NONE))
            measures.add(picture, window, patch)
        if not len(video):
            raise UnreadableError(f"{utterance.video} is over before {start:g} s, where this clip starts.")
        if only_glimpsed(sources.read()):
            frames = len(video)
            video, landmarks, sources = _empty_arrays()
            video.append_zeros(frames)
            sources.append_zeros(frames)
            for _ in range(frames):
                landmarks.append(_NO_LANDMARKS)
        audio, lead, sound_damage = self._recordings.sound(utterance, start, end)
        heard = f"The sound of {utterance.audio or utterance.video}"
        limits.check_length(heard, round(len(audio) / SAMPLE_RATE, 1), self._recordings.longest)
        shown = len(video) / FRAME_RATE
        cut_short = (
            f"the recording ends {end - start - shown:.2f} s early" if end and end - start > shown + _LATE_END else None
        )
        quality = {
            **track_quality(sources.read(), utterance),
            **measures.summary(),
            "other_faces": 0 if utterance.cropped or utterance.landmarks else self._tracker.other_faces,
            "source_fps": round(reader.frame_rate, 3),
            "damage": cut_short or reader.damage or sound_damage,
        }
        reader.damage = None  # the next span of this recording may be whole
        return Crop(video, audio, lead, landmarks, sources, quality)

    def load(self) -> None:
        """Load the face models now, so that a fault in them is not taken for one of the first clip."""
        _ = self._tracker

    def close(self) -> None:
        self._recordings.close()

    @cached_property
    def _tracker(self) -> FaceTracker:
        return self._faces.tracker(self._stride)

    def _frames(
        self, utterance: Utterance, reader: VideoReader, start: float, end: float | None
    ) -> Iterator[tuple[Picture, Face | None, Similarity | None]]:
        if utterance.cropped:
            for picture in reader.pictures(start, end):
                yield picture, None, picture.whole(CROP_SIZE, fill=True)
            return
        with closing(Replay(reader, start, end, max(self._stride, OPENING_FRAMES) + SMOOTHING + 4)) as replay:
            if utterance.landmarks:
                faces = self._read_landmarks(utterance.landmarks)
                track = _stored_track(utterance.landmarks, faces, replay.ahead(), reader, whole=end is None)
            else:
                track = self._tracker(replay.ahead(), Guide(utterance.boxes, start) if utterance.boxes else None)
            for found in mouth_windows(fill_gaps(track)):
                yield (replay.behind(), *found) if found else (replay.latest, None, None)


def _empty_arrays() -> list[Spool]:
    return [Spool(*ARRAYS[name]) for name in ("video", "landmarks", "landmark_sources")]


def _stored_track(
    path: Path, faces: list[Face | None], pictures: Iterable[Picture], reader: VideoReader, whole: bool
) -> Iterator[Face | None]:
    for picture in pictures:
        face = faces[picture.index] if picture.index < len(faces) else None
        yield face and replace(face, points=picture.moved(face.points))
    # Decoders differ by a frame or two at the end; more means that the file belongs to another video.
    if reader.frames_read > len(faces) + 2 or (whole and reader.frames_read < len(faces) - 2):
        raise UnreadableError(f"{path} has landmarks for {len(faces)} frames, but the video has {reader.frames_read}.")
