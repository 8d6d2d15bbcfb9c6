"""A family without batch statistics or randomness, so that any number of processes must reach the same weights."""

import os
import signal
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from avsrbench import Clip
from avsrbench.errors import UserError
from avsrbench.recognizers import Family
from avsrbench.recognizers.base import Trainable
from avsrbench.training import Example, train
from avsrbench.training.task import Stage, Task
from tests.training.toy import outputs_in

FAMILY = Family(
    1,
    ("ao",),
    "nowhere:Nothing",
    training=Trainable(
        "tests.training.staged:StagedTask",
        {"only": {"rounds": 2, "batch_clips": 3, "weight_decay": 0.1, "validation_share": 0.3}},
        {"rounds": {"type": "integer"}, "norm": {"type": "boolean", "default": False}, "notes": {"type": "string"}},
        ("notes",),
    ),
)


class StagedTask(Task):
    def __init__(self, modality, texts, settings, files, device):
        self.notes = files["notes"].read_text() if files else None
        front = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4) if settings["norm"] else nn.Identity())
        layers = {name: nn.Linear(4, 1) for name in ("first", "second", "rare", "never")}
        self.network = nn.ModuleDict({"front": front, **layers}).to(device)

    def stages(self, settings):
        return [
            Stage("first", settings["rounds"], 0.02, [self.network.front]),
            Stage("skipped", 0, 1.0),
            Stage("second", settings["rounds"], 0.01),
        ]

    def prepared(self, clip):
        return Clip(audio=clip.audio.reshape(2, 4).astype(np.float32) / 100)

    def losses(self, batch, stage):
        _misbehave(batch, stage, self.network.training)
        inputs = torch.from_numpy(np.stack([clip.audio for clip in batch.clips])).to(self.network.never.bias.device)
        hidden = self.network.front(inputs.flatten(0, 1)).unflatten(0, (-1, 2)).mean(1)
        outputs = [
            self.network[stage](row) + (self.network.rare(row) if speaker == "rare" else 0)
            for row, speaker in zip(hidden, batch.speakers, strict=True)
        ]
        loss = (torch.cat(outputs) - inputs.sum((1, 2))).square().mean()
        if "overflowing" in batch.speakers and loss.requires_grad:
            loss.register_hook(lambda gradient: gradient / 0)
        recorded = {f"{stage}_loss": loss, "aside": self.network.never(hidden).mean()}
        return {"loss": loss, **recorded, "bits": torch.tensor(8.0 * hidden.element_size())}

    def transcribe(self, clips, stage):
        return ["a c" if clip.audio.sum() > 0 else "a b" for clip in clips]

    def description(self):
        return {"notes": self.notes}

    def calibrated(self, validation):
        return {"calibrated_on": sum(len(batch.speakers) for batch in validation)}


def _misbehave(batch, stage, training):
    """In the last process, in the middle of the second stage's first epoch."""
    last = int(os.environ.get("RANK", 0)) == int(os.environ.get("WORLD_SIZE", 1)) - 1
    if last and training and stage == "second" and batch.done > 0.2:
        match os.environ.get("MISBEHAVIOUR"):
            case "mistake":
                raise UserError("This clip is no good.")
            case "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            case "memory":
                raise RuntimeError("CUDA out of memory")
            case "wait":
                print("waiting", flush=True)
                signal.pause()


def examples():
    """Ten to train on, so batches of three end with a batch of one."""
    sounds = np.random.default_rng(0).integers(-100, 100, (14, 8)).astype(np.int16)
    found = [Example(f"clip{n}", "a b", 1, (f"key{n}",), partial(Clip, audio=sound)) for n, sound in enumerate(sounds)]
    return [replace(example, speaker="usual" if n % 5 else "rare") for n, example in enumerate(found)]


def train_in(folder, clips=None, files=None, device="cpu", **settings):
    return train("staged", "ao", clips or examples(), settings, files=files, device=device, **outputs_in(folder))
