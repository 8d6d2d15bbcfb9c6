"""Seeded, brisk head motion laid over a still talker, and how far two tracks of it are apart."""

import av
import cv2
import numpy as np

from avsrbench.crops.geometry import mouth_windows
from avsrbench.faces.landmarks import Face, Source, as_complex
from avsrbench.media.write import write_video

MIDDLE = 48 + 48j


def rgb_frames(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def shake(source, destination, seed):
    """Shifts of up to 30 pixels, turns of 15 degrees and zooms of 20%, each going to and fro up to twice a second."""
    frames = rgb_frames(source)
    height, width = frames[0].shape[:2]
    random = np.random.default_rng(seed)
    hertz, phase = random.uniform(0.5, 2, (4, 2, 1)), random.uniform(0, 2 * np.pi, (4, 2, 1))
    right, down, turn, zoom = np.sin(2 * np.pi * hertz * np.arange(len(frames)) / 25 + phase).mean(axis=1)

    def moved(number, frame):
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 15 * turn[number], 1 + 0.2 * zoom[number])
        matrix[:, 2] += 30 * right[number], 20 * down[number]
        return cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)

    write_video(destination, map(moved, range(len(frames)), frames))
    return destination


def windows(crop, source=Source.MESH):
    faces = (Face(as_complex(points), source) for points in crop.landmarks.read())
    return [window for _, window in mouth_windows(faces)]


def distances(crop, reference):
    """Between the mouth centres of each frame, in crop pixels."""
    return [
        abs(other.inverse()(own(MIDDLE)) - MIDDLE) for own, other in zip(windows(crop), windows(reference), strict=True)
    ]
