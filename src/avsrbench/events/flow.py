"""Classical optical flow between neighbouring lip crops."""

import cv2
import numpy as np

from avsrbench.records import LIP_HEIGHT, LIP_WIDTH

FLOW_SHAPE = (2, 2, LIP_HEIGHT // 4, LIP_WIDTH // 4)  # forward and backward; dx and dy; rows; columns


def optical_flow(lips: np.ndarray) -> np.ndarray:
    """From uint8 T x 64 x 128 to float16 (T - 1) x `FLOW_SHAPE`, in pixels of the crop. Each pair stands alone."""
    # Dense inverse search, down to half resolution.
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    flow = np.zeros((max(0, len(lips) - 1), *FLOW_SHAPE), np.float16)
    lips = np.ascontiguousarray(lips)
    for both, earlier, later in zip(flow, lips, lips[1:], strict=False):
        if np.array_equal(earlier, later):
            continue
        for one, pair in zip(both, ((earlier, later), (later, earlier)), strict=True):
            dense = search.calc(*pair, None)  # type: ignore[call-overload]
            one[:] = cv2.resize(dense, FLOW_SHAPE[:1:-1], interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
    return flow
