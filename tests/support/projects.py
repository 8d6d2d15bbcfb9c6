"""A small project that runs the whole workflow in seconds: drawn talkers in GRID's layout, and a program as model."""

import subprocess
import sys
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


def guesser(*arguments, **settings):
    """A model for a config. See guesser.py for its arguments."""
    command = [sys.executable, "-S", "{program}", "{manifest}", "{hypotheses}", *map(str, arguments)]
    return {"family": "command", "program": str(GUESSER), "command": command, **settings}


def build(config, tables=None, figures=()):
    """Run every job of a config in this process, without Snakemake. By default it makes all tables it can fill."""
    plan = Plan(parse_config(config))
    for corpus in (*plan.config.corpora, *plan.config.training_corpora):
        for shard in plan.shard_names(corpus):
            run_job(plan, "crop", corpus=corpus, shard=shard)
        run_job(plan, "manifest", corpus=corpus)
    for name, model in plan.config.models.items():
        for modality in model.variants:
            for step in ("train", "model_files") if model.training else ("model_files",):
                run_job(plan, step, model=name, modality=modality)
    for run, source in plan.catalog.scores.items():
        if source["file"] == plan.paths.name(plan.paths.scores(*run)):
            for shard in () if run in plan.config.imports else plan.shard_names(run.corpus):
                run_job(plan, "decode", **run._asdict(), shard=shard)
            run_job(plan, "score", **run._asdict())
    for name in plan.fillable("table") if tables is None else tables:
        run_job(plan, "table", name=name)
    for name in figures:
        run_job(plan, "figure", name=name)
    return plan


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
