"""Reads the faces of all tracks in one pass, and scores them with LR-ASD a few seconds at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
import torch

from avsrbench.faces.mediapipe import Mesh
from avsrbench.media.picture import Picture, Similarity
from avsrbench.records import FRAME_RATE
from avsrbench.speakers import Framing
from avsrbench.speakers.lips import LipMeter, moving
from avsrbench.speakers.lr_asd import FACE_SIZE, REACH, LrAsd
from avsrbench.speakers.mfcc import OVERHANG, mfcc
from avsrbench.speakers.scene import InView, Track
from avsrbench.speakers.series import runs, widened
from avsrbench.speakers.voice import INAUDIBLE, Sound

_STRETCH = 12 * FRAME_RATE  # frames of a face that are scored together
_CONTEXTS = range(FRAME_RATE, 7 * FRAME_RATE, FRAME_RATE)  # the authors average over pieces of 1 to 6 seconds
_MEDIAN_FRAMES = 13
_ABOVE_QUIET = 3  # decibels


class Stretch(NamedTuple):
    """Faces of one track that follow each other. Those outside `wanted` only give context."""

    first: int  # the track's row of the first face
    faces: np.ndarray
    wanted: range

    @property
    def wanted_rows(self) -> slice:
        """Among the faces."""
        return slice(self.wanted.start - self.first, self.wanted.stop - self.first)


class Stretches:
    """Gathers the faces of one track."""

    def __init__(self, boxes: np.ndarray, framing: Framing = "wide") -> None:
        self._boxes, self._framing = boxes, framing
        self._faces: list[np.ndarray] = []
        self._first = self._done = 0

    def add(self, picture: Picture) -> Stretch | None:
        row = self._first + len(self._faces)
        self._faces.append(self._face(picture, row))
        if row + 1 < min(self._done + _STRETCH + REACH, len(self._boxes)):
            return None
        stop = row + 1 if row + 1 == len(self._boxes) else self._done + _STRETCH
        stretch = Stretch(self._first, np.stack(self._faces), range(self._done, stop))
        self._faces, self._first, self._done = self._faces[-2 * REACH :], stop - REACH, stop
        return stretch

    def _face(self, picture: Picture, row: int) -> np.ndarray:
        if self._framing == "box":
            left, top, right, bottom = map(int, self._boxes[row])
            patch = picture.detail(Similarity(1, complex(left, top)), (max(1, right - left), max(1, bottom - top)), 1)
            return cv2.resize(patch, (FACE_SIZE, FACE_SIZE))
        reach = min(_MEDIAN_FRAMES // 2, row, len(self._boxes) - 1 - row)
        left, top, right, bottom = np.sort(self._boxes[row - reach : row + reach + 1], axis=0)[reach].tolist()
        # The authors' square, but placed by the box's area and the chin, on which all detectors agree.
        side = 0.85 * ((right - left) * (bottom - top)) ** 0.5
        centre = complex((left + right) / 2, bottom - 0.43 * side)
        return picture.grey(Similarity.window(centre, side / FACE_SIZE, FACE_SIZE), FACE_SIZE)


def logits(network: LrAsd, faces: np.ndarray, samples: np.ndarray, contexts: Iterable[int] = _CONTEXTS) -> np.ndarray:
    """T x 2. Each frame is embedded once; only the small recurrent part runs for each length of context."""
    heard, seen = network.hear(mfcc(samples, len(faces))), network.see(faces)

    def in_pieces(length: int) -> torch.Tensor:
        whole = len(faces) // length * length
        parts = [network(*(x[:whole].unflatten(0, (-1, length)) for x in (heard, seen))).flatten(0, 1)]
        return torch.cat(parts + ([network(heard[None, whole:], seen[None, whole:])[0]] if whole < len(faces) else []))

    lengths = [min(length, len(faces)) for length in contexts]
    results = {length: in_pieces(length) for length in set(lengths)}
    return torch.stack([results[length] for length in lengths]).mean(dim=0).cpu().numpy()


def watch(pictures: Iterable[Picture], tracks: list[Track], sound: Sound | None, network: LrAsd, mesh: Mesh) -> None:
    """Fills in each track's `lips`, and its `scores` where speech is possible."""
    in_view = InView(tracks)
    present: dict[Track, tuple[LipMeter, Stretches]] = {}
    pending: deque[Future[None]] = deque()

    def score(track: Track, part: Stretch, samples: np.ndarray) -> None:
        track.scores[part.wanted] = logits(network, part.faces, samples)[part.wanted_rows, 1]

    with ThreadPoolExecutor(1) as scorer:
        for frame, picture in enumerate(pictures):
            for track, row in in_view.at(frame):
                if not row:
                    present[track] = LipMeter(mesh), Stretches(track.boxes)
                meter, stretches = present.pop(track) if frame + 1 == track.stop else present[track]
                if track.seen[row]:
                    track.lips[row] = meter(picture, track.boxes[row])
                if sound and (stretch := stretches.add(picture)):
                    for part in _worth_scoring(stretch, track, sound):
                        samples = sound.under(track.first + part.first, len(part.faces), after=OVERHANG)
                        pending.append(scorer.submit(score, track, part, samples))
            while pending and (pending[0].done() or len(pending) > 4 * len(present)):
                pending.popleft().result()
        for future in pending:
            future.result()


def _worth_scoring(stretch: Stretch, track: Track, sound: Sound) -> Iterator[Stretch]:
    """Nobody speaks with lips that are seen to be still, or while there is only a steady noise."""
    rows = slice(stretch.first, stretch.first + len(stretch.faces))
    lips, loudness = track.lips[rows], sound.loudness[track.first : track.stop][rows]
    quiet = sound.quiet_level(track.first + rows.start, track.first + rows.stop)
    possible = (moving(lips) | np.isnan(lips) & track.seen[rows]) & (loudness > max(INAUDIBLE, quiet + _ABOVE_QUIET))
    for first, stop in runs(widened(possible, REACH)):
        wanted = range(max(stretch.first + first, stretch.wanted.start), min(stretch.first + stop, stretch.wanted.stop))
        if wanted:
            yield Stretch(stretch.first + first, stretch.faces[first:stop], wanted)
