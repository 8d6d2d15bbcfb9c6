"""A small project that runs the whole workflow in seconds: drawn talkers in GRID's layout, and a program as model."""

import csv
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from avsrbench.config import parse_config
from avsrbench.config.files import PROJECT
from avsrbench.demo.faces import draw_face
from avsrbench.media.write import write_video, write_wav
from avsrbench.records import stable_hash
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS, wildcards_of

CODES = ("bbaf2n", "lgbs3p", "prit7a", "swwz9s", "bgah1p", "lrij5n")
GUESSER = Path(__file__).with_name("guesser.py")


def write_clip(path, frames=8, sound=True, **face):
    """A drawn talker over noise, both different for each name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(stable_hash(path.parent.name, path.stem))
    wav = path.with_name(f".{path.stem}.wav")
    write_wav(wav, [random.integers(-3000, 3000, 640 * frames)])
    pictures = (draw_face(opening=random.uniform(), talker=path.parent.name, **face)[0] for _ in range(frames))
    write_video(path, pictures, wav if sound else None)
    wav.unlink()
    return path


def write_grid(root, talkers=1, codes=CODES):
    for talker in range(1, talkers + 1):
        for code in codes:
            write_clip(root / f"s{talker}" / f"{code}.mp4")
    return root


def cells(plan, table):
    with plan.paths.table(table)[0].open(encoding="utf-8") as file:
        return {(cell["row"], cell["column"]): cell for cell in csv.DictReader(file)}


def guesser(*arguments, **settings):
    """A model for a config. See guesser.py for its arguments."""
    command = [sys.executable, "-S", "{program}", "{manifest}", "{hypotheses}", *map(str, arguments)]
    return {"family": "command", "program": str(GUESSER), "command": command, **settings}


def build(config, tables=None, figures=()):
    """Run every job of a config in this process, without Snakemake. By default it makes all tables it can fill."""
    plan = Plan(parse_config(config))
    make(plan, *map(plan.paths.manifest, (*plan.transcribed(), *plan.config.training_corpora)))
    for name, model in plan.config.models.items():
        make(plan, *(plan.paths.model_files(name, modality) for modality in model.variants))
    make(plan, *(plan.paths.results / source["file"] for source in plan.catalog.scores.values()))
    make(plan, *(plan.paths.table(name)[0] for name in (plan.fillable("table") if tables is None else tables)))
    make(plan, *(plan.paths.figure(name)[0] for name in figures))
    return plan


def make(plan, *outputs):
    """Run the jobs behind these files, each once for a plan. What a rule generates or downloads must be there."""
    for output in outputs:
        for step in STEPS.keys() - {"speech", "generate", "download_corpus", "face_models"}:
            if (wildcards := wildcards_of(step, plan.paths.name(output))) is not None:
                plan.once(("made", str(output)), partial(_run_after_inputs, plan, step, wildcards))


def _run_after_inputs(plan, step, wildcards):
    recipe = STEPS[step](plan, **wildcards).recipe()
    make(plan, *recipe.inputs, *recipe.after)
    run_job(plan, step, **wildcards)


def snakemake(folder, config, *arguments, **options):
    """Run the real workflow with `folder` as its working directory. Standard error is merged into `stdout`."""
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", PROJECT / "Snakefile", "--cores", "2"]
    return subprocess.run(
        [*command, "--configfile", "config.yaml"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        **options,
    )
