"""Whole runs, from raw files to tables."""

import csv
import json
import shutil

import pytest

from avsrbench.cli import main
from avsrbench.decoding.hypotheses import read_hypotheses
from avsrbench.errors import UserError
from avsrbench.manifests import read_manifest
from avsrbench.provenance import read_record
from avsrbench.workflow.__main__ import run_job
from tests.support.projects import CODES, build, guesser, snakemake, write_clip, write_grid
from tests.support.videos import ffmpeg


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_grid(tmp_path_factory.mktemp("original"))


@pytest.fixture
def config(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(original, tmp_path / "my grid #1")
    return {
        "results": "my results",
        "shards": 2,
        "corpora": {"grid": {"root": "my grid #1"}},
        "models": {"m": guesser()},
    }


def cells(name, results="my results"):
    with open(f"{results}/tables/{name}.csv", encoding="utf-8") as file:  # noqa: PTH123
        return {(cell["row"], cell["column"]): cell for cell in csv.DictReader(file)}


def test_one_command_builds_everything_and_a_second_does_nothing(config, tmp_path):
    config["models"]["m"]["modalities"] = ["vo"]
    done = snakemake(tmp_path, config, "all_tables")
    assert done.returncode == 0, done.stdout
    assert (cells("grid")["m", "VO"]["words"], cells("grid")["m", "AO"]["value"]) == ("36", "")
    results = tmp_path / "my results"
    assert (results / "contact_sheets/grid.png").exists() and (results / "figures/samples.pdf").exists()
    assert not (results / "tables/lrs.csv").exists()
    made = [
        path
        for kind in ("crops", "manifests", "hypotheses", "tables", "figures")
        for path in (results / kind).rglob("[!.]*.*")
        if path.is_file() and "provenance" not in path.name
    ]
    assert all(path.relative_to(results).as_posix() in read_record(path)["outputs"] for path in made)
    assert "Nothing to be done" in snakemake(tmp_path, config, "all_tables").stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpra": {}}, "Did you mean 'corpora'"),
        (
            {
                "corpora": {"grid": {"root": "."}},
                "results": "x",
                "models": {"m": {"family": "whisper", "checkpoint": "w"}},
            },
            "w does not exist",
        ),
        ({"corpora": {"lrs2": {"root": "my grid #1"}}}, "Expected "),
    ],
)
def test_a_bad_config_gets_one_message_before_any_job(config, tmp_path, change, message):
    done = snakemake(tmp_path, config | change, "all_tables")
    assert done.returncode == 1 and done.stdout.count(message) == 1 and "Traceback" not in done.stdout, done.stdout
    assert not list(tmp_path.glob("*/logs"))


def test_bad_clips_are_counted_and_cost_no_other_its_result(config, tmp_path):
    def said():
        return {
            row["id"]: row.get("text")
            for path in plan.paths.results.glob("hypotheses/*/m/vo.clean/*.jsonl")
            for row in read_hypotheses(path)[1]
        }

    plan = build(config, ["grid"])
    before, talker = said(), tmp_path / "my grid #1/s2"
    write_clip(talker / "bbaf2n.mp4", sound=False)
    (talker / "bbaf3n.mp4").touch()
    ffmpeg("-f", "lavfi", "-i", "color=gray:160x120:d=0.3", "-f", "lavfi", "-i", "sine=d=0.3", talker / "bbaf4n.mp4")
    with pytest.raises(UserError, match=r"1 of the 9 clips of grid cannot be read: s2/bbaf3n .*`max_unreadable`"):
        build(config)
    with pytest.raises(UserError, match=r"show no face: s2/bbaf4n\..*`cropped: true`.*`max_faceless`"):
        build(config | {"max_unreadable": 0.2})
    build(config | {"max_unreadable": 0.2, "max_faceless": 0.2})
    assert before.items() < said().items()
    found = {m: [cells("grid")["m", m][key] for key in ("words", "excluded", "faceless")] for m in ("VO", "AO", "AV")}
    assert found == {"VO": ["48", "1", "1"], "AO": ["42", "2", "1"], "AV": ["42", "2", "1"]}
    assert cells("exclusions")["GRID / s2/bbaf3n", "Reason"]["value"] == "s2/bbaf3n.mp4 cannot be read: it is empty."


