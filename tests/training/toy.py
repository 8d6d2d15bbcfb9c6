"""A language of four words, each a pattern and a tone, that a tiny model learns in seconds."""

import csv
import sys
from pathlib import Path

import numpy as np

from avsrbench import Clip
from avsrbench.training import Example, train

WORDS = ("bin", "lay", "place", "set")


def spoken(words, random):
    """Three frames for each word, and two of rest around it."""
    shown = np.array([-1, -1, *(state for word in words for state in [WORDS.index(word)] * 3 + [-1, -1])])
    rows, columns = np.mgrid[:96, :96]
    patterns = np.array([rows // 12, columns // 12, rows // 12 + columns // 12, rows * 0 + 1, rows * 0]) % 2
    video = 60 + 120 * patterns[shown] + random.integers(0, 20, (len(shown), 96, 96))
    pitch = (400 * (shown + 1)).repeat(640)
    audio = 8000 * np.sin(2 * np.pi * pitch * np.arange(len(pitch)) / 16000) + random.normal(0, 100, len(pitch))
    return Clip(video.astype(np.uint8), audio.astype(np.int16))


def toy_examples(count, seed=0):
    random, examples = np.random.default_rng(seed), []
    for index in range(count):
        words = list(random.choice(WORDS, random.integers(1, 4)))
        clip = spoken(words, random)
        examples.append(Example(f"clip{index}", " ".join(words), len(clip.video), (f"key{index}",), lambda c=clip: c))
    return examples


def outputs_in(folder):
    folder.mkdir(exist_ok=True)
    files = {"checkpoint": "model.safetensors", "curve_csv": "curve.csv", "curve_png": "curve.png", "state": "state.pt"}
    return {role: folder / name for role, name in files.items()}


def read_curve(folder):
    with (folder / "curve.csv").open() as file:
        return list(csv.DictReader(file))


def train_in(folder, modality, examples, **settings):
    return train("auto_avsr", modality, examples, {"preset": "tiny", **settings}, device="cpu", **outputs_in(folder))


def train_with_all_randomness(folder):
    """The small preset has dropout and augmentation."""
    return train_in(folder, "av", toy_examples(9), preset="small", epochs=3, batch_frames=40)


if __name__ == "__main__":  # dies without warning in the middle of the second epoch, having saved after every step
    import os
    import signal

    import torch

    from avsrbench.training import trainer

    def learn_or_die(self, *arguments, learn=trainer.Trainer._learn):
        if self.step == self.steps_per_epoch + 1:
            os.kill(os.getpid(), signal.SIGKILL)
        learn(self, *arguments)

    torch.set_num_threads(1)
    trainer.Trainer._learn, trainer._SECONDS_BETWEEN_SAVES = learn_or_die, 0
    train_with_all_randomness(Path(sys.argv[1]))
