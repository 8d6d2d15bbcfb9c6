"""A small project goes through `--profile slurm` and everything goes wrong. The tests then look at what happened."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from avsrbench.cli import main
from avsrbench.config.files import PROJECT
from avsrbench.provenance import read_record
from tests.support.interruptions import await_saved_crops, job_under, lines_in, wait_for
from tests.support.projects import CODES, guesser, snakemake, write_clip

pytestmark = pytest.mark.slurm

FRAMES = 25
CLIPS, TRAINING_CLIPS, CLIPS_IN_A_BATCH = 12, 24, 2
ONE_THREAD = "--set-threads=train=1"  # the number of threads changes the last bits of a training
TABLES = ("overview", "grid", "grid_errors", "coverage")


def write_project(folder):
    """As docs/cluster.md says: `init`, then name the partitions and the GPU in the profile."""
    main(["init", str(folder)])
    profile = folder / "slurm" / "config.yaml"
    profile.write_text(re.sub("# (slurm_partition|gpu_model)", r"\1", profile.read_text()))
    for number in range(CLIPS + TRAINING_CLIPS):
        talker, code = divmod(number, len(CODES))
        write_clip(folder / ("grid" if number < CLIPS else "training") / f"s{talker + 1}/{CODES[code]}.mp4", FRAMES)
    training = {"data": {"format": "grid", "root": "training"}, "preset": "tiny", "epochs": 8}
    config = {
        "results": "results",
        "shards": 1,
        "corpora": {"grid": {"root": "grid"}},
        "models": {
            "guesser": guesser(1, "calls.txt", modalities=["av"], batch_frames=CLIPS_IN_A_BATCH * FRAMES),
            "tiny": {"family": "auto_avsr", "modalities": ["vo"], "train": training},
        },
    }
    (folder / "config" / "paper.yaml").write_text(yaml.safe_dump(config))
    return config


def submit(cluster, folder, log, *arguments):
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--profile",
        "slurm",
        *arguments,
        "--snakefile",
        PROJECT / "Snakefile",
    ]
    options = [ONE_THREAD, "--slurm-init-seconds-before-status-checks=1"]
    with log.open("w") as file:
        return cluster.start(*command, *options, "--seconds-between-status-checks=1", folder=folder, stdout=file)


@pytest.fixture(scope="module")
def story(cluster, tmp_path_factory):
    base = tmp_path_factory.mktemp("story")
    folder, local, log = base / "cluster", base / "local", base / "snakemake.log"
    config = write_project(folder)
    shutil.copytree(folder, local)
    done = snakemake(local, config, *(f"table_{name}" for name in TABLES), ONE_THREAD)  # it also fills the cache
    assert done.returncode == 0, done.stdout

    # Room for the crops, but not for the shard that they are packed into.
    (folder / "results").mkdir()
    cluster.run("mount", "-t", "tmpfs", "-o", f"size={CLIPS * FRAMES * 16_000}", "tmpfs", folder / "results")
    results = cluster.seen_from_outside(folder / "results")
    status = submit(cluster, folder, log, "results/manifests/grid.jsonl", "--retries=0").wait()
    full_disk = SimpleNamespace(
        status=status,
        log=(results / "logs/crop/grid/001-of-001.log").read_text(),
        shards=[*results.rglob("*.h5")],
    )
    cluster.run("mount", "-o", "remount,size=200m", folder / "results")

    run = submit(cluster, folder, log, "all_tables")

    def job(*words):
        return wait_for(lambda: job_under(cluster.pid, *words), lambda: run.poll() is None)

    try:
        cropping = job("crop", "corpus=grid-train")
        progress = wait_for(lambda: next(results.glob("crops/grid-train-*/.*.progress"), None), cropping.is_running)
        await_saved_crops(cropping, progress)
        cropping.kill()

        (folder / "config" / "paper.yaml").write_text("results: [half of an edit")
        write_clip(folder / "grid" / "s1" / "sgwa4s.mp4")

        decoding = job("decode", "model=guesser")
        gpus = decoding.environ()["CUDA_VISIBLE_DEVICES"]
        wait_for(lambda: lines_in(folder / "calls.txt") >= 2 * CLIPS_IN_A_BATCH, decoding.is_running)
        cluster.run("scancel", decoding.environ()["SLURM_JOB_ID"])

        training = job("train")
        wait_for(lambda: any(results.glob("training/tiny/.vo.progress/*/state.pt")), training.is_running)
        training.kill()
        assert run.wait(600) == 0
    except (AssertionError, subprocess.TimeoutExpired) as error:
        pytest.fail(f"{error}\n{log.read_text()}")
    return SimpleNamespace(folder=folder, results=results, local=local / "results", full_disk=full_disk, gpus=gpus)


def facts(story, pattern):
    [output] = story.results.glob(pattern)
    return read_record(output)["facts"]


@pytest.mark.parametrize("table", TABLES)
def test_the_tables_are_those_of_an_undisturbed_local_run(story, table):
    path = Path("tables", f"{table}.csv")
    assert lines_in(story.local / path) > 1
    assert (story.results / path).read_text() == (story.local / path).read_text()


def test_a_full_disk_gives_one_message_and_loses_no_crop(story):
    assert story.full_disk.status == 1
    assert story.full_disk.shards == []
    assert story.full_disk.log.startswith("avsrbench: The disk or quota is full.")
    assert story.full_disk.log.count("\n") == 1
    assert facts(story, "crops/grid/*.h5")["resumed"] == CLIPS


def test_killed_cropping_resumes(story):
    assert 0 < facts(story, "crops/grid-train-*/*.h5")["resumed"] < TRAINING_CLIPS


def test_killed_training_resumes_to_the_same_weights(story):
    path = "training/tiny/vo.safetensors"
    assert 0 < facts(story, path)["resumed_after_step"] < facts(story, path)["steps"]
    assert (story.results / path).read_bytes() == (story.local / path).read_bytes()


def test_cancelled_decoding_loses_at_most_one_batch(story, cluster):
    assert [job["JobState"] for job in cluster.jobs("decode")][:2] == ["CANCELLED", "COMPLETED"]
    assert 0 < facts(story, "hypotheses/grid/guesser/*/0*.jsonl")["decoded"] < CLIPS
    assert CLIPS <= lines_in(story.folder / "calls.txt") <= CLIPS + CLIPS_IN_A_BATCH


def test_nothing_unfinished_is_left(story):
    assert [*story.results.rglob(".unfinished-*"), *story.results.rglob("*.lock")] == []


def test_jobs_ask_for_what_they_need_and_for_more_on_a_retry(story, cluster):
    def asked(job):
        return job["Partition"], job.get("TresPerJob"), job["NumCPUs"], job["MinMemoryNode"], job["TimeLimit"]

    first, retry, _ = cluster.jobs("decode")
    assert asked(first) == ("gpu", "gres:gpu:a100:1", "4", "16000M", "00:16:00")
    assert asked(retry) == ("gpu", "gres:gpu:a100:1", "4", "32000M", "00:32:00")
    assert story.gpus in ("0", "1")
    assert {asked(job)[:2] for job in cluster.jobs("train")} == {("gpu", "gres:gpu:a100:1")}
    assert {asked(job)[:3] for job in cluster.jobs("crop")} == {("cpu", None, "1")}
    assert [job for step in ("manifest", "model_files", "score", "table") for job in cluster.jobs(step)] == []
