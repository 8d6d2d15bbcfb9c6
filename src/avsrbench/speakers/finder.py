"""Finds who is speaking when in a video, and whose face an utterance should be cropped from."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from avsrbench.crops.recordings import Recordings
from avsrbench.errors import UnreadableError
from avsrbench.faces.detection import FaceDetector
from avsrbench.faces.mediapipe import Mesh
from avsrbench.faces.pipelines import FacePipeline
from avsrbench.media.picture import Picture
from avsrbench.networks.devices import choose_device
from avsrbench.progress import progress
from avsrbench.records import FRAME_RATE, Utterance
from avsrbench.speakers import ACTIVE, ORAL_MOTION, Framing, Thresholds
from avsrbench.speakers.lr_asd import load_lr_asd
from avsrbench.speakers.mfcc import OVERHANG
from avsrbench.speakers.scene import Scene, Track
from avsrbench.speakers.series import interpolated
from avsrbench.speakers.states import decide_states
from avsrbench.speakers.tracking import LEAST_SCORE, find_tracks
from avsrbench.speakers.voice import INAUDIBLE, Sound
from avsrbench.speakers.watching import Stretches, logits, watch

_PICTURES_AHEAD = 6
_SURE_FACE = 0.7  # a weaker track counts only if the mesh fits it at some time


class SpeakerFinder:
    """Give it the utterances of one recording in order of time, and it reads that recording forwards only."""

    def __init__(
        self,
        weights: Path,
        faces: FacePipeline | None = None,
        device: str | None = None,
        thresholds: Thresholds = Thresholds(),  # noqa: B008 (a tuple)
    ) -> None:
        cv2.setNumThreads(1)  # the patches are too small to share out
        self._network = load_lr_asd(weights, choose_device(device))
        self._faces, self._thresholds = faces or FacePipeline(), thresholds
        self._recordings = Recordings()

    def scene(self, utterance: Utterance) -> Scene:
        """Every face in the utterance's video, or in its span, with its state in each frame."""
        return self._with_states(utterance, self._tracked(utterance))

    def talker(self, utterance: Utterance) -> tuple[Utterance, dict[str, Any]]:
        """The utterance with the `boxes` of whoever speaks most in each of its shots, and how they were chosen."""
        if utterance.cropped or utterance.landmarks or utterance.boxes:
            return utterance, {"talker": "given", "faces": None, "active_share": None}
        scene, share = self._tracked(utterance), None
        chosen, reason = scene.tracks, "only face"
        if len({track.person for track in scene.tracks}) > 1:
            scene = self._with_states(utterance, scene)
            chosen, reason = _talking(scene)
            share = round(sum(int((track.states == ACTIVE).sum()) for track in chosen) / scene.frames, 4)
        boxes = tuple(box for track in chosen for box in scene.timed_boxes(track))
        faces = len({track.person for track in scene.tracks})
        found = {"talker": reason if faces else "no face", "faces": faces, "active_share": share}
        return replace(utterance, boxes=boxes), found

    def score_boxes(self, video: Path, times: np.ndarray, boxes: np.ndarray, framing: Framing = "wide") -> np.ndarray:
        """LR-ASD's probability of speech for each row of one face's track: seconds, and a box in shares of the picture.

        As in its authors' evaluation on AVA, nothing is smoothed or left out.
        """
        frames = np.rint((times - times[0]) * FRAME_RATE).astype(int)
        count, start = int(frames[-1]) + 1, float(times[0])
        utterance = Utterance("", "", "", video, span=(start, start + count / FRAME_RATE))
        sound = self._sound(utterance, start, count)
        if sound is None:
            raise UnreadableError(f"{video} has no sound, which speaker detection needs.")
        shares = interpolated(start + np.arange(count) / FRAME_RATE, times, boxes)
        stretches, found = None, []
        for picture in self._filled(utterance, count):
            stretches = stretches or Stretches(shares * ((picture.width, picture.height) * 2), framing)
            if part := stretches.add(picture):
                samples = sound.under(part.first, len(part.faces), after=OVERHANG)
                found.append(logits(self._network, part.faces, samples, [len(part.faces)])[part.wanted_rows])
        return torch.from_numpy(np.concatenate(found)).softmax(dim=1).numpy()[frames, 1]

    def _sound(self, utterance: Utterance, start: float, frames: int) -> Sound | None:
        samples, lead, damage = self._recordings.sound(utterance, start, utterance.span and utterance.span[1])
        return Sound(samples, lead, frames, damage) if len(samples) else None

    def close(self) -> None:
        self._recordings.close()

    @cached_property
    def _detector(self) -> FaceDetector:
        return self._faces.detector(LEAST_SCORE)

    @cached_property
    def _mesh(self) -> Mesh:
        return Mesh()

    def _tracked(self, utterance: Utterance) -> Scene:
        reader, start, end = self._recordings.open(utterance)
        expected = round(((end or reader.seconds or start) - start) * FRAME_RATE)
        with closing(_decoded_ahead(reader.pictures(start, end))) as pictures:
            frames, cuts, tracks = find_tracks(
                progress(pictures, expected, "Frames searched for faces"), self._detector
            )
        if not frames:
            raise UnreadableError(f"{utterance.video} is over before {start:g} s, where this clip starts.")
        damage, reader.damage = reader.damage, None
        return Scene(start, frames, cuts, _numbered(tracks), damage=damage)

    def _with_states(self, utterance: Utterance, scene: Scene) -> Scene:
        sound = self._sound(utterance, scene.start, scene.frames)
        damage = scene.damage or (sound.damage if sound else None)
        sound = sound if sound and sound.loudness.max() > INAUDIBLE else None
        if scene.tracks:
            reader, start, end = self._recordings.open(utterance)
            frames = max(track.stop for track in scene.tracks)
            with closing(_decoded_ahead(islice(reader.pictures(start, end), frames))) as pictures:
                watch(progress(pictures, frames, "Frames scored"), scene.tracks, sound, self._network, self._mesh)
        real = [track for track in scene.tracks if track.confidence >= _SURE_FACE or not np.isnan(track.lips).all()]
        decide_states(real, sound, self._thresholds)
        return replace(scene, tracks=_numbered(real), sound=sound, damage=damage)

    def _filled(self, utterance: Utterance, count: int) -> Iterator[Picture]:
        """Labels may run a frame or two past the end of their video."""
        reader, start, end = self._recordings.open(utterance)
        given = 0
        for given, picture in enumerate(reader.pictures(start, end), 1):  # noqa: B007
            yield picture
        if given < max(1, count - 2):
            raise UnreadableError(f"{utterance.video} is over before {end:g} s, where this face is last labelled.")
        yield from [picture] * (count - given)


