"""The stabilised 128 x 64 lip crop (section 4.2 of the LipsFlow paper), from raw video and a stored face track."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import cv2
import numpy as np

from avsrbench.errors import UnreadableError
from avsrbench.events.lips import USUAL_WIDTH
from avsrbench.events.steady import SteadyHead, samples_for
from avsrbench.faces.landmarks import MEAN_FACE_STABLE, MOUTH_POINTS, STABLE_POINTS, as_complex
from avsrbench.media.picture import Picture, Similarity
from avsrbench.media.readers import Readers
from avsrbench.media.spool import Spool
from avsrbench.records import CROP_SIZE, FRAME_RATE, LIP_HEIGHT, LIP_WIDTH, Utterance

PADDING = 0.2  # of the lips' width and height, on each side
_ANCHORS = STABLE_POINTS[:6]  # the eyes and nose; the other two are the corners of the mouth, which speech moves
_place_mean_face = Similarity.fitter(MEAN_FACE_STABLE[:6])
_NARROWEST = 56  # pixels of the mean face: lips in profile are not blown up
_DRIFT = 8 * FRAME_RATE + 1  # frames over which the place of the mouth in the face is averaged
_SHAPE = LIP_HEIGHT, LIP_WIDTH
_MIDDLE = complex(LIP_WIDTH - 1, LIP_HEIGHT - 1) / 2
_PIXELS = np.arange(LIP_WIDTH) + 1j * np.arange(LIP_HEIGHT)[:, None]
_CORNERS = _PIXELS[:: LIP_HEIGHT - 1, :: LIP_WIDTH - 1]

Framed = tuple[Picture, Similarity, int]  # with the map from crop pixels to it, and the samples for each of them


class LipCropper:
    """Give it the utterances of one recording in order of time, and it decodes that recording once."""

    def __init__(self) -> None:
        cv2.setNumThreads(1)  # the patches are too small to share out
        self._readers = Readers()

    def __call__(self, utterance: Utterance, landmarks: np.ndarray) -> Spool:
        """uint8 T x 64 x 128, from the T x 68 x 2 landmarks that `Cropper` gave. Blank where there is no face."""
        if not utterance.cropped and np.isnan(landmarks).any():  # a track has no gaps, or no face at all
            blank = Spool(np.uint8, _SHAPE)
            blank.append_zeros(len(landmarks))
            return blank
        reader, start, end = self._readers.open(utterance)
        pictures = islice(reader.pictures(start, end), len(landmarks))
        lips = _without_border(map(_as_given, pictures) if utterance.cropped else _on_lips(pictures, landmarks))
        if len(lips) < len(landmarks):
            raise UnreadableError(f"{utterance.video} has {len(lips)} frames, but its face track has {len(landmarks)}.")
        return lips

    def close(self) -> None:
        self._readers.close()


def _centred(centre: complex, width: float) -> Similarity:
    return Similarity(width / LIP_WIDTH, centre - width / LIP_WIDTH * _MIDDLE)


def _as_given(picture: Picture) -> Framed:
    """The same part of a mouth crop that `lips_of_mouth_crops` takes."""
    window = picture.whole(CROP_SIZE, fill=True).after(_centred((CROP_SIZE - 1) / 2 * (1 + 1j), USUAL_WIDTH))
    return picture, window, samples_for(abs(window.factor))


def _on_lips(pictures: Iterable[Picture], landmarks: np.ndarray) -> Iterator[Framed]:
    """The window is fixed in the face, so the lips and jaw move in it and the head does not."""
    measures = np.empty((len(landmarks), 4), complex)
    for row, pairs in zip(measures, landmarks, strict=True):
        points = as_complex(pairs)
        pose = _place_mean_face(points[_ANCHORS])
        lips = pose.inverse()(points[MOUTH_POINTS])
        row[:] = pose.factor, pose.shift, lips.real.min() + 1j * lips.imag.min(), lips.real.max() + 1j * lips.imag.max()
    factors, shifts, top_left, bottom_right = measures.T
    # A head that turns carries the mouth away from where the eyes and nose put it.
    drift = as_complex(cv2.blur(_parts((top_left + bottom_right) / 2), (1, _DRIFT), borderType=cv2.BORDER_REFLECT))
    low = complex(*np.percentile(_parts(top_left - drift), 10, axis=0))
    high = complex(*np.percentile(_parts(bottom_right - drift), 90, axis=0))
    padded = (high - low) * (1 + 2 * PADDING)
    width = max(padded.real, padded.imag * LIP_WIDTH / LIP_HEIGHT, _NARROWEST)
    scale = float(np.median(abs(factors)))
    head, samples = SteadyHead(scale), samples_for(scale * width / LIP_WIDTH)
    for picture, factor, shift, centre in zip(pictures, factors, shifts, drift + (low + high) / 2, strict=False):
        pose = head(picture, Similarity(complex(factor), complex(shift)))
        yield picture, pose.after(_centred(complex(centre), width)), samples


def _parts(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def _without_border(frames: Iterable[Framed]) -> Spool:
    """A pixel outside the picture keeps the value that it had last, or will have first, so it fires no event."""
    lips = Spool(np.uint8, _SHAPE)
    held, first = np.zeros((2, *_SHAPE), np.uint8)
    first_seen = np.full(_SHAPE, np.inf)
    unseen = True
    for number, (picture, window, samples) in enumerate(frames):
        patch = picture.detail(window, (LIP_WIDTH, LIP_HEIGHT), samples)
        inside = np.True_ if _within(picture, window, _CORNERS).all() else _within(picture, window, _PIXELS)
        np.copyto(held, patch, where=inside | (number == 0))
        if unseen:
            new = inside & (first_seen > number)
            first_seen[new], first[new] = number, patch[new]
            unseen = bool(np.isinf(first_seen).any())
        lips.append(held)
    first_seen[np.isinf(first_seen)] = 0
    if not first_seen.any():
        return lips
    filled = Spool(np.uint8, _SHAPE)
    for number, frame in enumerate(chain.from_iterable(lips.chunks())):
        filled.append(np.where(number < first_seen, first, frame))
    return filled


def _within(picture: Picture, window: Similarity, pixels: np.ndarray) -> np.ndarray:
    """Whether all that each pixel is sampled from lies in the picture."""
    offsets = window(pixels) - complex(picture.width - 1, picture.height - 1) / 2
    reach = 1.5 + abs(window.factor) / 2
    return (abs(offsets.real) + reach <= picture.width / 2) & (abs(offsets.imag) + reach <= picture.height / 2)
