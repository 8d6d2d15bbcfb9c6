import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from avsrbench.config import load_config
from avsrbench.errors import UserError
from avsrbench.evidence.anonymous import Anonymiser
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan
from tests.audit.edits import correct_hypothesis, replace
from tests.support.projects import snakemake


def test_a_bundle_holds_no_media_and_no_users_path(built):
    with zipfile.ZipFile(built / "results/bundle.zip") as bundle:
        assert {Path(name).suffix for name in bundle.namelist()} == {".json", ".jsonl", ".csv", ".md", ".tex", ".txt"}
        for name in bundle.namelist():
            text = bundle.read(name).decode()
            assert not re.search(r'alice|"/|pytest-', text) and str(Path(sys.executable).parent) not in text, name


def test_a_reviewer_rebuilds_every_table_from_the_bundle_alone(built, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    shutil.copy(built / "results/bundle.zip", tmp_path)
    status, output = command("rebuild", "bundle.zip", configured=False)
    assert status == 0 and "Not checked" in output
    for table in (built / "results/tables").glob("*.csv"):
        assert Path("bundle/rebuilt/tables", table.name).read_text() == table.read_text()
    assert "up to date" in command("audit", "22.22", "--results", "bundle.zip", configured=False)[1]
    assert "not empty" in command("rebuild", "bundle.zip", configured=False)[0]
    replace("bundle/imports/lrs2/other/vo.hypotheses.json", "a b x", "a b c")
    status, output = command("verify", "--results", "bundle", configured=False)
    assert status == 1 and "stored 22.22, recomputed 11.11" in output


def test_an_edited_file_is_not_packed(project):
    correct_hypothesis()
    with pytest.raises(UserError, match="has changed"):
        run_job(Plan(load_config(Path("config.yaml"))), "bundle")


def test_paths_are_removed_and_other_text_is_kept():
    clean = Anonymiser(["/a b/one", "/a b/two"])
    assert clean({"/a b/one/m.pth": 1, "/a b/two/m.pth": 2}) == {"<folder-1>/m.pth": 1, "<folder-2>/m.pth": 2}
    assert clean(["--lm=/x/y/lm.pt", "~/z/w.wav is short"]) == ["--lm=<folder>/lm.pt", "<folder>/w.wav is short"]
    kept = {"url": "https://example.org/a/b.pt", "row": "GRID / VO", "file": "s1/a.mp4", "text": "/usr/bin/env"}
    assert clean(kept) == kept


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_manuscript_cites_cells_by_name(project, command):
    def compiled(body):
        document = rf"\documentclass{{article}}\input{{results/macros}}\begin{{document}}{body}\end{{document}}"
        Path("paper.tex").write_text(document)
        arguments = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
        return subprocess.run(arguments, capture_output=True, text=True, errors="replace", check=False)

    difference = command("audit", "grid", "--row", "guess", "--column", "Δ", "--json")[1]["latex"]
    value, words = r"\avsrcell{lrs}{other}{LRS2 / VO}", r"\avsrcell[words]{lrs}{other}{LRS2 / VO}"
    # An overfull box makes TeX print what it has set.
    done = compiled(rf"\section{{{difference}}} ${difference}$ \hbox to 0pt{{\let\mbox\relax {value} of {words}}}")
    assert done.returncode == 0 and "22.22 of 9" in done.stdout
    failed = compiled(r"\avsrcell{lrs}{nobody}{LRS2 / VO}")
    assert failed.returncode and "No value for row 'nobody'" in failed.stdout


def test_the_targets_and_snakemakes_own_report(tmp_path):
    (tmp_path / "hypo.json").write_text('{"utt_id": ["a/1", "b/1"], "ref": ["x y", "z"], "hypo": ["x", "z"]}')
    entry = {"model": "m", "modality": "vo", "corpus": "roomreader", "hypotheses": "hypo.json"}
    config = {"results": "out", "imports": [entry]}
    targets = ("table_overview", "figure_duration_wer")
    done = snakemake(tmp_path, config, *targets, "--report", "report.zip", "--report-after-run")
    assert done.returncode == 0, done.stdout
    with zipfile.ZipFile(tmp_path / "report.zip") as report:
        assert {"overview.md", "duration_wer.png"} <= {Path(name).name for name in report.namelist()}
    planned = snakemake(tmp_path, config, "all_tables", "bundle", "html_report", "--dry-run").stdout
    assert all(f"out/{name}" in planned for name in ("macros.tex", "bundle.zip", "html_report"))
