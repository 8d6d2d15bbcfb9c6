import hashlib

import pytest

from avsrbench.errors import UserError
from avsrbench.journal import Journal
from avsrbench.provenance import Recipe, produce, read_record, record_path


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "in.txt").write_text("input")
    return Recipe("stage", 1, {"beam": 4}, [tmp_path / "in.txt"], [tmp_path / "out/a.csv", tmp_path / "out/a.md"])


def write(recipe, results, text):
    with produce(recipe, results) as draft:
        for path in draft.paths:
            path.write_text(text)
    return read_record(recipe.outputs[1])


def test_the_record_names_inputs_and_outputs_by_content(recipe, tmp_path):
    record = write(recipe, tmp_path, "output")
    assert record["inputs"] == {"in.txt": hashlib.sha256(b"input").hexdigest()}
    assert record["outputs"] == dict.fromkeys(["out/a.csv", "out/a.md"], hashlib.sha256(b"output").hexdigest())
    assert (record["settings"], record["code"]) == ({"beam": 4}, 1)
    assert {"commit", "uncommitted", "slurm_job"} <= record.keys() and "avsrbench" in record["versions"]


def test_the_fingerprint_follows_content_and_not_time(recipe, tmp_path):
    first = write(recipe, tmp_path, "output")["fingerprint"]
    (tmp_path / "in.txt").write_text("input")
    assert write(recipe, tmp_path, "output")["fingerprint"] == first
    (tmp_path / "in.txt").write_text("other")
    assert write(recipe, tmp_path, "output")["fingerprint"] != first


def test_a_failure_leaves_the_earlier_result_and_nothing_else(recipe, tmp_path):
    before = write(recipe, tmp_path, "old")
    with pytest.raises(ZeroDivisionError), produce(recipe, tmp_path) as draft:
        draft.paths[0].write_text("half")
        draft.paths[1].write_text(str(1 / 0))
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.csv", "a.md", "a.provenance.json"]
    assert (recipe.outputs[0].read_text(), read_record(recipe.outputs[0])) == ("old", before)


def test_a_newer_format_is_refused_by_name(recipe, tmp_path):
    write(recipe, tmp_path, "output")
    record_path(recipe.outputs[0]).write_text('{"format": "avsrbench provenance", "version": 2}')
    with pytest.raises(UserError, match="Upgrade avsrbench"):
        read_record(recipe.outputs[0])


def test_a_journal_cut_at_any_byte_keeps_its_whole_entries(tmp_path):
    path = tmp_path / "journal"
    journal = Journal(path, "f")
    journal.append([1]), journal.append(22)
    whole = path.read_bytes()
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        Journal(path, "f").append("next")
        assert Journal(path, "f").entries == [*[[1], 22][: max(0, whole[:length].count(b"\n") - 1)], "next"]
    assert Journal(path, "other").entries == []
