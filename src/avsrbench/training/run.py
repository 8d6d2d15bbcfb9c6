"""One training, from examples to its files."""

import logging
import pkgutil
from typing import Any

import torch
from safetensors.torch import save
from torch import nn

from avsrbench.errors import UserError
from avsrbench.networks.trained import as_metadata
from avsrbench.provenance import digest, sha256
from avsrbench.recognizers.resources import device_name, is_out_of_memory
from avsrbench.records import stable_hash
from avsrbench.training import Job, deciding_settings, trained_on
from avsrbench.training.curve import write_curve
from avsrbench.training.examples import split
from avsrbench.training.task import Task
from avsrbench.training.team import Team
from avsrbench.training.trainer import Trainer

log = logging.getLogger(__name__)


def run_training(job: Job, team: Team) -> dict[str, Any]:
    """Facts about the run; none from a process other than the team's first."""
    try:
        return _run(job, team)
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            f"The training does not fit the memory of {device_name(job.device)}. "
            "Lower `batch_frames` or `batch_clips`, or share each batch among more `gpus`."
        ) from None


def _run(job: Job, team: Team) -> dict[str, Any]:
    settings = deciding_settings(job.settings)
    training, validation = split(job.examples, settings["validation_share"], settings["seed"])
    if not any(example.text.strip() for example in training):
        raise UserError("The clips to train on have no transcripts.")
    task = _task(job, [example.text for example in training], team)
    parameters = sum(parameter.numel() for parameter in task.network.parameters())
    title = f"{job.family} ({settings['preset']}, {job.modality})"
    place = job.device if team.size == 1 else f"{torch.device(job.device).type} in {team.size} processes"
    log.info(
        "Training %s, %.2f M parameters, on %s: %d clips, and %d for validation",
        *(title, parameters / 1e6, place, len(training), len(validation)),
    )

    description = {"family": job.family, "modality": job.modality, **task.description(), "training": settings}
    files = {name: sha256(path) for name, path in job.files.items()}  # by content, since a project may be moved
    contents = [(item.id, item.text, item.frames, item.keys, item.speaker) for item in (*training, *validation)]
    fingerprint = digest(job.version, description | {"training": settings | files}, contents)
    trainer = Trainer(task, training, validation, settings, job.state, fingerprint, team)
    resumed_after = trainer.step
    trainer.run()
    if team.rank:
        return {}

    description |= trainer.calibrate()
    inherited = map(trained_on, job.files.values())  # weights taken from another checkpoint have seen its clips
    description["trained_on"] = sorted({key for example in job.examples for key in example.keys}.union(*inherited))
    # Copies, because safetensors refuses weights that share their memory.
    weights = {name: value.cpu().contiguous().clone() for name, value in task.network.state_dict().items()}
    job.checkpoint.write_bytes(save(weights, as_metadata(description)))  # `save_file` hides it from the user's group
    write_curve(trainer.curve, title, job.curve_csv, job.curve_png)
    return {
        "device": job.device,
        "processes": team.size,
        "threads": torch.get_num_threads(),
        "parameters": parameters,
        "training_clips": len(training),
        "validation_clips": len(validation),
        "steps": trainer.step,
        "resumed_after_step": resumed_after,
        "validation_loss": trainer.curve[-1]["validation_loss"],
        "validation_wer": trainer.curve[-1]["validation_wer"],
    }


def _task(job: Job, texts: list[str], team: Team) -> Task:
    torch.manual_seed(stable_hash(job.settings["seed"], "start"))
    task: Task = pkgutil.resolve_name(job.task)(
        modality=job.modality, texts=texts, settings=job.settings, files=job.files, device=job.device
    )
    if job.device.startswith("cuda"):
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True
        if team.size > 1:
            nn.SyncBatchNorm.convert_sync_batchnorm(task.network)  # in place, and with the same names of weights
    return task
