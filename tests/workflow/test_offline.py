"""After the download rules, no job needs the network."""

import subprocess
import sys

import pytest

from avsrbench.config.files import PROJECT
from avsrbench.provenance import read_record
from tests.support.projects import CODES, guesser, snakemake, write_grid

NO_NETWORK = ["unshare", "--net", "--map-root-user"]


def test_a_hugging_face_model_decodes_in_a_namespace_without_network(tmp_path):
    if subprocess.run(["env", *NO_NETWORK, "true"], check=False).returncode:
        pytest.skip("this machine allows no network namespace")
    write_grid(tmp_path / "grid", codes=CODES[:1])
    witness = guesser(modalities=["vo"])
    witness["command"] = ["sh", "-c", 'echo "$HF_HUB_OFFLINE" > offline.txt; exec "$@"', "sh", *witness["command"]]
    models = {"witness": witness, "wav2vec2": {"family": "wav2vec2", "checkpoint": "facebook/wav2vec2-base-960h"}}
    config = {"results": "results", "shards": 1, "corpora": {"grid": {"root": "grid"}}, "models": models}
    fetched = snakemake(tmp_path, config, "downloads")
    assert fetched.returncode == 0, fetched.stdout
    assert not (tmp_path / "results" / "crops").exists()

    command = [sys.executable, "-m", "snakemake", "table_overview", "-s", PROJECT / "Snakefile", "-c2"]
    subprocess.run([*NO_NETWORK, *command, "--configfile", "config.yaml"], cwd=tmp_path, check=True)
    decoded = tmp_path / "results/hypotheses/grid/wav2vec2/ao.clean/001-of-001.jsonl"
    assert read_record(decoded)["facts"]["decoded"] == 1
    assert (tmp_path / "offline.txt").read_text() == "1\n"
