"""The training loop. A step depends only on the seed, its number and the saved state, so a run can resume anywhere."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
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
from avsrbench.training.measures import Totals, added, error_totals, loss_totals, means
from avsrbench.training.reader import BYTES_KEPT, Reader
from avsrbench.training.task import Batch, Stage, Task
from avsrbench.training.team import Team

log = logging.getLogger(__name__)

Losses = Callable[[Batch, str], dict[str, Tensor]]

_SECONDS_BETWEEN_SAVES = 600  # within an epoch; the end of each is saved too


def learning_rate_share(done: float, steps: int, settings: Mapping[str, Any]) -> float:
    """Of a stage's peak, once the share `done` of its `steps` has passed: a linear rise, then a cosine to zero."""
    warmup = min(settings["warmup_share"], settings.get("warmup_steps", steps) / steps)
    return done / warmup if done < warmup else (1 + math.cos(math.pi * (done - warmup) / (1 - warmup))) / 2


class Trainer:
    """AdamW, whose moments carry over from one stage to the next."""

    def __init__(
        self,
        task: Task,
        training: Sequence[Example],
        validation: Sequence[Example],
        settings: Mapping[str, Any],
        state: Path,
        fingerprint: str,
        team: Team,
    ) -> None:
        self.task, self.training, self.validation, self.settings = task, training, validation, settings
        self.state, self.fingerprint, self.team = state, fingerprint, team
        self.stages = task.stages(settings)
        self.epochs = sum(stage.epochs for stage in self.stages)
        self.reader = Reader(task.prepared, BYTES_KEPT // team.size)
        self.parameters = [parameter for parameter in task.network.parameters() if parameter.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [matrix for matrix in self.parameters if matrix.ndim > 1]},
            {"params": [vector for vector in self.parameters if vector.ndim <= 1], "weight_decay": 0.0},
        ]
        betas = tuple(settings["betas"])
        self.optimizer = torch.optim.AdamW(groups, betas=betas, weight_decay=settings["weight_decay"], fused=True)
        self.steps_per_epoch = len(self._batches(self.training, seed=0))
        self.step = 0
        self.curve: list[Row] = []
        self._epoch_totals: Totals = {}
        self._saved_at = time.monotonic()
        if state.exists():
            self._resume()

    def run(self) -> None:
        first = 0
        for stage in self.stages:
            if remaining := range(len(self.curve), first + stage.epochs):
                self._run_stage(stage, remaining, first * self.steps_per_epoch)
            first += stage.epochs

    @torch.no_grad()
    def calibrate(self) -> dict[str, Any]:
        """In full precision, as the recogniser will run."""
        self.task.network.eval()
        self._seed("calibration")
        return self.task.calibrated(self.reader.read(self._batches(self.validation, seed=0)))

    def _run_stage(self, stage: Stage, epochs: range, first_step: int) -> None:
        frozen = {parameter for module in stage.frozen for parameter in module.parameters()}
        for parameter in self.parameters:
            parameter.requires_grad_(parameter not in frozen)
        losses = self.team.averaging(self.task)
        steps = stage.epochs * self.steps_per_epoch
        for epoch in epochs:
            self.task.network.train()
            for module in stage.frozen:
                module.eval()
            title = f"Epoch {epoch + 1} of {self.epochs}" + (f" ({stage.name})" if len(self.stages) > 1 else "")
            order = self._batches(self.training, stable_hash(self.settings["seed"], "epoch", epoch))
            remaining = order[self.step - epoch * self.steps_per_epoch :]
            # A process that a small batch leaves without a clip must still take the step. Its clip gets no weight.
            own = self.reader.read(self.team.part(whole) or whole[:1] for whole in remaining)
            for whole, batch in progress(zip(remaining, own, strict=True), len(remaining), f"{title}, batches"):
                done = (self.step - first_step + 0.5) / steps
                for group in self.optimizer.param_groups:
                    group["lr"] = learning_rate_share(done, steps, self.settings) * stage.learning_rate
                self._learn(losses, replace(batch, done=done), stage.name, whole)
                if time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES:
                    self._save()
            self._end_epoch(stage.name, title)

    def _batches(self, examples: Sequence[Example], seed: int) -> list[list[Example]]:
        return batches(examples, self.settings.get("batch_frames"), self.settings.get("batch_clips"), seed)

    def _seed(self, *occasion: object) -> None:
        torch.manual_seed(stable_hash(self.settings["seed"], *occasion))

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.parameters[0].device.type, torch.bfloat16, self.settings["precision"] == "bfloat16")

    def _learn(self, losses: Losses, batch: Batch, stage: str, whole: Sequence[Example]) -> None:
        self._seed("step", self.step + self.team.rank * self.epochs * self.steps_per_epoch)
        clips = len(self.team.part(whole))
        self.optimizer.zero_grad()
        with self._autocast():
            found = losses(batch, stage)
        (found["loss"] * (clips * self.team.size / len(whole))).backward()
        self.step += 1
        self._epoch_totals = added([self._epoch_totals, *self.team.gathered(loss_totals(found, clips))])
        if not math.isfinite(self._epoch_totals["loss"][0]):
            raise UserError(f"Training diverged at step {self.step}. Try a lower `learning_rate`.")
        if torch.nn.utils.clip_grad_norm_(self.parameters, self.settings["clip_norm"], foreach=True).isfinite():
            self.optimizer.step()
        else:  # as on a batch without any event: each batch norm of a fresh ResNet multiplies it by 300
            log.warning("Step %d is left out, since its gradient overflowed.", self.step)

    def _end_epoch(self, stage: str, title: str) -> None:
        measured = means(self._epoch_totals, "training") | means(self._validate(stage), "validation")
        self.curve.append({"epoch": len(self.curve) + 1, "stage": stage, "step": self.step, **measured})
        self._epoch_totals = {}
        self._save()
        log.info(
            "%s: training loss %.3f, validation loss %.3f, validation WER %.1f%%",
            *(title, measured["training_loss"], measured["validation_loss"], measured["validation_wer"]),
        )

    @torch.no_grad()
    def _validate(self, stage: str) -> Totals:
        self.task.network.eval()
        self.team.agree_on_buffers(self.task.network)
        own = self.team.part(self._batches(self.validation, seed=0))
        parts: list[Totals] = []
        for examples, batch in zip(own, self.reader.read(own), strict=True):
            self._seed("validation", examples[0].id)
            with self._autocast():
                parts.append(loss_totals(self.task.losses(batch, stage), len(examples)))
                parts.append(error_totals(batch.texts, self.task.transcribe(batch.clips, stage)))
        return added(self.team.gathered(added(parts)))

    def _save(self) -> None:
        if self.team.rank == 0:
            state = {
                "fingerprint": self.fingerprint,
                "network": self.task.network.state_dict(),
                "optimizer": self.optimizer.state_dict(),
                "step": self.step,
                "curve": self.curve,
                "epoch_totals": self._epoch_totals,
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
        self.step, self.curve, self._epoch_totals = state["step"], state["curve"], state["epoch_totals"]
        log.info("Resuming after step %d", self.step)
