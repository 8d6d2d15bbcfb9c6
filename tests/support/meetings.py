"""Videos of drawn people, whose lips follow a made-up voice. They need no real data."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avsrbench.demo.faces import Looks, Mouth, backdrop, paint_face
from avsrbench.media.write import write_video, write_wav
from avsrbench.records import SAMPLES_PER_FRAME


class Person(NamedTuple):
    name: str
    x: object  # a number, or a function of the frame; None while out of sight
    speaks: range = range(0)
    mimes: range = range(0)
    y: float = 100
    height: float = 90


def syllables(frames, seed):
    """An irregular rhythm between 0 and 1."""
    knots = np.cumsum(np.random.default_rng(seed).uniform(1.5, 4, frames))
    return np.interp(np.arange(frames), knots, np.arange(frames) % 2)


def made_up_voice(frames, spans):
    """Noise that swells with the syllables of seed 0, in these ranges of frames."""
    heard = (0.1 + syllables(frames, 0)) * np.isin(range(frames), [frame for span in spans for frame in span])
    level = np.interp(np.arange(frames * SAMPLES_PER_FRAME) / SAMPLES_PER_FRAME, range(frames), heard)
    noise = np.convolve(np.random.default_rng(0).normal(size=len(level)), np.ones(4) / 2, "same")
    return noise * (3000 * level + 10)


def film_meeting(path, people, frames, sound=True, size=(400, 200), wall=lambda frame: "room"):
    voice, other_words = syllables(frames, 0), syllables(frames, 1)

    def picture(frame):
        image = backdrop(size, Looks.of("room"))
        image = image if wall(frame) == "room" else 255 - image
        for person in people:
            if (x := person.x(frame) if callable(person.x) else person.x) is not None:
                opening = voice[frame] * (frame in person.speaks) + other_words[frame] * (frame in person.mimes)
                paint_face(image, Looks.of(person.name), (x, person.y), person.height, 0, 0, Mouth(0.8 * opening))
        return image

    with tempfile.TemporaryDirectory() as folder:
        write_wav(wav := Path(folder, "sound.wav"), [made_up_voice(frames, [person.speaks for person in people])])
        write_video(path, map(picture, range(frames)), wav if sound else None, preset="ultrafast")
    return path