def test_results_do_not_depend_on_shards_or_batches(config):
    conditions = {"babble": {"noise": "babble", "snr": 0}, "swapped": {"video": "swapped"}}
    table = {"rows": [{"each": "condition"}], "columns": [{"each": "modality"}]}
    config |= {"conditions": conditions, "tables": {"own": table}}
    build(config, ["grid", "own"])
    build(config | {"results": "other", "shards": 7, "models": {"m": guesser(batch_frames=1)}}, ["grid", "own"])
    assert [cells(name) for name in ("grid", "own")] == [cells(name, "other") for name in ("grid", "own")]


def test_two_views_of_one_sound_share_an_audio_only_decode(config, tmp_path):
    for view, yaw in (("front", 0), ("side", 30)):
        for code in CODES[:2]:
            write_clip(tmp_path / "lombard" / view / f"s2_l_{code}.mov", sound=False, yaw=yaw)
    (tmp_path / "lombard/audio").mkdir()
    for pitch, code in enumerate(CODES[:2], 2):
        ffmpeg("-f", "lavfi", "-i", f"sine={pitch}00:d=0.3", tmp_path / f"lombard/audio/s2_l_{code}.wav")
    config |= {"corpora": {"lombard_grid": {"root": "lombard"}}, "shards": 3}
    build(config | {"models": {"m": guesser(0, tmp_path / "calls", modalities=["ao"])}}, ["lombard"])
    assert (cells("lombard")["m", "AO"]["utterances"], len((tmp_path / "calls").read_text().split())) == ("4", 2)


def test_a_list_or_a_sample_limits_the_corpus(config, tmp_path):
    (tmp_path / "my grid #1/test.txt").write_text("s1/prit7a\ns1/bbaf2n\n")
    root = {"root": "my grid #1", "format": "grid"}
    corpora = {"listed": root | {"ids": "{root}/test.txt"}, "trial": root | {"sample": 3, "seed": 1}}
    plan = build(config | {"corpora": corpora, "models": {}})
    assert [row["id"] for row in read_manifest(plan.paths.manifest("listed"))] == ["s1/bbaf2n", "s1/prit7a"]
    assert cells("datasets")["trial", "Utterances"]["value"] == "3"


def test_a_trained_model_is_scored_only_on_other_clips(config, tmp_path):
    ids = [f"s1/{code}" for code in CODES]
    train = {"data": {"corpus": "grid", "ids": ids[:4]}, "preset": "tiny", "epochs": 1}
    config["models"] = {"m": {"family": "auto_avsr", "modalities": ["vo"], "train": train}}
    assert "m is trained on 4 of the clips of grid" in snakemake(tmp_path, config, "table_grid").stdout
    config["corpora"]["grid"]["ids"] = ids[4:]
    checkpoint = build(config, ["grid"]).paths.trained("m", "vo")[0]
    assert cells("grid")["m", "VO"]["words"] == "12"

    (tmp_path / "own").mkdir()
    shutil.copy(tmp_path / f"my grid #1/{ids[0]}.mp4", tmp_path / "own/renamed.mp4")
    (tmp_path / "own/renamed.txt").write_text("hello")
    config["corpora"] = {"own": {"format": "folder", "root": "own"}}
    with pytest.raises(UserError, match=r"trained on 1 of the clips of own \(renamed\)"):
        build(config | {"models": {"copy": {"family": "auto_avsr", "checkpoint": {"vo": str(checkpoint)}}}})


def test_imports_alone_fill_the_lrs_table(shared, tmp_path):
    decodes = shared / "data/decodes"
    imports = [
        {
            "model": "av_hubert",
            "modality": modality,
            "corpus": corpus,
            "hypotheses": str(decodes / f"av_hubert_{corpus}_{modality}/hypo-244018.json"),
        }
        for corpus, modality in (("lrs2", "vo"), ("lrs3", "vo"), ("lrs3", "av"))
    ]
    files = {
        "hypotheses": str(decodes / "auto_avsr_lrs2_vo/vsr.txt"),
        "references": str(decodes / "auto_avsr_lrs2_vo/ref.txt"),
    }
    imports.append({"model": "auto_avsr", "modality": "vo", "corpus": "lrs2", **files})
    done = snakemake(tmp_path, {"results": "out", "imports": imports}, "table_lrs")
    assert done.returncode == 0, done.stdout
    table = cells("lrs", tmp_path / "out")
    assert {
        place: f"{float(cell['value']):.2f} {cell['origin']}" for place, cell in table.items() if cell["value"]
    } == {
        ("av_hubert", "LRS2 / VO"): "38.00 imported",
        ("av_hubert", "LRS3 / VO"): "28.67 imported",
        ("av_hubert", "LRS3 / AV"): "1.48 imported",
        ("auto_avsr", "LRS2 / VO"): "15.56 imported",
    }
    assert (tmp_path / "out/tables/lrs.md").read_text().count("| \N{EN DASH} ") == 8
    assert not (tmp_path / "out/tables/overview.csv").exists()


