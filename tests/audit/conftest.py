import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from avsrbench.cli import main
from avsrbench.workflow.__main__ import run_job
from tests.support.projects import CODES, GUESSER, build, guesser, write_grid

TALKERS = {
    "rows": [{"each": "model", "then": [{"each": "modality"}]}],
    "select": {"corpus": "grid"},
    "columns": [{"label": f"Talker {n}", "where": {"speaker": f"s{n}"}} for n in (1, 2)],
}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The checkpoint of its model is a program. The imports have absolute paths, as names and as ids."""
    folder = tmp_path_factory.mktemp("built")
    outside = tmp_path_factory.mktemp("alice home")
    ids = [f"/home/alice{n}/00001" for n in range(2)]
    said = {"utt_id": ids, "ref": ["a b c d e", "f and/or g"], "hypo": ["a b x d e", "f and/or"]}
    (outside / "hypo.json").write_text(json.dumps(said))
    write_grid(folder / "grid", talkers=2, codes=CODES[:2])
    (folder / "grid/s2" / f"{CODES[2]}.mp4").write_text("not a video")
    shutil.copy(GUESSER, folder / "model.py")
    config = {
        "results": "results",
        "shards": 2,
        "max_unreadable": 0.5,
        "corpora": {"grid": {"root": "grid"}},
        "models": {"guess": guesser(program="model.py", label="The Guesser", modalities=["vo", "ao", "av"])},
        "imports": [{"model": "other", "modality": "vo", "corpus": "lrs2", "hypotheses": str(outside / "hypo.json")}],
        "tables": {"talkers": TALKERS | {"notes": [f"From {outside}/hypo.json and /scratch/alice/run.log"]}},
        "figures": {"by_talker": TALKERS | {"plot": {}}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    with chdir(folder):
        plan = build(config, figures=["samples", "by_talker"])
        for step in ("macros", "bundle"):
            run_job(plan, step)
    return folder


@pytest.fixture
def project(built, tmp_path, monkeypatch):
    """A copy to change, as the working directory."""
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "project"))
    return Path.cwd()


@pytest.fixture
def command(capsys):
    """Gives the exit status, or a mistake's message, and the output."""

    def run(*arguments, configured=True):
        capsys.readouterr()
        status = 0
        try:
            main([*map(str, arguments), *["--configfile", "config.yaml"] * configured])
        except SystemExit as stop:
            status = stop.code
        output = capsys.readouterr().out
        return status, json.loads(output) if "--json" in arguments else output

    return run
