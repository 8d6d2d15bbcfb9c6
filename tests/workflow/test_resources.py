"""What jobs ask for, and how a machine's GPUs are shared out. The GPUs are only names."""

import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from avsrbench.config import load_config, parse_config
from avsrbench.config.files import PROJECT
from avsrbench.workflow import resources
from avsrbench.workflow.claims import claim_gpus, visible_gpus
from avsrbench.workflow.plan import Plan
from tests.support.projects import CODES, GUESSER, guesser, snakemake, write_grid

# Holds its GPU as a folder, which a second job could not make, and stays until both GPUs have been in use.
HOLD_GPU = """
mkdir "held-$CUDA_VISIBLE_DEVICES" || exit 1
echo "$CUDA_VISIBLE_DEVICES" >> used.txt
for _ in $(seq 600); do [ "$(sort -u used.txt | wc -l)" = 2 ] && break; sleep 0.1; done
sleep 0.5
rmdir "held-$CUDA_VISIBLE_DEVICES"
exec "$@"
"""


def test_each_gpu_runs_one_job_at_a_time(tmp_path):
    write_grid(tmp_path / "grid", codes=CODES[:1])
    model = guesser()
    model["command"] = ["sh", "-c", HOLD_GPU, str(GUESSER), *model["command"]]
    config = {"results": "results", "shards": 1, "corpora": {"grid": {"root": "grid"}}, "models": {"guesser": model}}
    targets = [f"results/hypotheses/grid/guesser/{modality}.clean/001-of-001.jsonl" for modality in ("vo", "ao", "av")]
    # With no threads, the two cores hold no job back.
    arguments = (*targets, "--set-threads", "decode=0")
    done = snakemake(tmp_path, config, *arguments, env=os.environ | {"CUDA_VISIBLE_DEVICES": "3,5"})
    assert done.returncode == 0, done.stdout
    assert sorted((tmp_path / "used.txt").read_text().split()) in (["3", "3", "5"], ["3", "5", "5"])


@pytest.mark.parametrize(
    ("listed", "gpus"), [("", []), ("-1", []), ("0,2,-1,1", ["0", "2"]), (None, ["GPU-a", "GPU-b"])]
)
def test_gpus_are_those_that_cuda_would_see(monkeypatch, tmp_path, listed, gpus):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a\necho GPU-b\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed or "")
    if listed is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert visible_gpus() == gpus


def test_a_training_on_several_gpus_takes_those_that_are_free(monkeypatch, tmp_path):
    seen = []
    with ExitStack() as jobs:
        for count in (1, 2, 0):
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
            jobs.enter_context(claim_gpus(tmp_path, count))
            seen.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert seen == ["4", "5,6", "4,5,6"]


def test_a_cluster_is_asked_for_the_gpus_of_a_training(tmp_path):
    write_grid(tmp_path / "grid", codes=CODES[:1])
    training = {"data": {"corpus": "grid"}, "preset": "tiny", "gpus": 3}
    model = {"family": "auto_avsr", "modalities": ["ao"], "corpora": [], "train": training}
    config = {"results": "results", "shards": 1, "corpora": {"grid": {"root": "grid"}}, "models": {"m": model}}
    arguments = ("results/training/m/ao.safetensors", "--dry-run", "--profile", PROJECT / "slurm")
    planned = snakemake(tmp_path, config, *arguments).stdout.partition("rule train:")[2]
    assert re.search(r"resources: .*gpu=3, nodes=1", planned), planned


@pytest.mark.parametrize(
    ("config", "model", "threads"),
    [("lipsflow_talker", "lipsflow_small", [2, 8]), ("config", "lipsflow_tiny", [1, 4]), ("config", "ce_only", [1, 1])],
)
def test_without_a_gpu_the_trainings_of_a_config_share_the_cores(config, model, threads):
    plan = Plan(load_config(PROJECT / "config" / f"{config}.yaml"))
    assert [resources.training_threads(plan, model, cores) for cores in (2, 16)] == threads


def test_a_lone_training_gets_both_cores(tmp_path):
    write_grid(tmp_path / "grid", codes=CODES[:1])
    model = {"family": "auto_avsr", "modalities": ["ao"], "corpora": [], "train": {"data": {"corpus": "grid"}}}
    config = {"results": "results", "shards": 1, "corpora": {"grid": {"root": "grid"}}, "models": {"m": model}}
    arguments = ("results/training/m/ao.safetensors", "--dry-run")
    planned = snakemake(tmp_path, config, *arguments, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).stdout
    assert "threads: 2" in planned.partition("rule train:")[2], planned


def test_the_paper_takes_a_few_hundred_cluster_jobs():
    plan = Plan(load_config(PROJECT / "config" / "paper.yaml"))
    corpora = [*plan.config.corpora, *(run.corpus for run in plan.catalog.scores)]  # once to crop, and for each decode
    assert 100 < sum(len(plan.shard_names(corpus)) for corpus in corpora) < 500


def test_decoding_asks_by_the_model_and_the_shard(tmp_path):
    plan = Plan(parse_config({**load_config(PROJECT / "config" / "paper.yaml").given, "results": str(tmp_path)}))
    for shard, size in (("small", 10**8), ("large", 10**9)):
        path = plan.paths.shard("grid", shard)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.truncate(size)
    small, large = (resources.decode(plan, "grid", "auto_avsr", shard) for shard in ("small", "large"))
    llama = resources.decode(plan, "grid", "llama_avsr", "large")
    assert small.runtime(1) < large.runtime(1) < llama.runtime(1) < llama.runtime(2)
    assert large.mem_mb(1) < llama.mem_mb(1) < llama.mem_mb(2)


def test_cropping_asks_by_the_number_of_clips(tmp_path):
    for talker in range(1, 21):
        Path(tmp_path, f"s{talker}").mkdir()
        for code in CODES:
            Path(tmp_path, f"s{talker}", f"{code}.mpg").touch()
    corpora = {"grid": {"root": str(tmp_path)}, "few": {"format": "grid", "root": str(tmp_path), "sample": 5}}
    plan = Plan(parse_config({"results": "results", "shards": 1, "corpora": corpora}))
    assert resources.crop(plan, "few", "001-of-001").runtime(1) < resources.crop(plan, "grid", "001-of-001").runtime(1)
