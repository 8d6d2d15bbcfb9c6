import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from avsrbench.audit import hashing, today
from avsrbench.provenance import sha256
from tests.audit.edits import UTTERANCE, correct_hypothesis, reconfigure, replace
from tests.support.projects import build

pytestmark = pytest.mark.usefixtures("project")
CELL = ("audit", "grid", "--row", "guess", "--column", "vo")


def test_a_cell_leads_to_its_raw_files(command):
    _, audit = command(*CELL, "--json")
    [source], [part] = audit["sources"], audit["parts"]
    assert (audit["row"], audit["agrees"], audit["findings"]) == ("The Guesser", True, [])
    assert audit["value"] == pytest.approx(100 * sum(part["utterances"]["errors"]) / 24)
    assert [one["id"] for one in part["exclusions"]] == ["s2/prit7a"]
    assert source["raw_files"][f"{UTTERANCE}.mp4"] == sha256(Path(f"grid/{UTTERANCE}.mp4"))
    assert source["model_files"]["program"]["sha256"] == sha256(Path("model.py"))
    assert source["text"] == {"spell_digits": True} and len(source["hypotheses"]) == 2
    text = command(*CELL)[1]
    assert all(word in text for word in ("up to date", sha256(Path("model.py")), "commit", "numpy", "SLURM"))


@pytest.mark.parametrize(
    ("table", "row", "column", "sources"),
    [
        ("grid", "the guesser", "delta", 2),
        ("resources", "guess/av", "rtf", 1),
        ("figure_by_talker", "guess ao", "talker2", 1),
        ("datasets", "grid", "hours", 1),
        ("exclusions", "GRID / s2/prit7a", "reason", 1),
        ("lrs", "other", "LRS3 / VO", 0),
    ],
)
def test_every_kind_of_cell_comes_out_again(command, table, row, column, sources):
    arguments = ("audit", table, "--row", row, "--column", column)
    audit = command(*arguments, "--json")[1]
    assert (audit["agrees"], audit["stale"], len(audit["sources"])) == (True, False, sources)
    assert "up to date" in command(*arguments)[1]


def test_a_number_lists_its_cells_and_leads_to_the_import(command):
    found = command("audit", "22.22", "--json")[1]
    assert {"lrs", "overview"} <= {match["table"] for match in found["matches"]}
    assert [Path(name).name for name in found["audits"][0]["sources"][0]["imported"]] == ["hypo.json"]
    assert "Nearest" in command("audit", "22.23")[0]


def test_a_signed_number_is_found_as_printed(command):
    replace("results/tables/lrs.csv", "22.22222222222222", "-8.9")
    for number in ("-8.90", "\N{MINUS SIGN}8.90", "-8.9"):
        [audit] = command("audit", number, "--json")[1]["audits"]
        assert audit["stale"] and audit["recomputed"] == pytest.approx(200 / 9)


def test_an_unknown_name_lists_the_choices(command):
    assert "The Guesser" in command("audit", "grid", "--row", "nobody", "--column", "VO")[0]
    assert "Did you mean 'grid'" in command("audit", "grud")[0]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (correct_hypothesis, "recomputed as"),
        (lambda: replace("model.py", "bin", "bun"), "model.py has changed"),
        (lambda: Path(f"grid/{UTTERANCE}.mp4").unlink(), f"{UTTERANCE}.mp4 is gone"),
        (lambda: shutil.copy(f"grid/{UTTERANCE}.mp4", "grid/s1/swwz9s.mp4"), "adds raw files of grid: s1/swwz9s.mp4"),
        (lambda: reconfigure(lambda c: c["models"]["guess"]["command"].append("0")), "other decode settings (command"),
        (lambda: reconfigure(lambda c: c["corpora"]["grid"].update(sample=3)), "leaves out raw files"),
        (lambda: reconfigure(lambda c: c.update(shards=1)), "would now make it from"),
        (lambda: reconfigure(lambda c: c.pop("models")), "no longer"),
    ],
)
def test_a_stale_cell_says_why(command, change, said):
    change()
    text = command(*CELL)[1]
    assert "STALE" in text and said in text


def test_other_code_makes_a_cell_stale(command, monkeypatch):
    source = today._source_today
    monkeypatch.setattr(today, "_source_today", lambda name: "" if name == "scoring/text.py" else source(name))
    monkeypatch.setitem(today._VERSIONS, "crop", 99)
    text = command(*CELL)[1]
    assert "scoring/text.py has changed" in text and "now has 99" in text


def test_large_files_are_judged_by_size_and_time_until_touched(command, monkeypatch):
    monkeypatch.setattr(hashing, "_SMALL", 0)
    assert "model.py" in command(*CELL, "--json")[1]["checked"]["files"][hashing.BY_STAMP]
    os.utime("model.py")
    audit = command(*CELL, "--json")[1]
    assert not audit["stale"] and "model.py" in audit["checked"]["files"][hashing.REHASHED]
    monkeypatch.setattr(hashing, "_TOUCHED_IN_ALL", 0)
    assert "possibly stale" in command(*CELL)[1]
    monkeypatch.setattr(hashing, "_RAW_FILES", 2)
    assert sum(name.endswith(".mp4") for name in command(*CELL, "--json")[1]["checked"]["files"]["not checked"]) == 3
    assert set(command(*CELL, "--thorough", "--json")[1]["checked"]["files"]) == {hashing.REHASHED}


def test_the_commands_import_no_torch():
    script = """
import sys
from avsrbench.cli import main
for arguments in (["audit", "22.22"], ["verify"], ["diff", "results"]):
    main([*arguments, "--configfile", "config.yaml"])
sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_large_corpus_is_listed_again_only_after_a_change(command, monkeypatch):
    monkeypatch.setattr(today, "_QUICKLY_LISTED", 0)
    Path("results/configs").mkdir(exist_ok=True)
    Path("results/configs/run.json").write_text(json.dumps(reconfigure(lambda config: None)))
    assert command(*CELL, "--json")[1]["checked"]["not_listed"] == ["grid"]
    shutil.copy(f"grid/{UTTERANCE}.mp4", "grid/s1/swwz9s.mp4")
    os.utime("grid/s1", (2**32, 2**32))
    assert "adds raw files" in command(*CELL)[1]
    os.utime("grid/s1", (0, 0))
    reconfigure(lambda config: config["corpora"]["grid"].update(sample=3))
    assert "leaves out raw files" in command(*CELL)[1]


def test_the_slurm_job_is_shown(command, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "4711")
    build(reconfigure(lambda config: None), tables=["grid"])
    assert "4711 (crop)" in command(*CELL)[1]
