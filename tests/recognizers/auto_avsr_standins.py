"""Stand-in weights under the official names, and the inputs on which the official code was run with them."""

import csv
import zlib

import numpy as np
import torch

from avsrbench import Clip

CASES = [(1, 25, 15800), (2, 50, 32000), (3, 75, 48300), (5, 4, 2560)]  # seed, frames, samples


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def noise(name, shape):
    return np.asarray(np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)).astype(np.float32)


def standin_weights(parity, table):
    weights = {}
    for row in read_table(parity / f"{table}.keys.tsv"):
        shape = [int(side) for side in row["shape"].split("x") if side]
        values = np.float32(row["mean"]) + np.float32(row["std"]) * noise(row["name"], shape)
        weights[row["name"]] = torch.from_numpy(np.asarray(values).astype(row["dtype"]))
    for row in read_table(parity / "offsets.tsv"):
        if row["table"] == table:
            weights[row["name"]][int(row["index"])] += float(row["add"])
    return weights


def standin_clip(seed, frames, samples=None):
    samples = 640 * frames if samples is None else samples
    random = np.random.RandomState(seed)
    blocks = random.randint(0, 256, size=(frames, 3, 3)).repeat(32, axis=1).repeat(32, axis=2)
    video = np.clip(blocks + random.randint(-20, 21, size=(frames, 96, 96)), 0, 255)

    random = np.random.RandomState(seed + 1000)
    period = random.randint(4, 120, size=samples // 640 + 1).repeat(640)[:samples]
    amplitude = random.randint(1000, 12000, size=samples // 640 + 1).repeat(640)[:samples]
    sawtooth = np.arange(samples) % period * 2 * amplitude // period - amplitude
    audio = sawtooth + random.randint(-300, 301, size=samples)
    return Clip(video=video.astype(np.uint8), audio=audio.astype(np.int16))
