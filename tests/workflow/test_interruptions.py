"""What can happen to a run while it is under way. tests/slurm has more of it, on a cluster."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from avsrbench.config import parse_config
from avsrbench.config.files import PROJECT
from avsrbench.crops.shards import Shards
from avsrbench.errors import UserError
from avsrbench.provenance import read_record
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.claims import claim_output
from avsrbench.workflow.plan import Plan
from tests.support.interruptions import lines_in, wait_for
from tests.support.projects import CODES, build, guesser, snakemake, write_clip, write_grid

SHARD = {"corpus": "grid", "shard": "001-of-001"}
DECODE = {"corpus": "grid", "model": "guesser", "modality": "vo", "condition": "clean", "shard": "001-of-001"}
CROPS = Path("results/crops/grid/001-of-001.h5")
HYPOTHESES = Path("results/hypotheses/grid/guesser/vo.clean/001-of-001.jsonl")


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return write_grid(tmp_path_factory.mktemp("grid"))


@pytest.fixture
def config(grid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("weights.pt").write_text("first")
    model = guesser(0.3, "calls.txt", modalities=["vo"], batch_frames=8, checkpoint="weights.pt")
    return {"results": "results", "shards": 1, "corpora": {"grid": {"root": str(grid)}}, "models": {"guesser": model}}


def start_job(config, step, wildcards, largest_file=resource.RLIM_INFINITY):
    Path("job.json").write_text(json.dumps(config))
    return subprocess.Popen(
        [sys.executable, "-m", "avsrbench.workflow", "job.json", step, *map("=".join, wildcards.items())],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file)),
    )


def assert_reports_a_full_disk(job):
    message = job.communicate()[1]
    assert job.returncode == 1
    assert message.splitlines()[-1].startswith("avsrbench: The disk or quota is full.")
    assert "Traceback" not in message


@pytest.mark.parametrize("frames", [20, 8 * len(CODES) + 1], ids=["while cropping", "while packing"])
def test_a_full_disk_marks_no_clip_unreadable(config, frames):
    plan = Plan(parse_config(config))
    run_job(plan, "face_models")
    assert_reports_a_full_disk(start_job(config, "crop", SHARD, largest_file=frames * 96 * 96))
    assert not CROPS.exists()
    run_job(plan, "crop", **SHARD)
    with Shards([CROPS]) as shard:
        assert [entry.frames for entry in shard.readable()] == [8] * len(CODES)


def test_a_full_disk_in_training_gives_the_same_message(config):
    training = {"data": {"corpus": "grid"}, "preset": "tiny", "epochs": 1}
    config["models"] = {"tiny": {"family": "auto_avsr", "modalities": ["ao"], "corpora": [], "train": training}}
    plan = Plan(parse_config(config))
    [corpus] = plan.config.training_corpora
    run_job(plan, "crop", **SHARD | {"corpus": corpus})
    assert_reports_a_full_disk(start_job(config, "train", {"model": "tiny", "modality": "ao"}, largest_file=200_000))
    assert [path for path in Path("results/training").rglob("*") if path.is_file()] == []


def test_a_killed_snakemake_needs_only_unlock(config, tmp_path):
    Path("config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", HYPOTHESES, "-s", PROJECT / "Snakefile", "-c1", "--configfile"]
    run = subprocess.Popen([*command, "config.yaml"], start_new_session=True)
    wait_for(lambda: lines_in(Path("calls.txt")) >= 2, lambda: run.poll() is None)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    assert not HYPOTHESES.exists()
    assert any(Path("results").rglob(".unfinished-*"))

    for arguments in (["--unlock"], []):
        done = snakemake(tmp_path, config, HYPOTHESES, *arguments)
        assert done.returncode == 0, done.stdout
    assert 0 < read_record(HYPOTHESES)["facts"]["decoded"] < len(CODES)
    assert lines_in(Path("calls.txt")) <= len(CODES) + 1
    assert [*Path("results").rglob(".unfinished-*"), *Path("results").rglob("*.lock")] == []


def test_a_job_waits_for_an_earlier_one_with_the_same_output(config):
    with claim_output(Plan(parse_config(config)).paths.lock(CROPS)):
        job = start_job(config, "crop", SHARD)
        assert "Waiting" in job.stderr.readline()
        assert [path.name for path in CROPS.parent.iterdir()] == [".001-of-001.h5.lock"]
    job.communicate()
    assert job.returncode == 0
    assert CROPS.exists()


def test_a_raw_file_that_comes_during_a_run_waits_for_the_next(config):
    config["corpora"]["grid"]["root"] = str(write_grid(Path("own"), codes=CODES[:2]))
    planned = Plan(parse_config(config))
    listed = planned.utterances("grid")
    planned.save_listings()
    write_clip(Path("own/s1/sgwa4s.mp4"))
    assert Plan(planned.config, under_way=True).utterances("grid") == listed
    assert len(Plan(planned.config).utterances("grid")) == len(listed) + 1


def test_a_checkpoint_that_is_replaced_during_a_run_is_not_taken_for_the_old_one(config):
    config["models"]["guesser"] = guesser(modalities=["vo"], checkpoint="weights.pt")
    plan = build(config, tables=[])
    Path("weights.pt").write_text("other")
    with pytest.raises(UserError, match=r"weights\.pt was replaced after this run began"):
        run_job(plan, "decode", **DECODE)
