"""Scenes with several faces in the workflow, and the choice of face pipeline."""

import re
from pathlib import Path

import numpy as np
import pytest

from avsrbench.audit.verification import Verification
from avsrbench.config import parse_config
from avsrbench.crops.shards import Shards
from avsrbench.demo.faces import draw_face
from avsrbench.errors import UserError
from avsrbench.evidence.results import Results
from avsrbench.manifests import read_manifest
from avsrbench.media.write import write_video, write_wav
from avsrbench.preflight import findings
from avsrbench.provenance import read_record, sha256
from avsrbench.scoring.detection import average_precision
from avsrbench.scoring.sheets import Sheet
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS
from tests.support.face_weights import write_fan, write_retinaface
from tests.support.lr_asd import write_random_weights
from tests.support.projects import build, cells, guesser, make, write_clip

ONLY, FRAMES, WIDTH = "001-of-001", 40, 360
MAP = {"rows": [{"corpus": "ava"}], "columns": [{"measure": "map", "label": "mAP"}]}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """The face on the right is the smaller one, and the only one whose lips move with the sound."""
    folder, random = tmp_path_factory.mktemp("scene"), np.random.default_rng(0)
    openings = random.uniform(0, 1, FRAMES // 2).repeat(2)
    write_wav(folder / "voice.wav", [8000 * openings.repeat(640) * random.uniform(-1, 1, 640 * FRAMES)])
    listener = draw_face(opening=0, talker="one", height=170)[0]
    frames = (np.hstack([listener, draw_face(opening=opening, talker="two", height=130)[0]]) for opening in openings)
    write_video(folder / "film.mp4", frames, folder / "voice.wav")
    return (folder / "film.mp4").read_bytes()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def config_of(corpora, **sections):
    return {"results": "results", "shards": 1, "corpora": corpora, **sections}


def write_ava(scene):
    Path("ava").mkdir()
    Path("ava/film.mp4").write_bytes(scene)
    faces = {1: ("0.16,0.25,0.34,0.75", "NOT_SPEAKING"), 2: ("0.68,0.3,0.82,0.7", "SPEAKING_AUDIBLE")}
    for film in ("film", "lost"):
        rows = (
            f"{film},{n / 25},{box},{label},{film}_0_60:{face}\n"
            for face, (box, label) in faces.items()
            for n in range(10)
        )
        Path(f"ava/{film}-activespeaker.csv").write_text("".join(rows))
    return {"root": "ava", "speaker_detection": {"weights": str(write_random_weights(Path("lr_asd.model")))}}


def test_the_crop_follows_the_active_speaker_and_so_do_the_lips(scene):
    Path("grid/s1").mkdir(parents=True)
    Path("grid/s1/bbaf2n.mp4").write_bytes(scene)
    weights = {"weights": str(write_random_weights(Path("lr_asd.model"), speaking=3))}
    corpora = {"grid": {"root": "grid", "active_speaker": weights}, "plain": {"format": "grid", "root": "grid"}}
    plan = Plan(parse_config(config_of(corpora)))
    place, motion = {}, {}
    for corpus in corpora:
        make(plan, plan.paths.lips(corpus, ONLY))
        with Shards(plan.shard_files(corpus)) as crops, Shards([plan.paths.lips(corpus, ONLY)]) as lips:
            place[corpus] = crops.frames("s1/bbaf2n", "landmarks")[..., 0].mean()
            motion[corpus] = lips.frames("s1/bbaf2n", "lips").std(axis=0).mean()
    assert place["plain"] < WIDTH < place["grid"] and motion["grid"] > 5 * motion["plain"]
    [row] = read_manifest(plan.paths.manifest("grid"))
    assert (row["quality"]["talker"], row["quality"]["faces"]) == ("active speaker", 2)
    [listing] = read_record(plan.paths.shard("grid", ONLY))["inputs"]
    assert read_record(plan.paths.results / listing)["sources"] == {"lr_asd.model": sha256(Path("lr_asd.model"))}


def test_ava_without_transcripts_gives_speaker_detection_and_no_word_error_rate(scene):
    config = config_of({"ava": write_ava(scene) | {"shards": 2}}, models={"m": guesser()}, tables={"map": MAP})
    with pytest.raises(UserError, match=r"2 of the 4 face tracks of ava cannot be read: lost \(its video is absent"):
        build(config, ["map"])
    plan = build(config | {"max_unreadable": 0.5}, ["map"])
    assert set(plan.catalog.unavailable.values()) == {"the corpus has no transcripts"} and not plan.catalog.scores
    sheet, [cell] = Sheet.read(plan.paths.detection("ava")), cells(plan, "map").values()
    scores, speaking = (np.concatenate(sheet.columns[name][:2]) for name in ("scores", "speaking"))
    assert speaking.tolist() == [0] * 10 + [1] * 10
    assert float(cell["value"]) == pytest.approx(100 * average_precision(scores, speaking.astype(bool)), abs=0.01)
    assert cell["excluded"] == "2"
    assert "4 labelled face tracks in 2 films" in str([*findings(plan)])
    assert not Verification(Results(plan.paths.results, plan.config)).faults
    Path("ava/lost.mp4").write_bytes(scene)
    assert "other label files or films" in str(Verification(Results(plan.paths.results, plan.config)).faults)


def test_ava_with_transcripts_is_scored_on_the_labelled_face(scene):
    write_ava(scene)
    Path("ava/transcripts.csv").write_text("entity_id,text\nfilm_0_60:2,bin blue\n")
    plan = build(config_of({"ava": {"root": "ava"}}, models={"m": guesser(modalities=["vo"])}), ["overview"])
    assert [cell["words"] for cell in cells(plan, "overview").values()] == ["2"]
    assert "detection" not in plan.catalog.corpora["ava"]
    with Shards(plan.shard_files("ava")) as shards:
        assert shards.frames(*shards.entries, "landmarks")[..., 0].mean() > WIDTH
    plan.save_listings()
    assert Plan(plan.config, under_way=True).utterances("ava") == plan.utterances("ava")


def test_another_face_pipeline_is_recorded_with_its_weights():
    write_clip(Path("grid/s1/bbaf2n.mp4"), frames=1)
    weights = {
        "detector_weights": write_retinaface(Path("detector.pth")),
        "landmark_weights": write_fan(Path("fan.pth")),
    }
    faces = {"pipeline": "retinaface_fan", **{name: str(path) for name, path in weights.items()}}
    plan = build(config_of({"grid": {"root": "grid", "faces": faces}}, max_faceless=1), [])
    record = read_record(plan.paths.shard("grid", ONLY))
    assert record["settings"]["method"] == "retinaface_fan" and "landmark_stride" not in record["settings"]
    [listing] = record["inputs"]
    assert read_record(plan.paths.results / listing)["sources"] == {
        str(path): sha256(path) for path in weights.values()
    }
    Path("fan.pth").unlink()
    with pytest.raises(UserError, match=r"corpora\.grid: the landmark_weights fan\.pth does not exist"):
        STEPS["weights"](plan, "grid", "faces").recipe()


@pytest.mark.parametrize(
    ("corpora", "message"),
    [
        ({"grid": {"faces": "retinaface_dlb"}}, "corpora.grid.faces: unknown face pipeline 'retinaface_dlb'. Did you"),
        ({"grid": {"faces": {"detector_weights": "x.pth"}}}, "MediaPipe takes no other weights"),
        ({"grid": {"active_speaker": {"wieghts": "x"}}}, "Did you mean 'weights'?"),
        ({"grid": {"active_speaker": True, "cropped": True}}, "has no face to find"),
        ({"grid": {"speaker_detection": True}}, "GRID has no labels"),
        ({"dvs_lip": {"faces": "mediapipe"}}, "takes no `faces`"),
    ],
)
def test_mistakes_are_named(corpora, message):
    with pytest.raises(UserError, match=re.escape(message)):
        parse_config(config_of({name: {"root": "here", **entry} for name, entry in corpora.items()}))
