"""Models of events in the workflow: lips, a sensor's corpus, conditions, timing and event files."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from avsrbench.audit import today
from avsrbench.audit.verification import Verification
from avsrbench.cli import main
from avsrbench.config import parse_config
from avsrbench.crops.shards import Shards
from avsrbench.decoding.conditions import Disturbance
from avsrbench.decoding.hypotheses import read_hypotheses
from avsrbench.errors import UserError
from avsrbench.events import Settings
from avsrbench.events import shards as event_shards
from avsrbench.events.files import read_event_file, read_events, write_sensor_file
from avsrbench.events.simulation import simulate
from avsrbench.evidence.results import Results
from avsrbench.manifests import read_manifest
from avsrbench.preflight import findings
from avsrbench.provenance import read_record
from avsrbench.reporting.catalog import Run
from avsrbench.scoring.sheets import Sheet
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps.exports import export_targets
from tests.support import event_guesser
from tests.support.dvs_lip import bar_events, write_dvs_lip
from tests.support.projects import CODES, build, cells, guesser, make, write_clip, write_grid

ONLY = "001-of-001"
CLIP, WORD = "s1/bbaf2n", "test/bin/0"
LATENCY = {"rows": [{"model": "events"}], "columns": [{"corpus": "grid", "measure": "full_latency"}]}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    write_grid(folder / "grid", codes=CODES[:3])
    write_dvs_lip(folder / "dvs", ("bin", "lay", "set"), {"train": 1, "test": 2})
    write_sensor_file(folder / "dvs" / f"{WORD}.npy", bar_events(0, microseconds=900_000))  # longer than the others
    (folder / "dvs/test/set/1.npy").write_text("broken")
    (folder / "some.txt").write_bytes(f"\ufeff{CLIP}\r\ns1/prit7a\r\n".encode())
    config = {
        "results": str(folder / "results"),
        "shards": 1,
        "max_unreadable": 0.2,
        "timing_clips": 2,
        "events": {"rule": "sensor", "threshold": 0.3},
        "corpora": {"grid": {"root": str(folder / "grid")}, "dvs_lip": {"root": str(folder / "dvs")}},
        "models": {"events": {"family": "event_guesser"}, "frames": guesser(modalities=["vo", "ao"])},
        "conditions": {
            "covered": {"video": "occlusion"},
            "swapped": {"video": "swapped", "models": ["events"]},
            "some": {"ids": str(folder / "some.txt"), "corpora": ["grid"]},
        },
        "tables": {"latency": LATENCY},
    }
    with pytest.MonkeyPatch.context() as monkeypatch:
        event_guesser.install(folder / "plugin", monkeypatch)
        yield build(config, ["overview", "robustness", "latency"])


def hypotheses(plan, corpus="grid", model="events", condition="clean"):
    return {row["id"]: row for row in read_hypotheses(plan.paths.hypotheses(corpus, model, "vo", condition, ONLY))[1]}


def elsewhere(plan, folder, **changes):
    return Plan(parse_config({**plan.config.given, "results": str(folder), **changes}))


def test_a_model_of_events_reads_lips_and_others_read_crops(project):
    def read_by(model):
        return set(read_record(project.paths.hypotheses("grid", model, "vo", "clean", ONLY))["inputs"])

    assert f"lips/grid/{ONLY}.h5" in read_by("events") and f"crops/grid/{ONLY}.h5" in read_by("frames")
    with Shards([project.paths.lips("grid", ONLY)]) as lips:
        clip = lips.clip(CLIP, "vo")
    assert clip.lips.shape == (8, 64, 128) and clip.lips.std() > 5 and clip.flow.any()
    assert hypotheses(project)[CLIP]["text"] == event_guesser.guess(clip).text
    assert hypotheses(project)[CLIP]["speaker"].tolist() == event_guesser.guess(clip).speaker
    assert "speaker" not in hypotheses(project, model="frames")[CLIP]
    assert Sheet.read(project.paths.scores("grid", "events", "vo", "clean")).runs[0]["speaker_threshold"] == 0.5


def test_only_models_of_events_run_on_a_sensors_corpus(project):
    overview, catalog = cells(project, "overview"), project.catalog
    scored = overview["events / VO", "DVS-Lip"]
    assert (scored["utterances"], scored["excluded"], overview["frames / VO", "DVS-Lip"]["value"]) == ("5", "1", "")
    assert "the model needs frames" in project.paths.table("overview")[1].read_text()
    assert "no video to degrade" in catalog.unavailable[Run("dvs_lip", "events", "vo", "covered")]
    runs = ("dvs_lip", "events", "vo"), ("grid", "events", "vo"), ("grid", "frames", "vo"), ("grid", "frames", "ao")
    inputs = [catalog.scores[Run(*run)].get("input") for run in runs]
    assert inputs == ["sensor events", "simulated events", "frames", None]
    assert not any("dvs_lip" in name for name in export_targets(project))
    assert not [finding for _, finding in findings(project) if finding.status == "FAULT"]


def test_a_sensors_events_are_stored_unchanged(project):
    raw = read_event_file(project.config.corpus("dvs_lip").corpus.root / f"{WORD}.npy")
    with Shards(project.shard_files("dvs_lip")) as shards:
        np.testing.assert_equal(vars(shards.clip(WORD, "vo").events), vars(raw))
    [row] = [row for row in read_manifest(project.paths.manifest("dvs_lip")) if row["id"] == WORD]
    assert row["seconds"] == raw.microseconds / 1e6
    run_job(project, "contact_sheet", corpus="dvs_lip")
    assert project.paths.contact_sheet("dvs_lip").stat().st_size > 2000


def test_disturbed_lips_and_events(project):
    def under(corpus, id, **condition):
        texts = {item.id: item.text for item in project.utterances(corpus)}
        with Shards(project.shards_for("events", corpus)) as shards:
            return Disturbance(condition, shards, texts).clip(id, "vo")

    late = under("grid", CLIP, video="delayed", seconds=0.08)
    assert np.array_equal(late.lips, under("grid", CLIP).lips[[0, 0, 0, 1, 2, 3, 4, 5]]) and late.flow is None
    clean = under("dvs_lip", WORD).events
    assert len(under("dvs_lip", WORD, video="frozen").events.t) == 0
    early = under("dvs_lip", WORD, video="delayed", seconds=-0.1).events
    assert np.array_equal(early.t, clean.t[clean.t >= 100_000] - 100_000)
    assert np.array_equal(early.x, clean.x[clean.t >= 100_000])
    slow = under("dvs_lip", WORD, video="stretched", factor=2).events
    assert np.array_equal(slow.t, 2 * clean.t[2 * clean.t < clean.microseconds])
    swapped = under("dvs_lip", WORD, video="swapped").events
    others = [under("dvs_lip", id).events for id in ("test/lay/0", "test/lay/1", "test/set/0")]
    assert sum(np.array_equal(swapped.x[:100], other.x[:100]) for other in others) == 1
    assert swapped.microseconds == clean.microseconds > swapped.t[-1] > 0.95 * clean.microseconds


def test_degraded_video_is_cropped_anew_for_every_model_that_sees(project):
    for model in ("events", "frames"):
        clean, covered = (hypotheses(project, model=model, condition=name) for name in ("clean", "covered"))
        assert clean.keys() == covered.keys()
        assert all(clean[id]["text"] != covered[id]["text"] for id in clean)
    assert project.catalog.scores[Run("grid", "frames", "ao", "covered")]["file"].endswith("ao.clean.json")
    assert len({item.degradation.seed for item in project.utterances("grid+occlusion-0")}) == 3
    assert read_record(project.paths.shard("grid+occlusion-0", ONLY))["settings"]["degradation"]["kind"] == "occlusion"


def test_a_face_that_is_lost_in_degraded_video_is_counted(project, tmp_path, monkeypatch):
    plan = elsewhere(project, tmp_path)
    monkeypatch.setattr("avsrbench.faces.mediapipe.Detector.__call__", lambda *_: [])
    make(plan, scores := plan.paths.scores("grid", "events", "vo", "covered"))
    sheet = Sheet.read(scores)
    assert sheet.columns["method"] == ["no face"] * 3 and sheet.is_scored.all()


def test_a_clip_list_scores_the_clean_hypotheses_of_its_clips(project, tmp_path):
    some, clean = (Sheet.read(project.paths.scores("grid", "frames", "ao", name)) for name in ("some", "clean"))
    assert some.columns["id"] == [CLIP, "s1/prit7a"]
    assert some.columns["hypothesis"] == clean.columns["hypothesis"][::2]
    assert not list(project.paths.results.glob("hypotheses/*/*/*.some"))
    plan = elsewhere(project, tmp_path, conditions={"some": {"ids": ["s1/bbaf2x"], "corpora": ["grid"]}})
    [fault] = [finding for _, finding in findings(plan) if finding.status == "FAULT"]
    assert "s1/bbaf2x" in fault.text


def test_latency_is_timed_on_a_sample(project):
    sheet = Sheet.read(project.paths.timing("grid", "events", "vo"))
    assert len(sheet) == 2 and min(sheet.columns["preprocessing_seconds"] + sheet.columns["model_seconds"]) > 0
    assert sheet.runs[0]["device"] in project.paths.table("latency")[1].read_text()
    assert not project.paths.timing("dvs_lip", "events", "vo").exists()


def test_every_number_is_traced_through_the_lips(project, monkeypatch):
    assert not Verification(Results(project.paths.results, project.config)).faults
    monkeypatch.setitem(today._VERSIONS, "lips", 0)
    [(finding, addresses)] = Verification(Results(project.paths.results, project.config)).faults.items()
    assert "the lips step had version" in finding.reason
    assert all("events" in address.row for address in addresses)


def test_event_files_hold_each_clip_in_dsecs_layout(project):
    make(project, *map(project.paths.event_preview, ("grid", "dvs_lip")))
    with Shards([project.paths.lips("grid", ONLY)]) as lips, h5py.File(project.paths.events("grid", ONLY)) as file:
        expected = simulate(lips.clip(CLIP, "vo").lips, Settings("sensor", 0.3))
        assert len(file) == 3 and len(expected.t) > 100 and "ms_to_idx" in file["s1%2Fbbaf2n"]
        np.testing.assert_equal(vars(read_events(file["s1%2Fbbaf2n"])), vars(expected))
    settings = read_record(project.paths.events("grid", ONLY))["settings"]
    assert settings == {"origin": "simulated", "rule": "sensor", "threshold": 0.3, "interpolation": "dis"}
    with h5py.File(project.paths.events("dvs_lip", ONLY)) as file:
        assert len(file) == 5 and json.loads(file.attrs["settings"]) == {"origin": "sensor"}


def test_killed_lips_go_on_to_the_same_bytes(project, tmp_path, monkeypatch):
    plan, calls = elsewhere(project, tmp_path), []
    shutil.copytree(project.paths.results / "crops", tmp_path / "crops")
    flow = event_shards.optical_flow

    def dying(lips):
        calls.append(lips)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return flow(lips)

    monkeypatch.setattr("avsrbench.crops.writer._SECONDS_BETWEEN_SAVES", -1)
    monkeypatch.setattr(event_shards, "optical_flow", dying)
    with pytest.raises(KeyboardInterrupt):
        run_job(plan, "lips", corpus="grid", shard=ONLY)
    run_job(plan, "lips", corpus="grid", shard=ONLY)
    assert read_record(plan.paths.lips("grid", ONLY))["facts"]["resumed"] == 2
    assert plan.paths.lips("grid", ONLY).read_bytes() == project.paths.lips("grid", ONLY).read_bytes()


def test_lips_are_not_cut_from_another_video_than_was_tracked(tmp_path):
    video = write_clip(tmp_path / "grid" / f"{CLIP}.mp4")
    plan = build(
        {"results": str(tmp_path / "out"), "shards": 1, "corpora": {"grid": {"root": str(video.parents[1])}}}, []
    )
    write_clip(video, frames=9)
    with pytest.raises(UserError, match="has changed since its face was tracked"):
        run_job(plan, "lips", corpus="grid", shard=ONLY)


def test_transcribe_reads_video_and_events_as_the_workflow_does(project, tmp_path, capsys):
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump(project.config.given))
    video, word = Path(project.config.corpus("grid").corpus.root, f"{CLIP}.mp4"), project.utterances("dvs_lip")[0].video
    main(["events", str(video), "--out", str(own := tmp_path / "own.h5")])
    capsys.readouterr()
    main(["transcribe", str(video), str(word), str(own), "--model", "events", "--configfile", str(config)])
    *lines, last = capsys.readouterr().out.splitlines()
    assert lines == [hypotheses(project)[CLIP]["text"], hypotheses(project, "dvs_lip")[WORD]["text"]]
    assert len(last.split()) == 6
    with pytest.raises(SystemExit):
        main(["transcribe", str(word), "--model", "frames", "--modality", "vo", "--configfile", str(config)])
    assert "holds events, which this model does not read" in capsys.readouterr().err
