"""The workflow runs from an installed package, and its conda environment has the package's own pins."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from avsrbench.cli import main
from avsrbench.config.files import PROJECT
from avsrbench.provenance import read_record
from tests.support.projects import CODES, guesser, write_grid

PIP_OPTIONS = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")


def run(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as one commit."""
    folder = tmp_path / "repository"
    folder.mkdir()
    for name in ("src", "rules", "envs", "config", "profiles"):
        shutil.copytree(PROJECT / name, folder / name)
    for name in ("Snakefile", "pyproject.toml", "constraints.txt", "README.md", "LICENSE", ".gitignore", "slurm"):
        shutil.copy(PROJECT / name, folder, follow_symlinks=False)
    for arguments in (["init"], ["add", "."], ["-c", "user.name=T", "-c", "user.email=t@example.org", "commit", "-mT"]):
        run("git", *arguments, folder=folder)
    return folder


def install(requirement, folder):
    """Into a new environment that borrows the libraries of this one."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(folder / "bin" / "python", "-m", "pip", "install", *PIP_OPTIONS, "--ignore-installed", requirement)
    return folder / "bin" / "avsrbench"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_workflow_anywhere(repository, tmp_path, source):
    requirement, commit = f"git+{repository.as_uri()}", run("git", "rev-parse", "HEAD", folder=repository).strip()
    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}", folder=repository)
        [requirement], commit = tmp_path.glob("*.whl"), None
    avsrbench = install(requirement, tmp_path / "environment")
    shutil.rmtree(repository)

    project = tmp_path / "my project"
    run(avsrbench, "init", project)
    demo = run(avsrbench, "run", "--dry-run", "all_tables", folder=project)
    assert "results/demo/tables/overview.csv" in demo
    assert str(tmp_path / "environment") in demo

    write_grid(project / "grid", codes=CODES[:1])
    models = {"guesser": guesser(modalities=["vo"])}
    config = {"results": "results", "shards": 1, "corpora": {"grid": {"root": "grid"}}, "models": models}
    (project / "config" / "config.yaml").write_text(yaml.safe_dump(config))
    run(avsrbench, "run", "table_overview", folder=project)
    table = project / "results" / "tables" / "overview.csv"
    assert "guesser" in table.read_text()
    assert read_record(table)["commit"] == commit


def test_init_keeps_what_the_user_has_edited(tmp_path):
    main(["init", str(tmp_path)])
    edited = [tmp_path / "config" / "paper.yaml", tmp_path / "slurm" / "config.yaml"]
    for path in edited:
        assert path.read_text() == (PROJECT / path.relative_to(tmp_path)).read_text()
        path.write_text("edited")
    main(["init", str(tmp_path)])
    assert [path.read_text() for path in edited] == ["edited", "edited"]


def test_the_conda_environment_has_the_pins_of_the_package():
    def versions(lines):
        return {(canonicalize_name(pin.name), str(pin.specifier)) for pin in map(Requirement, lines)}

    *from_conda, from_pip = yaml.safe_load((PROJECT / "envs" / "avsrbench.yaml").read_text())["dependencies"]
    pins = versions(from_pip["pip"])
    assert pins <= versions(Path(PROJECT, "constraints.txt").read_text().splitlines()), "run `make constraints`"
    needed = versions(tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert {name for name, _ in needed} <= {name for name, _ in pins} | {*from_conda}, "run `make constraints`"
