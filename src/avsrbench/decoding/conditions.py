"""Test conditions: noise and disturbed video, applied outside the models, so that all of them get the same."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench.crops.shards import Shards
from avsrbench.errors import UserError
from avsrbench.records import FRAME_RATE, Clip, Events, Modality, stable_hash

_BABBLE_TALKERS = 6
_NOISE_FILES_HELD = 32


class Disturbance:
    """Reads clips under one condition. The result depends on the corpus and the seed, never on its shards."""

    def __init__(
        self, condition: Mapping[str, Any], shards: Shards, texts: Mapping[str, str], noise_files: Sequence[Path] = ()
    ) -> None:
        """Babble and swapped video draw on `shards`, and take only clips whose entry in `texts` differs."""
        self._condition, self._shards, self._texts, self._noise_files = condition, shards, texts, noise_files
        self._seed = condition.get("seed", 0)
        self._read_noise = lru_cache(_NOISE_FILES_HELD)(read_noise)

    def clip(self, id: str, modality: Modality) -> Clip:
        clip = self._shards.clip(id, modality)
        if "video" in self._condition:
            if clip.events is not None:
                clip = replace(clip, events=self._disturbed_events(id, clip.events))
            elif clip.lips is not None:  # the stored flow belongs to the frames in their old order
                clip = replace(clip, lips=self._disturbed_frames(id, clip.lips, "lips"), flow=None)
            elif clip.video is not None:
                clip = replace(clip, video=self._disturbed_frames(id, clip.video, "video"))
        if clip.audio is not None and "noise" in self._condition:
            # Added to all the sound and then cut, so that audio-only and audio-visual models hear the same.
            clip = replace(clip, audio=self._noisy(id, self._shards.audio(id))[-len(clip.audio) :])
        return clip

    def _disturbed_frames(self, id: str, video: np.ndarray, array: str) -> np.ndarray:
        frames = np.arange(len(video))
        match self._condition["video"]:
            case "frozen":
                frames = np.full_like(frames, len(video) // 2)
            case "delayed":
                frames = frames - round(self._condition["seconds"] * FRAME_RATE)
            case "stretched":
                frames = np.floor(frames / self._condition["factor"]).astype(int)
            case "swapped":
                video = self._shards.frames(self._stand_in(id), array)
                frames = frames % len(video)
        return video[frames.clip(0, len(video) - 1)]

    def _disturbed_events(self, id: str, events: Events) -> Events:
        """What a sensor would give for the disturbed scene. A picture that is held gives no events."""
        length, times = events.microseconds, events.t.astype(np.int64)
        match self._condition["video"]:
            case "frozen":
                times = times[:0]
            case "delayed":
                times += round(self._condition["seconds"] * 1e6)
            case "stretched":
                times = (times * self._condition["factor"]).astype(np.int64)
            case "swapped":
                events = self._shards.events(self._stand_in(id))
                times = np.add.outer(np.arange(0, length, events.microseconds), events.t).ravel()
        kept = np.flatnonzero((times >= 0) & (times < length))
        x, y, p = (np.take(values, kept, mode="wrap") for values in (events.x, events.y, events.p))
        return Events(times[kept].astype(np.uint32), x, y, p, events.width, events.height, length)

    def _stand_in(self, id: str) -> str:
        return self._others(id, stable_hash(self._seed, id), 1, "vo")[0]

    def _noisy(self, id: str, audio: np.ndarray) -> np.ndarray:
        # Seeded by the sound itself: two camera views of one utterance still share their audio.
        seed = stable_hash(self._seed, Clip(audio=audio).digest())
        random = np.random.default_rng(seed)
        if self._condition["noise"] == "white":
            noise = random.standard_normal(len(audio))
        elif self._condition["noise"] == "babble":
            voices = (self._shards.audio(other) for other in self._others(id, seed, _BABBLE_TALKERS, "ao"))
            noise = np.sum([_unit_power(_excerpt(voice, len(audio), random)) for voice in voices], axis=0)
        else:
            recording = self._read_noise(self._noise_files[int(random.integers(len(self._noise_files)))])
            noise = _excerpt(recording, len(audio), random)
        mixed = audio + _unit_power(noise) * _level(audio) * 10 ** (-self._condition["snr"] / 20)
        # Turned down as a whole if need be, since clipping would change the ratio.
        return np.rint(mixed * min(1, 32767 / max(1, np.abs(mixed).max()))).astype(np.int16)

    def _others(self, id: str, seed: int, count: int, modality: Modality) -> list[str]:
        """The next clips with other words on a seeded ring, which one new clip hardly changes."""
        ring, chosen = self._ring, []
        start = bisect_right(ring, (seed,))
        for step in range(len(ring)):
            other = ring[(start + step) % len(ring)][1]
            if self._texts[other] != self._texts[id] and self._shards.entries[other].has(modality):
                chosen.append(other)
                if len(chosen) == count:
                    break
        if not chosen:
            raise UserError("Babble and swapped video need a corpus with at least two different sentences.")
        return chosen

    @cached_property
    def _ring(self) -> list[tuple[int, str]]:
        return sorted((stable_hash("ring", self._seed, entry.id), entry.id) for entry in self._shards.readable())


def read_noise(path: Path) -> np.ndarray:
    from avsrbench.media.audio import read_soundtrack  # decoding needs PyAV for nothing else

    sound = read_soundtrack(path)
    if sound is None or not (samples := sound.samples.read()).any():
        raise UserError(f"The noise file {path} has no sound.")
    return samples


def _excerpt(recording: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """Looped if need be. It starts on a sample that is not silent, so that it can be scaled to any level."""
    start = random.integers(len(recording))
    if not recording[start]:
        start = (start + np.argmax(np.roll(recording, -start) != 0)) % len(recording)
    return recording[(start + np.arange(length)) % len(recording)]


def _level(sound: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(sound, dtype=np.float64))))


def _unit_power(sound: np.ndarray) -> np.ndarray:
    return sound / (_level(sound) or 1)
