"""The training loop. A step depends only on the seed, its number and the saved state, so a run can resume anywhere."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from avsrbench.errors import UserError
from avsrbench.networks.checkpoints import read_checkpoint
from avsrbench.progress import progress
from avsrbench.provenance import atomic
from avsrbench.records import stable_hash
from avsrbench.training import Example
from avsrbench.training.curve import Row
from avsrbench.training.examples import batches
from avsrbench.training.task import Task

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_SAVES = 600  # within an epoch; the end of each is saved too
_MAX_GRADIENT_NORM = 5.0


class Trainer:
    """AdamW with a linear warm-up and a cosine decay to zero."""

    def __init__(
        self,
        task: Task,
        training: Sequence[Example],
        validation: Sequence[Example],
        settings: Mapping[str, Any],
        state: Path,
        fingerprint: str,
    ) -> None:
        self.task, self.training, self.validation, self.settings = task, training, validation, settings
        self.state, self.fingerprint = state, fingerprint
        self.parameters = [parameter for parameter in task.network.parameters() if parameter.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [matrix for matrix in self.parameters if matrix.ndim > 1]},
            {"params": [vector for vector in self.parameters if vector.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=settings["weight_decay"], fused=True)
        self.steps_per_epoch = len(self._batches(0))
        self.step = 0
        self.curve: list[Row] = []
        self._epoch_sums: dict[str, Tensor] = {}
        self._saved_at = time.monotonic()
        if state.exists():
            self._resume()

    def run(self) -> None:
        epochs = self.settings["epochs"]
        for epoch in range(len(self.curve), epochs):
            self.task.network.train()
            remaining = self._batches(epoch)[self.step - epoch * self.steps_per_epoch :]
            for batch in progress(remaining, len(remaining), f"Epoch {epoch + 1} of {epochs}, batches"):
                self._learn(batch)
                if time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES:
                    self._save()
            row = {"epoch": epoch + 1, "step": self.step, **self._training_losses(), **self._validate()}
            self.curve.append(row)
            self._save()
            log.info(
                "Epoch %d of %d: training loss %.3f, validation loss %.3f, validation WER %.1f%%",
                *(epoch + 1, epochs, row["training_loss"], row["validation_loss"], row["validation_wer"]),
            )

    def _batches(self, epoch: int) -> list[list[Example]]:
        return batches(self.training, self.settings["batch_frames"], stable_hash(self.settings["seed"], "epoch", epoch))

    def _learning_rate(self, done: float) -> float:
        warmup = self.settings["warmup_share"]
        share = done / warmup if done < warmup else (1 + math.cos(math.pi * (done - warmup) / (1 - warmup))) / 2
        return share * self.settings["learning_rate"]

    def _learn(self, batch: Sequence[Example]) -> None:
        torch.manual_seed(stable_hash(self.settings["seed"], "step", self.step))
        done = (self.step + 0.5) / (self.steps_per_epoch * self.settings["epochs"])
        losses = self.task.losses([example.load() for example in batch], [example.text for example in batch], done)
        self.optimizer.zero_grad()
        losses["loss"].backward()
        if not torch.nn.utils.clip_grad_norm_(self.parameters, _MAX_GRADIENT_NORM, foreach=True).isfinite():
            raise UserError(f"Training diverged at step {self.step + 1}. Try a lower `learning_rate`.")
        for group in self.optimizer.param_groups:
            group["lr"] = self._learning_rate(done)
        self.optimizer.step()
        self.step += 1
        _add(self._epoch_sums, losses, len(batch))

    def _training_losses(self) -> Row:
        sums, self._epoch_sums = self._epoch_sums, {}
        return {f"training_{name}": total.item() / len(self.training) for name, total in sums.items()}

    @torch.no_grad()
    def _validate(self) -> Row:
        self.task.network.eval()
        torch.manual_seed(stable_hash(self.settings["seed"], "validation"))
        sums: dict[str, Tensor] = {}
        errors = words = 0
        for batch in batches(self.validation, self.settings["batch_frames"], seed=0):
            clips, texts = [example.load() for example in batch], [example.text for example in batch]
            _add(sums, self.task.losses(clips, texts), len(batch))
            for reference, hypothesis in zip(texts, self.task.transcribe(clips), strict=True):
                errors += _edit_distance(reference.split(), hypothesis.split())
                words += len(reference.split())
        losses = {f"validation_{name}": total.item() / len(self.validation) for name, total in sums.items()}
        return losses | {"validation_wer": 100 * errors / max(1, words)}

    def _save(self) -> None:
        state = {
            "fingerprint": self.fingerprint,
            "network": self.task.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "step": self.step,
            "curve": self.curve,
            "epoch_sums": self._epoch_sums,
        }
        with atomic(self.state) as path:
            torch.save(state, path)
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        try:
            state = read_checkpoint(self.state)
        except UserError:
            state = {}
        if state.get("fingerprint") != self.fingerprint:
            log.warning("%s is damaged or belongs to another training. Starting from the beginning.", self.state)
            return
        self.task.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.step, self.curve, self._epoch_sums = state["step"], state["curve"], state["epoch_sums"]
        log.info("Resuming after step %d", self.step)


def _add(sums: dict[str, Tensor], means: Mapping[str, Tensor], count: int) -> None:
    for name, mean in means.items():
        sums[name] = sums.get(name, 0) + count * mean.detach().double()


def _edit_distance(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """Training comes before scoring, and must run where scoring's libraries are not installed."""
    row = list(range(len(hypothesis) + 1))
    for done, word in enumerate(reference, 1):
        above, row = row, [done]
        for index, guess in enumerate(hypothesis):
            row.append(min(above[index] + (word != guess), above[index + 1] + 1, row[index] + 1))
    return row[-1]
