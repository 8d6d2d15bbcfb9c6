"""Awkward files, made with ffmpeg from plain ones."""

import subprocess

import cv2
import imageio_ffmpeg
import numpy as np

from avsrbench.crops.cropper import Cropper
from avsrbench.demo.faces import draw_face
from avsrbench.media.write import write_video
from avsrbench.records import Utterance
from tests.support.shaking import MIDDLE, rgb_frames, windows


def ffmpeg(*arguments):
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


def crop(path, cropper=None, **fields):
    return (cropper or Cropper())(Utterance(path.stem, "", "", path, **fields))


def film(path, poses, **codec):
    """One frame for each pose, which holds the arguments of `draw_face`. Returns the mouth's true positions."""
    frames, mouths = zip(*(draw_face(**pose) for pose in poses), strict=True)
    write_video(path, frames, **codec)
    return np.array(mouths)


def centres(cropped):
    """Where in the source the middle of each crop lies."""
    return np.array([(window(MIDDLE).real, window(MIDDLE).imag) for window in windows(cropped)])


def grey_difference(one, other):
    return np.abs(one.video.read().astype(int) - other.video.read()).mean()


def difference_from_rgb_route(path, cropped):
    expected = []
    for frame, window in zip(rgb_frames(path), windows(cropped), strict=True):
        to_crop = window.inverse()
        a, b = to_crop.factor, to_crop.shift
        patch = cv2.warpAffine(frame, np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]]), (96, 96))
        expected.append(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY))
    return np.abs(cropped.video.read().astype(int) - expected).mean()
