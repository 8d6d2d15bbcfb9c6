"""What a config says of trainings: which are shared, what they start from, and what they may be scored on."""

import re
import shutil
import zipfile
from pathlib import Path

import h5py
import pytest
from safetensors.numpy import save_file

from avsrbench import training
from avsrbench.config import parse_config
from avsrbench.errors import UserError
from avsrbench.events.files import read_events
from avsrbench.evidence.bundle import pack
from avsrbench.evidence.results import Results
from avsrbench.networks.trained import as_metadata
from avsrbench.provenance import read_record, sha256
from avsrbench.records import Utterance
from avsrbench.reporting.catalog import Run
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS, files
from tests.support.dvs_lip import write_dvs_lip
from tests.support.lips import text_model
from tests.support.projects import CODES, make, snakemake, write_clip, write_grid

ONLY = "001-of-001"
TRAIN = {"data": {"corpus": "grid", "except_speakers": ["s3"]}, "preset": "tiny", "epochs": 1, "sentence_weight": 0}
AUDIO = {"family": "auto_avsr", "modalities": ["ao"], "train": {"data": TRAIN["data"], "preset": "tiny", "epochs": 1}}


def lipsflow(**changes):
    return {"family": "lipsflow", "train": TRAIN | {"embeddings": "./bert"} | changes}


def plan_of(models, **sections):
    corpora = {"grid": {"root": "grid", "speakers": ["s3"]}, "dvs_lip": {"root": "dvs"}}
    return Plan(parse_config({"results": "results", "shards": 1, "corpora": corpora, "models": models, **sections}))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    write_grid(folder / "grid", 3, CODES[:2])
    write_dvs_lip(folder / "dvs")
    text_model(folder / "bert")
    return folder


@pytest.fixture(autouse=True)
def project(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "project"))


def test_trainings_that_come_to_the_same_thing_run_once():
    plan = plan_of(
        {
            "more_steps": {"trained_as": "base", "steps": 4},
            "base": lipsflow(),
            "spelt_out": lipsflow(decoder="flow", gpus=2, data={**TRAIN["data"], "seed": 0}),
            "other": lipsflow(decoder="direct"),
        }
    )
    owners = {name: plan.checkpoint(name, "vo").parent.name for name in plan.config.models}
    assert list(owners.items()) == [("more_steps", "base"), ("base", "base"), ("spelt_out", "base"), ("other", "other")]
    assert len(plan.config.training_corpora) == 1
    assert plan.catalog.models["more_steps"]["traits"].items() >= {"steps": 4, "decoder": "flow"}.items()


def test_a_model_by_name_is_in_no_table_that_is_built_unasked():
    table = {"rows": [{"each": "model"}], "columns": [{"corpus": "grid"}]}
    costly = lipsflow(decoder="direct") | {"by_name": True, "tables": ["mine"]}
    plan = plan_of({"base": lipsflow(), "costly": costly}, tables={"mine": table})
    assert "mine" not in plan.fillable("table") and "costly" in str(plan.layout("table", "mine")["cells"])
    assert not any("costly" in str(plan.layout("table", name)["cells"]) for name in plan.fillable("table"))


def test_a_variant_that_needs_frames_is_not_run_on_a_sensors_corpus():
    catalog = plan_of({"events": lipsflow(), "both": lipsflow(input="concat")}).catalog
    assert Run("dvs_lip", "events", "vo") in catalog.scores
    assert "needs frames" in catalog.unavailable[Run("dvs_lip", "both", "vo")]
    assert catalog.scores[Run("grid", "both", "vo")]["input"] == "frames and simulated events"


@pytest.mark.parametrize(
    ("models", "sections", "message"),
    [
        ({"m": {"trained_as": "bsae"}}, {}, "Did you mean 'base'?"),
        ({"m": {"trained_as": "base", "checkpoint": "x.pt"}}, {}, "takes the place of"),
        ({"m": {"trained_as": "base", "family": "mstp"}}, {}, "base is of the family lipsflow"),
        ({"a": AUDIO, "m": {"trained_as": "a", "modalities": ["av"]}}, {}, "a is not trained in the modality 'av'"),
        ({"m": lipsflow(input="rgb", data={"corpus": "dvs_lip", "split": "train"})}, {}, "hold a sensor's events"),
        ({"m": lipsflow(input="rgb")}, {"events": {"model": "m"}}, "unknown model with learned thresholds 'm'"),
        ({}, {"events": {"model": "base", "threshold": 0.1}}, "brings its own"),
        ({}, {"events": {"treshold": 0.1}}, "Did you mean 'threshold'?"),
        ({}, {"conditions": {"c": {"ids": "c.txt"}}}, "name the one corpus"),
        ({}, {"conditions": {"c": {"ids": "c.txt", "video": "frozen"}}}, "goes with no `noise` or `video`"),
    ],
)
def test_mistakes_are_named(models, sections, message):
    with pytest.raises(UserError, match=re.escape(message)):
        plan_of({"base": lipsflow(), **models}, **sections)


