"""A small corpus in DVS-Lip's layout, in which each word is a bar that moves in a direction of its own."""

import numpy as np

from avsrbench.events.files import SENSOR_SIZE, write_sensor_file
from avsrbench.records import Events, stable_hash

WORDS = ("allow", "allowed", "accused", "tomorrow")  # two confusable words, and two common ones


def bar_events(direction, seed=0, count=4000, microseconds=400_000):
    """ON events at its front and OFF events at its back. `direction` is a share of a full turn."""
    random = np.random.default_rng(seed)
    t = np.sort(random.integers(0, microseconds, count))
    t[[0, -1]] = 0, microseconds - 1
    p = random.integers(0, 2, count)
    along = 60 * (t / microseconds - 0.5) + 8 * (p - 0.5) + random.normal(0, 1, count)
    places = (along + 1j * random.uniform(-20, 20, count)) * np.exp(2j * np.pi * direction) + SENSOR_SIZE / 2 * (1 + 1j)
    x, y = places.real.astype(np.uint16), places.imag.astype(np.uint16)
    return Events(t.astype(np.uint32), x, y, p.astype(np.uint8), SENSOR_SIZE, SENSOR_SIZE, microseconds)


def write_dvs_lip(root, words=WORDS, clips=None):
    """`clips` is the number of files for each word, by split."""
    for split, count in (clips or {"train": 2, "test": 1}).items():
        for index, word in enumerate(words):
            (root / split / word).mkdir(parents=True)
            for number in range(count):
                events = bar_events(index / len(words), stable_hash(split, word, number))
                write_sensor_file(root / split / word / f"{number}.npy", events)
    return root
