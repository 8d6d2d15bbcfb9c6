"""Exactly what changed reruns. One project is built; each test changes a copy, and asks Snakemake what it would do."""

import os
import re
import shutil
from pathlib import Path

import pytest

from avsrbench.config.files import PROJECT
from avsrbench.provenance import PACKAGE, read_record
from avsrbench.records import stable_hash
from tests.support.projects import CODES, guesser, snakemake, write_clip, write_grid

SHARDS = ("001-of-002", "002-of-002")
MODELS = ("guesser", "tiny")
TABLE = {"table overview", "table_overview"}


class Project:
    def __init__(self, folder):
        self.folder = folder
        training = {"data": {"format": "grid", "root": "training", "shards": 1}, "preset": "tiny", "epochs": 1}
        self.config = {
            "results": "results",
            "shards": 2,
            "corpora": {"grid": {"root": "grid"}},
            "models": {
                "guesser": guesser(modalities=["vo"], checkpoint="weights.pt"),
                "tiny": {"family": "auto_avsr", "modalities": ["vo"], "beam": 2, "train": training},
            },
        }

    def run(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(self.folder / "code" / "src")}
        done = snakemake(self.folder, self.config, "table_overview", *arguments, env=environment)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def waiting(self, *arguments):
        """Each job as its rule and wildcards. The training corpus is called `training`."""
        jobs = set()
        for rule, body in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", self.run("-n", *arguments), re.M):
            wildcards = re.findall(r"=([^,]+)", "".join(re.findall(r"wildcards: (.*)", body)))
            jobs.add(re.sub(r"grid-train-\w+", "training", " ".join([rule, *wildcards])))
        return jobs

    def facts(self, pattern):
        return [read_record(path)["facts"] for path in sorted(self.folder.glob(pattern))]


def decoding(models, shards=SHARDS, corpus="grid"):
    decodes = {f"decode {corpus} {model} vo clean {shard}" for model in models for shard in shards}
    return decodes | {f"score {corpus} {model} vo clean" for model in models} | TABLE


def cropping(shards=SHARDS, corpus="grid"):
    return {f"crop {corpus} {shard}" for shard in shards} | {f"manifest {corpus}"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """With a copy of the package, whose source a test may edit."""
    folder = tmp_path_factory.mktemp("built")
    shutil.copytree(PACKAGE, folder / "code" / "src" / "avsrbench")
    shutil.copytree(PROJECT / "config", folder / "code" / "config")
    write_grid(folder / "grid")
    for code in CODES:
        write_clip(folder / "training" / "s2" / f"{code}.mp4", frames=20)
    (folder / "weights.pt").write_text("first")
    Project(folder).run()
    return folder


@pytest.fixture
def project(built, tmp_path):
    """Moved, in that its files keep their times."""
    return Project(Path(shutil.copytree(built, tmp_path / "project")))


def append_comment(project, module):
    with (project.folder / "code" / "src" / "avsrbench" / module).open("a") as file:
        file.write("# edited\n")


def test_moving_the_project_and_a_corpus_and_editing_costly_stages_reruns_nothing(project):
    project.config["corpora"]["grid"]["root"] = str((project.folder / "grid").rename(project.folder.parent / "away"))
    for module in ("crops/cropper.py", "training/trainer.py", "recognizers/auto_avsr/search.py"):
        append_comment(project, module)
    assert project.waiting() == set()


@pytest.mark.parametrize("module", ["scoring/text.py", "scoring/counts.py"], ids=["normaliser", "scorer"])
def test_new_scoring_code_reruns_scoring(project, module):
    append_comment(project, module)
    assert project.waiting() == decoding(MODELS, shards=())


def test_a_new_beam_reruns_that_model(project):
    project.config["models"]["tiny"]["beam"] = 3
    assert project.waiting() == decoding(["tiny"])


def test_a_change_is_noticed_in_results_that_were_moved_away_from_snakemakes_notes(project):
    project.config["results"] = str((project.folder / "results").rename(project.folder.parent / "away"))
    project.config["models"]["tiny"]["beam"] = 3
    assert project.waiting() == decoding(["tiny"])


def test_a_new_checkpoint_file_reruns_that_model(project):
    (project.folder / "weights.pt").write_text("other")
    assert project.waiting() == {"model_files guesser vo"} | decoding(["guesser"])


def test_a_new_crop_setting_reruns_all_that_is_made_from_crops(project):
    project.config["landmark_stride"] = 1
    training = cropping(["001-of-001"], "training") | {"train tiny vo", "model_files tiny vo"}
    assert project.waiting() == cropping() | training | decoding(MODELS)


def test_a_new_model_reruns_no_other(project):
    project.config["models"]["new"] = guesser(modalities=["vo"])
    assert project.waiting() == {"model_files new vo"} | decoding(["new"])


def test_a_new_corpus_reruns_no_other(project):
    write_clip(project.folder / "more" / "s3" / "bbaf2n.mp4")
    project.config["corpora"]["more"] = {"format": "grid", "root": "more"}
    assert project.waiting() == cropping(corpus="more") | decoding(MODELS, corpus="more")


@pytest.mark.parametrize(
    ("name", "change"),
    [("bbaf2n", lambda path: write_clip(path, frames=9)), ("sgwa4s", write_clip), ("prit7a", Path.unlink)],
    ids=["changed", "added", "removed"],
)
def test_one_raw_file_reruns_its_shard(project, name, change):
    change(project.folder / "grid" / "s1" / f"{name}.mp4")
    shard = [SHARDS[stable_hash(f"s1/{name}.mp4") % 2]]
    assert project.waiting() == cropping(shard) | decoding(MODELS, shard)


def test_an_emptied_cache_is_filled_again_and_nothing_else_reruns(project, monkeypatch, tmp_path):
    monkeypatch.setenv("AVSRBENCH_CACHE", str(tmp_path / "empty"))
    assert project.waiting() == {"face_models"}


def test_a_copy_with_new_times_crops_again_but_trains_and_decodes_nothing(built, tmp_path):
    copy = Project(shutil.copytree(built, tmp_path / "copy", copy_function=shutil.copyfile))
    assert all(facts["decoded"] for facts in copy.facts("results/hypotheses/*/*/*/0*.jsonl"))
    copy.run()
    assert [facts["decoded"] for facts in copy.facts("results/hypotheses/*/*/*/0*.jsonl")] == [0] * 4
    [training] = copy.facts("results/training/tiny/vo.safetensors")
    assert training["resumed_after_step"] == training["steps"] > 0
    table = Path("results", "tables", "overview.csv")
    assert (copy.folder / table).read_text() == (built / table).read_text()