def test_a_training_from_its_files_to_learned_events(monkeypatch):
    given, train = [], training.train
    monkeypatch.setattr(
        training, "train", lambda *arguments, **keywords: given.append(arguments) or train(*arguments, **keywords)
    )
    shutil.copytree("grid/s1", "copies/s9")
    corpora = {"grid": {"root": "grid", "speakers": ["s3"]}, "copies": {"format": "grid", "root": "copies"}}
    plan = plan_of(
        {"base": lipsflow(), "four": {"trained_as": "base", "steps": 4}},
        corpora=corpora,
        conditions={"dark": {"video": "low_light"}},
        events={"model": "four"},
    )
    make(plan, *(plan.paths.scores("grid", model, "vo", "clean") for model in ("base", "four")))
    [(_, _, examples, _)] = given
    assert {example.speaker for example in examples} == {"s1", "s2"}
    listing = plan.paths.training_files("base", "vo")
    assert plan.paths.name(listing) in read_record(plan.checkpoint("four", "vo"))["inputs"]
    assert read_record(listing)["sources"]["bert"] == sha256(Path("bert"))

    make(plan, plan.paths.event_preview("grid"))
    assert read_record(plan.paths.events("grid", ONLY))["settings"]["threshold"] == "learned"
    with h5py.File(plan.paths.events("grid", ONLY)) as file:
        assert all(len(read_events(clip).t) for clip in file.values())

    with pytest.raises(UserError, match="four is trained on 2 of the clips of copies"):
        make(plan, plan.paths.scores("copies", "four", "vo", "dark"))


def test_a_bundle_names_no_folder_of_a_training_or_a_clip_list():
    here = Path.cwd()
    Path("some.txt").write_text("s3/bbaf2n\n")
    plan = plan_of(
        {"m": lipsflow(embeddings=str(here / "bert"))},
        results=str(here / "results"),
        timing_clips=1,
        corpora={"grid": {"root": str(here / "grid"), "speakers": ["s3"]}},
        conditions={"dark": {"video": "low_light"}, "some": {"ids": str(here / "some.txt")}},
    )
    make(plan, *(tables := [plan.paths.table(name)[0] for name in ("events_benchmark", "robustness")]))
    pack(Results(plan.paths.results), list(map(plan.paths.name, tables)), here / "bundle.zip")
    with zipfile.ZipFile("bundle.zip") as bundle:
        assert "downloads/training/m/vo.provenance.json" in bundle.namelist()
        assert not [name for name in bundle.namelist() if here.parent.name in bundle.read(name).decode()]


def test_a_training_under_a_new_name_takes_over_the_finished_work():
    write_clip(Path("grid/s1/lgbs3p.mp4"), sound=False)

    def trained(models):
        plan = plan_of(models)
        make(plan, checkpoint := plan.checkpoint("base", "ao"))
        return checkpoint.parent.name, sha256(checkpoint), read_record(checkpoint)["facts"]

    (name, weights, facts), (new_name, new_weights, new_facts) = map(
        trained, ({"base": AUDIO}, {"earlier": AUDIO, "base": AUDIO})
    )
    assert (name, new_name, new_weights) == ("base", "earlier", weights)
    assert (facts["resumed_after_step"], new_facts["resumed_after_step"]) == (0, facts["steps"])
    assert facts["left_out"] == {"it has no sound": 1}


def test_other_weights_are_noticed_in_results_that_snakemake_has_no_notes_of():
    models = {"one": AUDIO, "two": AUDIO | {"train": AUDIO["train"] | {"seed": 1}}, "m": {"trained_as": "one"}}
    plan = plan_of(models)
    run_job(plan, "face_models")
    make(plan, plan.checkpoint("two", "ao"), listing := plan.paths.model_files("m", "ao"))
    changed = plan_of(models | {"m": {"trained_as": "two"}}).config.given
    planned = snakemake(Path.cwd(), changed, listing, "--dry-run").stdout
    assert re.findall(r"rule (\w+):", planned) == ["model_files"], planned


def test_another_view_of_the_training_clips_is_refused_for_a_model_that_hears_them(monkeypatch):
    def views(plan, corpus):
        return [Utterance(f"{corpus}/1", "s1", "bin", Path(f"{corpus}.mp4"), audio=Path("both.wav"))]

    monkeypatch.setattr(Plan, "utterances", views)
    plan = plan_of({"m": AUDIO | {"modalities": ["vo", "av"], "corpora": ["grid"]}})
    assert STEPS["train"](plan, "m", "vo").recipe()
    with pytest.raises(UserError, match="m is trained on 1 of the clips of grid"):
        STEPS["train"](plan, "m", "av").recipe()


def test_a_remote_checkpoint_that_reads_frames_is_not_shown_as_one_of_events(monkeypatch):
    monkeypatch.setattr(files, "obtain_files", lambda *_: {"checkpoint": Path("fetched.safetensors")})
    plan = plan_of({"m": {"family": "lipsflow", "checkpoint": "someone/lipsflow"}})
    save_file({}, "fetched.safetensors", as_metadata({"input": "events"}))
    run_job(plan, "model_files", model="m", modality="vo")
    save_file({}, "fetched.safetensors", as_metadata({"input": "rgb"}))
    with pytest.raises(UserError, match=r"reads frames, .* by its path: fetched\.safetensors"):
        run_job(plan, "model_files", model="m", modality="vo")
    save_file({}, "fetched.safetensors", as_metadata({"input": "events", "decoder": "diffusion"}))
    with pytest.raises(UserError, match="has the diffusion decoder"):
        run_job(plan, "model_files", model="m", modality="vo")


def test_a_missing_training_file_is_named_before_any_job():
    with pytest.raises(UserError, match=r"models\.m\.train: the front_end lost\.pt does not exist"):
        STEPS["training_files"](plan_of({"m": lipsflow(front_end="lost.pt")}), "m", "vo").recipe()


def test_a_model_that_shares_a_training_is_not_scored_on_its_clips():
    corpora = {"grid": {"root": "grid", "speakers": ["s3"]}, "seen": {"format": "grid", "root": "grid"}}
    plan = plan_of({"base": lipsflow() | {"corpora": ["grid"]}, "four": {"trained_as": "base"}}, corpora=corpora)
    with pytest.raises(UserError, match="four is trained on 4 of the clips of seen"):
        STEPS["train"](plan, "base", "vo").recipe()