def _decoded_ahead(pictures: Iterator[Picture]) -> Generator[Picture, None, None]:
    """On another core."""
    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(list, islice(pictures, _PICTURES_AHEAD))
        while ready := coming.result():
            coming = decoder.submit(list, islice(pictures, _PICTURES_AHEAD))
            yield from ready


def _numbered(tracks: list[Track]) -> list[Track]:
    """Numbers the people through the whole video, as they appear."""
    numbers: dict[tuple[int, int], int] = {}
    for track in tracks:
        track.person = numbers.setdefault((track.shot, track.person), len(numbers))
    return tracks


def _talking(scene: Scene) -> tuple[list[Track], str]:
    """The tracks of one person in each shot, and why. Shots that show only listeners are left out."""
    claims: dict[int, np.ndarray] = {}
    for track in scene.tracks:
        own = np.array([(track.states == ACTIVE).sum(), (track.scores >= 0).sum(), (track.states == ORAL_MOTION).sum()])
        claims[track.person] = claims.get(track.person, 0) + np.append(own, len(track.boxes))
    by_shot = groupby(scene.tracks, lambda track: track.shot)
    best = [max((track.person for track in tracks), key=lambda one: tuple(claims[one])) for _, tracks in by_shot]
    # The strongest kind of evidence that anyone has.
    kind = min((int(np.argmax(claims[person] > 0)) for person in best), default=0)
    chosen = [track for track in scene.tracks if track.person in best and claims[track.person][kind]]
    return chosen, "no sound" if scene.sound is None else "no active speaker" if kind else "active speaker"
