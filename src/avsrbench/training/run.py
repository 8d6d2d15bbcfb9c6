"""One training, from examples to its files."""

import logging
import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from avsrbench.networks.trained import as_metadata
from avsrbench.provenance import digest
from avsrbench.recognizers.devices import choose_device
from avsrbench.records import Modality, stable_hash
from avsrbench.training import TRAINING_VERSION, Example
from avsrbench.training.curve import write_curve
from avsrbench.training.examples import loaded_once, split
from avsrbench.training.task import Task
from avsrbench.training.trainer import Trainer

log = logging.getLogger(__name__)


def run_training(
    family: str,
    task_class: str,
    modality: Modality,
    examples: Sequence[Example],
    settings: Mapping[str, Any],
    checkpoint: Path,
    curve_csv: Path,
    curve_png: Path,
    state: Path,
    device: str | None,
) -> dict[str, Any]:
    device = choose_device(device)
    training, validation = split(loaded_once(examples), settings["validation_share"], settings["seed"])
    torch.manual_seed(stable_hash(settings["seed"], "start"))
    task: Task = pkgutil.resolve_name(task_class)(
        modality=modality, texts=[example.text for example in training], preset=settings["preset"], device=device
    )
    parameters = sum(parameter.numel() for parameter in task.network.parameters())
    title = f"{family} ({settings['preset']}, {modality})"
    log.info(
        "Training %s, %.2f M parameters, on %s: %d clips, and %d for validation",
        *(title, parameters / 1e6, device, len(training), len(validation)),
    )

    description = {"family": family, "modality": modality, **task.description(), "training": settings}
    contents = [(example.id, example.text, example.frames, example.keys) for example in (*training, *validation)]
    trainer = Trainer(task, training, validation, settings, state, digest(TRAINING_VERSION, description, contents))
    resumed_after = trainer.step
    trainer.run()

    description["trained_on"] = sorted({key for example in examples for key in example.keys})
    weights = {name: value.cpu().contiguous() for name, value in task.network.state_dict().items()}
    checkpoint.write_bytes(save(weights, as_metadata(description)))  # `save_file` would hide it from the user's group
    write_curve(trainer.curve, title, curve_csv, curve_png)
    return {
        "device": device,
        "threads": torch.get_num_threads(),
        "parameters": parameters,
        "training_clips": len(training),
        "validation_clips": len(validation),
        "steps": trainer.step,
        "resumed_after_step": resumed_after,
        "validation_loss": trainer.curve[-1]["validation_loss"],
        "validation_wer": trainer.curve[-1]["validation_wer"],
    }
