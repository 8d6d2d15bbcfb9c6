"""The lip crop of a clip that has only 96 x 96 mouth crops."""

import cv2
import numpy as np

from avsrbench.records import CROP_SIZE, LIP_HEIGHT, LIP_WIDTH

# A mouth crop has the scale of the mean face. In its pixels, this is the width of a usual lip crop.
USUAL_WIDTH = 64


def lips_of_mouth_crops(video: np.ndarray) -> np.ndarray:
    """From uint8 T x 96 x 96 to T x 64 x 128. These follow the jaw, so a crop of the raw video is steadier."""
    top, left = (CROP_SIZE - USUAL_WIDTH // 2) // 2, (CROP_SIZE - USUAL_WIDTH) // 2
    lips = np.empty((len(video), LIP_HEIGHT, LIP_WIDTH), np.uint8)
    for frame, lip in zip(video[:, top:-top, left:-left], lips, strict=True):
        lip[:] = cv2.resize(frame, (LIP_WIDTH, LIP_HEIGHT), interpolation=cv2.INTER_CUBIC)
    return lips
