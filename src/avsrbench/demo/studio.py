"""Has drawn talkers say sentences, and films them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import numpy as np

from avsrbench.corpora.grid import GRAMMAR
from avsrbench.demo.faces import Looks, Mouth, backdrop, paint_face
from avsrbench.demo.lexicon import REST, mouth_shapes
from avsrbench.demo.voices import VOICE_RATE
from avsrbench.media.write import write_video, write_wav
from avsrbench.records import FRAME_RATE, SAMPLE_RATE, stable_hash

_QUICK = {"preset": "ultrafast", "crf": 20, "aac_coder": "fast", "sws_flags": "neighbor", "threads": 1}
_PAUSE = 0.03  # seconds between words
_ROOM_NOISE = 20.0  # on the scale of int16


class Talker(NamedTuple):
    name: str
    gender: str
    articulation: float = 1.0  # how far the lips move


class Word(NamedTuple):
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Take:
    """What one talker said, and when."""

    talker: Talker
    words: Sequence[Word]
    sound: np.ndarray  # at VOICE_RATE

    @property
    def seconds(self) -> float:
        return len(self.sound) / VOICE_RATE

    def mouths(self, times: np.ndarray) -> list[Mouth]:
        """The mouth glides from the middle of each sound to the next, and rests in pauses."""
        keys = [(0.0, REST)]
        for word in self.words:
            if word.start - keys[-1][0] > 0.25:
                keys += [(keys[-1][0] + 0.12, REST), (word.start - 0.06, REST)]
            shapes, lengths = zip(*mouth_shapes(word.text), strict=True)
            middles = (np.cumsum(lengths) - np.divide(lengths, 2)) / sum(lengths)
            keys += zip(word.start + middles * (word.end - word.start), shapes, strict=True)
        keys.append((keys[-1][0] + 0.12, REST))
        moments, shapes = zip(*keys, strict=True)
        reach = (self.talker.articulation, self.talker.articulation, 1, 1)
        tracks = [np.interp(times, moments, values) for values in (np.array(shapes) * reach).T]
        return [Mouth(*values) for values in zip(*tracks, strict=True)]


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]
    rate: Fraction | int = FRAME_RATE
    yaw: float = 0.0
    face: float = 0.52  # its share of the frame's height
    codec: Mapping[str, Any] = field(default_factory=dict)  # ffmpeg's options, beyond H.264 and AAC


class _Sitter(NamedTuple):
    """A talker before the camera, frame by frame."""

    looks: Looks
    centres: np.ndarray
    tilts: np.ndarray
    mouths: list[Mouth]


class Studio:
    def __init__(self, corpus: str, speech: Path, size: float, seed: int) -> None:
        with np.load(speech) as words:
            self._words = dict(words)
        self._size = size
        self.random = np.random.default_rng(stable_hash(corpus, seed))
        self._used: set[str] = set()

    def count(self, usual: int, least: int = 1) -> int:
        return max(least, round(usual * self._size))

    def new_code(self) -> str:
        """That of a GRID sentence which this corpus does not have yet."""
        while (code := "".join(self.random.choice(list(words)) for words in GRAMMAR)) in self._used:
            pass
        self._used.add(code)
        return code

    def say(self, talker: Talker, text: str, start: float = 0.15, seconds: float = 0.0, effort: float = 1.0) -> Take:
        """A take of at least `seconds`. `effort` above 1 makes the voice louder and higher."""
        pitch = (1 + stable_hash("pitch", talker.name) % 7 / 100) * effort**0.1
        words, parts = [], [np.zeros(round(start * VOICE_RATE))]
        for word in text.split():
            sound = effort * _resampled(self._words[f"{talker.gender}/{word}"], 1 / pitch)
            begin = sum(map(len, parts))
            words.append(Word(word, begin / VOICE_RATE, (begin + len(sound)) / VOICE_RATE))
            parts += [sound, np.zeros(round(_PAUSE * VOICE_RATE))]
        sound = np.concatenate(parts)
        ending = max(round(0.1 * VOICE_RATE), round(seconds * VOICE_RATE) - len(sound))
        return Take(talker, words, np.pad(sound, (0, ending)))

    def record(self, path: Path, sound: np.ndarray, rate: int = SAMPLE_RATE) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = _resampled(sound, rate / VOICE_RATE)
        write_wav(path, [np.clip(samples + self.random.normal(0, _ROOM_NOISE, len(samples)), -32767, 32767)], rate)
        return path

    def film(self, path: Path, take: Take, camera: Camera) -> Path:
        self.film_together(path, [take], camera)
        return path

    def film_together(self, path: Path, takes: Sequence[Take], camera: Camera) -> list[np.ndarray]:
        """Takes of one length, side by side. Returns each face's box in each frame, as shares of the picture."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as scratch:
            audio = self.record(Path(scratch, "sound.wav"), np.sum([take.sound for take in takes], axis=0), VOICE_RATE)
            sitters = [self._sitter(take, camera, (seat + 0.5) / len(takes)) for seat, take in enumerate(takes)]
            write_video(path, _frames(sitters, camera), audio, camera.rate, **{**_QUICK, **camera.codec})
        reach = camera.face * camera.size[1] * np.array([[sitter.looks.width, 0.5] for sitter in sitters])
        return [
            np.hstack([(sitter.centres + sign * half) / camera.size for sign in (-1, 1)])
            for sitter, half in zip(sitters, reach, strict=True)
        ]

    def close_up(self, take: Take, side: int) -> np.ndarray:
        """Grey frames of the lower face."""
        camera = Camera((side, side), face=1.75)
        sitter = self._sitter(take, camera, 0.5)
        sitter = sitter._replace(centres=sitter.centres - (0, side / 2))
        return np.array([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in _frames([sitter], camera)])

    def _sitter(self, take: Take, camera: Camera, seat: float) -> _Sitter:
        """`seat` is a share of the frame's width."""
        times = np.arange(round(take.seconds * camera.rate)) / float(camera.rate)
        speeds, phases = self.random.uniform(1, 2.5, 3), self.random.uniform(0, 2 * np.pi, 3)
        sway = np.sin(times[:, None] * speeds + phases)
        reach = np.array([0.025, 0.015]) * (camera.face * camera.size[1])
        centres = np.multiply(camera.size, (seat, 0.55)) + reach * sway[:, :2]
        looks = Looks.of(take.talker.name, long_hair=take.talker.gender == "female")
        return _Sitter(looks, centres, 2 * sway[:, 2], take.mouths(times))


def _frames(sitters: Sequence[_Sitter], camera: Camera) -> Iterator[np.ndarray]:
    wall, height = backdrop(camera.size, sitters[0].looks), camera.face * camera.size[1]
    frame = wall.copy()  # reused, since each is encoded before the next is drawn
    for number in range(len(sitters[0].mouths)):
        frame[:] = wall
        for looks, centres, tilts, mouths in sitters:
            in_room = replace(looks, wall=sitters[0].looks.wall)
            paint_face(frame, in_room, centres[number], height, tilts[number], camera.yaw, mouths[number])
        yield frame


def _resampled(sound: np.ndarray, ratio: float) -> np.ndarray:
    return np.interp(np.arange(round(len(sound) * ratio)) / ratio, np.arange(len(sound)), sound)
