import socket

import numpy as np
import pytest
import torch
import yaml

from avsrbench.cli import main
from avsrbench.config.files import PROJECT
from avsrbench.media.write import write_wav
from tests.recognizers.auto_avsr_standins import small_official_weights
from tests.support.projects import CODES, guesser

GRID = {"grid": {"root": "grid"}}


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Returns the exit status and the lines of the report. No check may use the network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AVSRBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("The check used the network."))
    files(tmp_path, *(f"grid/s{talker}/{code}.mpg" for talker in (1, 2) for code in CODES))

    def run(*arguments, **config):
        (tmp_path / "my.yaml").write_text(yaml.safe_dump({"results": "results", **config}, sort_keys=False))
        status = 0
        try:
            main(["check", "--configfile", "my.yaml", *arguments])
        except SystemExit as exit:
            status = exit.code
        return status, [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return run


def files(root, *names, text="x"):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def line(report, start):
    [found] = [one for one in report if one.startswith(start)]
    return found


def outlook(report, name):
    lines = (one.split(" ", 1)[-1].partition(": ") for one in report[report.index("Tables") :])
    [found] = [text for names, _, text in lines if name in names.split(", ")]
    return found


def test_a_sound_config_is_ready_and_nothing_is_written(check, tmp_path):
    files(tmp_path, "grid/s1/notes.mpg")
    status, report = check(corpora=GRID, models={"guess": guesser(modalities=["vo", "ao"])})
    assert (status, report[-1]) == (0, "Ready to run.")
    assert "note grid: 12 clips, 2 speakers; the paper has 32,895 clips" in report
    assert line(report, "note grid: 1 more excluded").endswith("(1)")
    assert "ok guess (vo, ao): its program is there (not run)" in report
    assert outlook(report, "overview") == "filled"
    assert outlook(report, "grid") == "2 of 4 cells: the model is not run in this modality"
    assert outlook(report, "angle").startswith("empty: ") and "tcd_timit" in outlook(report, "angle")
    assert {path.name for path in tmp_path.iterdir()} == {"grid", "my.yaml"}


def test_only_a_whole_test_set_is_compared_with_the_paper(check, tmp_path):
    files(
        tmp_path, *(f"lrs3/test/v{n % 3}/{n:05}.{end}" for n in range(1321) for end in ("mp4", "txt")), text="Text:  HI"
    )
    _, report = check(corpora={"lrs3": {"root": "lrs3"}, "grid": {"root": "grid", "ids": ["s1/bbaf2n"]}})
    assert {"ok lrs3: 1,321 clips, 3 speakers; as in the paper", "ok grid: 1 clip, 1 speaker"} <= set(report)


def test_lombard_references_and_a_missing_view(check, tmp_path):
    names = ["bbat9p", "bbat8p_WRONG_bbbn6s", "bbat7p_WRONG_#pgb(zee)3p", "bbat6p_WRONG_#sil"]
    files(tmp_path, *(f"lombard/front/s2_l_{name}.mov" for name in names))
    files(tmp_path, f"lombard/side/s2_l_{names[-1]}.mov")  # the only side view, and excluded
    _, report = check(corpora={"lombard_grid": {"root": "lombard"}}, models={"guess": guesser()})
    references = line(report, "ok lombard_grid: references: 1 from the code")
    assert references.endswith("1 of 2 notes resolved")
    assert outlook(report, "lombard") == "filled"
    assert outlook(report, "lombard_angle") == "3 of 6 cells: no utterance passes a cell's filters"


def test_every_fault_is_reported_at_once(check, tmp_path):
    files(tmp_path, "copied/s1/bbaf2n.mpg", text="")
    status, report = check(
        results="my.yaml/results",
        corpora=GRID | {"lrs2": {"root": "nowhere"}, "copied": {"format": "grid", "root": "copied"}},
        models={
            "guess": guesser(),
            "absent": {"family": "av_hubert", "checkpoint": "large.pt", "obtain": "Ask Ann.", "corpora": ["lrs2"]},
            "program": {"family": "command", "command": ["./run", "{manifest}", "{hypotheses}"], "corpora": []},
        },
        imports=[{"model": "old", "modality": "vo", "corpus": "lrs3", "hypotheses": "old.json"}],
        conditions={"cafe": {"noise": "cafe", "snr": [0, 5]}},
        tables={"mine": {"rows": [{"each": "model"}], "columns": [{"measure": "were"}]}},
        exports={"units": "units.txt"},
    )
    assert (status, report[-1]) == (1, "9 faults: a run would fail.")
    assert "is not a folder in which you may write" in line(report, "FAULT my.yaml/results")
    assert "Expected test.txt" in line(report, "FAULT lrs2")
    assert "empty or may not be read: s1/bbaf2n" in line(report, "FAULT copied")
    assert f"FAULT absent (vo, ao, av): missing; put the checkpoint at {tmp_path / 'large.pt'}" in report
    assert "note absent: Ask Ann." in report
    assert "./run" in line(report, "FAULT program")
    assert "old.json: No such file" in line(report, "FAULT old (vo) on lrs3")
    assert "the noise 'cafe' is not" in line(report, "FAULT cafe")
    assert "Did you mean 'wer'" in line(report, "FAULT mine")
    assert "exports.units" in line(report, "FAULT tokenizer")
    assert (outlook(report, "lrs"), outlook(report, "grid")) == ("held up by a fault above", "filled")


def test_what_a_rule_supplies_is_no_fault(check):
    status, report = check(
        corpora={"grid": {"root": "fetched", "download": True}, "lrs2": {"generate": {}}},
        models={
            "hub": {"family": "whisper", "checkpoint": "openai/whisper-tiny"},
            "web": {"family": "av_hubert", "checkpoint": "http://localhost/large.pt"},
            "tiny": {"family": "auto_avsr", "train": {"data": {"corpus": "lrs2", "split": "train"}}},
        },
    )
    assert status == 0
    assert "later grid: a rule downloads it in fetched" in report and "generates" in line(report, "later lrs2")
    assert "later hub (ao): a rule fetches the checkpoint from Hugging Face, openai/whisper-tiny" in report
    assert "later web (vo, ao, av): a rule fetches the checkpoint from http://localhost/large.pt" in report
    assert "later tiny (vo, ao, av): a rule trains it" in report


def test_checkpoints_are_loaded_in_each_modality(check, tmp_path):
    torch.save(small_official_weights("v1", "vo"), tmp_path / "video.pth")
    files(tmp_path, "page.pth", text="<html>Quota exceeded</html>")
    files(tmp_path, "units.txt", text="".join(f"piece{number} {number}\n" for number in range(1, 11)))
    checkpoints = {"vo": "video.pth", "ao": "video.pth", "av": "page.pth"}
    models = {
        "own": {"family": "auto_avsr", "checkpoint": checkpoints, "tokenizer": "units.txt"},
        "waits": {"family": "auto_avsr", "checkpoint": "video.pth", "modalities": ["vo", "ao"]},
    }
    status, report = check(models=models)
    assert status == 1 and "ok own (vo): loads" in report
    assert "page.pth" in line(report, "FAULT own (av)")
    assert "modality 'ao' was asked for" in line(report, "FAULT own (ao)")
    # Without its token list, the weights are still judged.
    assert "unigram5000_units.txt, and until then" in line(report, "later waits (vo)")
    assert "modality 'ao' was asked for" in line(report, "FAULT waits (ao)")

    status, report = check("--no-load", models=models)
    assert status == 0 and "ok own (vo, ao, av): its files are there (not loaded)" in report


def test_training_clips_must_not_be_scored(check):
    def config(*ids):
        train = {"data": {"corpus": "grid", "ids": list(ids)}}
        corpora = {"grid": {"root": "grid", "ids": ["s1/bbaf2n", "s1/lgbs3p"]}}
        return {"corpora": corpora, "models": {"tiny": {"family": "auto_avsr", "train": train}}}

    status, report = check(**config("s2/bbaf2n"))
    assert status == 0 and "ok tiny: trained on no clip of grid" in report
    status, report = check(**config("s2/bbaf2n", "s1/lgbs3p"))
    assert status == 1 and "trained on 1 of the clips of grid (s1/lgbs3p)" in line(report, "FAULT tiny")


def test_imports_are_matched_with_their_references_or_corpus(check, tmp_path):
    every = [f"s{talker}/{code} bin blue\n" for talker in (1, 2) for code in CODES]
    for name, rows in {"all.txt": every, "some.txt": every[1:], "one.txt": ["hi\n"], "two.txt": ["hi\n"] * 2}.items():
        files(tmp_path, name, text="".join(rows))
    sources = {
        "whole": {"hypotheses": "all.txt"},
        "part": {"hypotheses": "some.txt"},
        "paired": {"hypotheses": "two.txt", "references": "two.txt"},
        "short": {"hypotheses": "one.txt", "references": "two.txt"},
    }
    imports = [{"model": name, "modality": "vo", "corpus": "grid", **source} for name, source in sources.items()]
    status, report = check(corpora=GRID, imports=imports)
    assert status == 1
    assert "ok whole (vo) on grid: 12 hypotheses, which match the corpus" in report
    assert "ok paired (vo) on grid: 2 hypotheses, each with its reference" in report
    assert "1 missing (s1/bbaf2n)" in line(report, "FAULT part")
    assert "has 1 lines, but two.txt has 2" in line(report, "FAULT short")
    assert check(corpora={"grid": {"root": "grid", "sample": 3}}, imports=imports[:1])[0] == 0


def test_noise_must_have_sound_and_babble_other_words(check, tmp_path):
    write_wav(tmp_path / "hum.wav", [np.arange(2000)])
    write_wav(tmp_path / "silence.wav", [np.zeros(2000)])
    noises = {"a": "hum.wav", "b": "silence.wav", "c": "babble"}
    conditions = {name: {"noise": noise, "snr": 0} for name, noise in noises.items()}
    corpora = {"grid": {"root": "grid", "ids": ["s1/bbaf2n", "s2/bbaf2n"]}}
    _, report = check(corpora=corpora, models={"guess": guesser()}, conditions=conditions)
    assert "ok a: 1 noise file with sound" in report
    assert "silence.wav has no sound" in line(report, "FAULT b")
    assert "only one sentence" in line(report, "FAULT c")


def test_the_papers_config_says_where_each_missing_checkpoint_goes(check, tmp_path):
    paper = yaml.safe_load((PROJECT / "config/paper.yaml").read_text())
    status, report = check(**paper)
    assert status == 1
    for name in ("auto_avsr", "llama_avsr"):
        assert f"note {name}: {paper['models'][name]['obtain']}" in report
        for modality, path in paper["models"][name]["checkpoint"].items():
            assert str(tmp_path / path) in line(report, f"FAULT {name} ({modality})")
    assert "dl.fbaipublicfiles.com" in line(report, "later av_hubert")
