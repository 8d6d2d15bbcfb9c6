"""From a face track to the mouth window that Auto-AVSR's models were trained on."""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from avsrbench.faces.landmarks import MEAN_FACE_STABLE, MOUTH_POINTS, STABLE_POINTS, Face, Source, as_pairs
from avsrbench.media.picture import Similarity
from avsrbench.records import CROP_SIZE

SMOOTHING = 6  # frames on either side
_place_mean_face = Similarity.fitter(MEAN_FACE_STABLE)

# Takes 68 points to the stable ones, the mouth's centre and the centroid.
_SUMMARY = np.zeros((len(STABLE_POINTS) + 2, 68), complex)
_SUMMARY[range(len(STABLE_POINTS)), STABLE_POINTS] = 1
_SUMMARY[-2, MOUTH_POINTS] = 1 / 20
_SUMMARY[-1] = 1 / 68


def mouth_windows(track: Iterable[Face | None]) -> Iterator[tuple[Face, Similarity] | None]:
    """Each face, with the map from crop pixels to its picture. The track has no gaps, or no face at all.

    The face's shape is averaged over neighbouring frames, but its position is that of the frame itself.
    """
    faces: deque[Face] = deque()  # not yet given out
    summaries: deque[np.ndarray] = deque(maxlen=2 * SMOOTHING + 1)

    def next_window() -> tuple[Face, Similarity]:
        position = len(summaries) - len(faces)
        reach = min(position, len(faces) - 1)
        shape = np.add.reduce(list(summaries)[position - reach : position + reach + 1]) / (2 * reach + 1)
        face = faces.popleft()
        return face, _window(shape + (summaries[position][-1] - shape[-1]), face.source)

    for face in track:
        if face is None:
            yield None
            continue
        faces.append(face)
        summaries.append(_SUMMARY @ face.points)
        if len(faces) > SMOOTHING:
            yield next_window()
    while faces:
        yield next_window()


def _window(summary: np.ndarray, source: Source) -> Similarity:
    stable, mouth = summary[:-2], complex(summary[-2])
    if source in (Source.USER, Source.DLIB, Source.FAN):
        # Exactly the published recipe, so that published landmarks give the published crops.
        matrix, _ = cv2.estimateAffinePartial2D(as_pairs(stable), as_pairs(MEAN_FACE_STABLE), method=cv2.LMEDS)
        to_picture = Similarity(complex(*matrix[:, 0]), complex(*matrix[:, 2])).inverse()
        mouth = to_picture(complex(np.round(to_picture.inverse()(mouth))))
    else:
        # The mesh has no stray points, so choosing inliers and rounding to whole pixels would only add jitter.
        to_picture = _place_mean_face(stable)
    return Similarity(to_picture.factor, mouth - to_picture.factor * CROP_SIZE / 2 * (1 + 1j))
