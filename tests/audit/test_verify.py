import shutil
from collections import Counter
from pathlib import Path

import pytest

from avsrbench.audit import hashing
from avsrbench.provenance import record_path, sha256
from tests.audit.edits import UTTERANCE, correct_hypothesis, reconfigure, replace
from tests.support.projects import build

pytestmark = pytest.mark.usefixtures("project")


def only_fault(command):
    status, report = command("verify", "--json")
    [fault] = report["faults"]
    assert status == 1
    return fault["file"], {(cell["table"], cell["row"], cell["column"]) for cell in fault["cells"]}


def in_talkers(cells):
    return {(row, column) for table, row, column in cells if table == "talkers"}


def test_untouched_results_verify_and_each_file_is_hashed_once(command, monkeypatch):
    hashed = Counter()
    monkeypatch.setattr(hashing, "sha256", lambda path: hashed.update([path.resolve()]) or sha256(path))
    status, output = command("verify")
    assert status == 0 and "OK" in output
    assert set(hashed.values()) == {1} and Path(f"grid/{UTTERANCE}.mp4").resolve() in hashed
    assert command("verify", "--results", "results", configured=False)[0] == 0


def test_one_word_of_a_hypothesis(command):
    edited = correct_hypothesis()
    file, cells = only_fault(command)
    assert file == edited and in_talkers(cells) == {("The Guesser / VO", "Talker 1")}
    assert "talkers [The Guesser / VO] [Talker 1]: stored" in command("verify")[1]


def test_one_byte_of_a_checkpoint(command):
    replace("model.py", "bin", "bun")
    file, cells = only_fault(command)
    assert file == "model.py" and len(in_talkers(cells)) == 6
    assert not any("other" in row or table == "datasets" for table, row, _ in cells)


def test_one_raw_file(command):
    with Path(f"grid/{UTTERANCE}.mp4").open("ab") as video:
        video.write(b"\0")
    file, cells = only_fault(command)
    assert file == f"grid/{UTTERANCE}.mp4" and {column for _, column in in_talkers(cells)} == {"Talker 1"}


@pytest.mark.parametrize("suffix", ["csv", "md", "tex"])
@pytest.mark.parametrize("covered_up", [False, True])
def test_one_value_of_a_table(command, suffix, covered_up):
    path = Path(f"results/tables/lrs.{suffix}")
    before = sha256(path)
    replace(path, "22.22", "12.22")
    if covered_up:
        replace(record_path(path), before, sha256(path))
    assert only_fault(command) == (f"tables/lrs.{suffix}", {("lrs", "other", "LRS2 / VO")})


def test_one_value_of_the_macros(command):
    replace("results/macros.tex", r"{value|lrs|other|LRS2 / VO}{\mbox{22", r"{value|lrs|other|LRS2 / VO}{\mbox{12")
    assert only_fault(command) == ("macros.tex", {("lrs", "other", "LRS2 / VO")})


@pytest.mark.parametrize(
    "file",
    [
        "scores/grid/guess/vo.clean.json",
        "scores/grid/guess/vo.clean.provenance.json",
        "manifests/grid.jsonl",
        "hypotheses/grid/guess/ao.clean/001-of-002.jsonl",
        "tables/grid.csv",
        "tables/grid.provenance.json",
    ],
)
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("{")])
def test_a_lost_or_damaged_file_is_named(command, file, harm):
    harm(Path("results", file))
    status, report = command("verify", "--json")
    assert status == 1 and file in [fault["file"] for fault in report["faults"]]


def test_diff_names_the_cells_that_moved_and_the_cause(command):
    shutil.copytree("results", "before")
    assert command("diff", "before", "results", "--json")[1]["moved"] == []
    replace("model.py", "now please again", "x y")
    build(reconfigure(lambda config: config["models"]["guess"]["command"].append("0")), tables=["talkers", "lrs"])
    found = command("diff", "before", "results", "--json")[1]
    assert found["moved"] and all(cell["row"].startswith("The Guesser") for cell in found["moved"])
    causes = " ".join(found["moved"][0]["causes"])
    assert "decode setting command" in causes and "model.py" in causes
    assert "talkers [The Guesser" in command("diff", "before")[1]