def test_an_import_is_scored_against_the_corpus_and_never_on_a_subset(config, tmp_path):
    ids = [f"s1/{code}" for code in CODES]
    config["corpora"]["grid"]["ids"] = ids[:2]
    config |= {"models": {}, "imports": [{"model": "m", "modality": "vo", "corpus": "grid", "hypotheses": "said.json"}]}
    said = {"utt_id": ids[:3], "hypo": ["Bin blue at F2 now.", "lay green", "not in the list"]}
    (tmp_path / "said.json").write_text(json.dumps(said))
    plan = build(config, ["grid"])
    assert [cells("grid")["m", "VO"][key] for key in ("errors", "words", "origin")] == ["4", "12", "imported"]
    (tmp_path / "said.json").write_text(json.dumps({key: values[1:] for key, values in said.items()}))
    with pytest.raises(UserError, match=r"1 missing \(s1/bbaf2n\)"):
        run_job(plan, "score", corpus="grid", model="m", modality="vo", condition="clean")


def test_own_videos_of_any_length_and_name_reach_a_table_and_their_faults_are_counted(config, tmp_path):
    lengths = {"-é #1 [a]": 1, "five": 5, "eleven": 11}
    for name, frames in lengths.items():
        write_clip(tmp_path / f"own/{name}.mp4", frames)
    ffmpeg("-stream_loop", 70, "-i", tmp_path / "own/eleven.mp4", "-c", "copy", tmp_path / "own/long.mp4")
    rows = [*(f"{name},{name},,,hmm" for name in (*lengths, "long")), "late,eleven,0.2,9,hmm"]
    (tmp_path / "own/transcripts.csv").write_text("\n".join(["id,video,start,end,text", *rows]), encoding="utf-8")
    config["corpora"] = {"own": {"format": "folder", "root": "own"}}
    frames = {row["id"]: row["frames"] for row in read_manifest(build(config, ["coverage"]).paths.manifest("own"))}
    assert lengths.items() <= frames.items() and frames["long"] > 30 * 25
    assert [cells("coverage")["own / m / AV", column]["value"] for column in ("Scored", "Damaged")] == ["5", "1"]
    (tmp_path / "own/five.mp4").unlink()
    with pytest.raises(UserError, match="1 of the 5 clips of own cannot be read: five"):
        build(config)


def test_original_grid_clips_reach_the_table(config, shared):
    plan = build(config | {"corpora": {"grid": {"root": str(shared / "data/grid")}}}, ["grid"])
    assert [cells("grid")["m", "AV"][key] for key in ("utterances", "words", "excluded")] == ["24", "144", "0"]
    assert len({row["speaker"] for row in read_manifest(plan.paths.manifest("grid"))}) == 7


def test_samples_show_nobody_without_consent(config, tmp_path):
    for name in ("ann", "bob"):
        write_clip(tmp_path / f"own/{name}.mp4")
    (tmp_path / "own/transcripts.csv").write_text("id,text,consent,who\nann,hi,false,a\nbob,hi,true,b\n")
    rows = [{"label": who, "corpus": "own", "where": {"who": who}} for who in "ab"]
    figure = {"plot": {"kind": "samples"}, "rows": rows, "columns": [{"measure": "utterances"}]}
    config |= {"corpora": {"own": {"format": "folder", "root": "own"}}, "models": {}, "figures": {"faces": figure}}
    assert read_record(build(config, [], ["faces"]).paths.figure("faces")[0])["facts"]["shown"] == {"b": "bob"}


def test_a_misspelled_target_is_named(config, tmp_path):
    done = snakemake(tmp_path, config, "table_overveiw", "--dry-run")
    assert done.returncode != 0
    assert "unknown target 'table_overveiw'. Did you mean 'table_overview'?" in done.stdout


def test_a_target_after_the_config_is_explained(tmp_path):
    (tmp_path / "my.yaml").write_text("results: mine")
    with pytest.raises(SystemExit, match="Name targets before --configfile"):
        main(["run", "--configfile", str(tmp_path / "my.yaml"), "table_overview"])
