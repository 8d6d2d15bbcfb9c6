import os
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file

from avsrbench import load_recognizer
from avsrbench.errors import UserError
from avsrbench.networks.trained import read_description
from avsrbench.training import train
from tests.training.staged import train_in
from tests.training.toy import outputs_in, read_curve

pytestmark = pytest.mark.usefixtures("staged_family")


def assert_same_training(one, other):
    torch.testing.assert_close(load_file(one / "model.safetensors"), load_file(other / "model.safetensors"))
    assert read_description(one / "model.safetensors") == read_description(other / "model.safetensors")
    for rows in zip(read_curve(one), read_curve(other), strict=True):
        first, second = ({name: float(cell) for name, cell in row.items() if cell and name != "stage"} for row in rows)
        assert first == pytest.approx(second, rel=1e-4)


def test_two_processes_train_as_one_does(tmp_path):
    """With uneven parts, a batch of one clip, a frozen stage, and weights that few clips use or none."""
    environment, handler = dict(os.environ), signal.getsignal(signal.SIGINT)
    one, two = train_in(tmp_path / "one"), train_in(tmp_path / "two", gpus=2)
    assert (one["processes"], two["processes"], one["steps"]) == (1, 2, two["steps"])
    assert_same_training(tmp_path / "one", tmp_path / "two")
    assert (dict(os.environ), signal.getsignal(signal.SIGINT)) == (environment, handler)


@pytest.mark.parametrize(
    ("failure", "message"),
    [("mistake", "^This clip is no good"), pytest.param("kill", "process 2 ended by SIGKILL", marks=pytest.mark.slow)],
)
def test_a_failure_ends_all_with_one_message_and_one_process_resumes(tmp_path, monkeypatch, capfd, failure, message):
    with monkeypatch.context() as patch, pytest.raises(UserError, match=message):
        patch.setenv("MISBEHAVIOUR", failure)
        train_in(tmp_path / "parts", gpus=2)
    assert "Traceback" not in capfd.readouterr().err
    assert not [child for child in psutil.Process().children() if "avsrbench.training.worker" in child.cmdline()]
    assert train_in(tmp_path / "parts")["resumed_after_step"] == 8
    train_in(tmp_path / "whole")
    assert_same_training(tmp_path / "parts", tmp_path / "whole")


@pytest.mark.slow
def test_three_processes_resume_what_one_began(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UserError):
        patch.setenv("MISBEHAVIOUR", "mistake")
        patch.setattr("avsrbench.training.trainer._SECONDS_BETWEEN_SAVES", 0)
        train_in(tmp_path / "parts")
    assert train_in(tmp_path / "parts", gpus=3)["resumed_after_step"] == 10
    train_in(tmp_path / "whole")
    assert_same_training(tmp_path / "parts", tmp_path / "whole")


@pytest.mark.slow
def test_processes_use_loopback_alone_and_end_with_their_job(tmp_path):
    script = (
        "import sys, pathlib; from avsrbench.recognizers import families; from tests.training import staged;"
        "families()['staged'] = staged.FAMILY; staged.train_in(pathlib.Path(sys.argv[1]), gpus=2)"
    )
    environment = os.environ | {"MISBEHAVIOUR": "wait", "TMPDIR": str(tmp_path)}
    command, root = [sys.executable, "-c", script, tmp_path], Path(__file__).parents[2]
    with psutil.Popen(command, env=environment, cwd=root, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"waiting\n"
        workers = job.children()
        addresses = {used.laddr.ip for process in (job, *workers) for used in process.net_connections()}
        job.kill()
        assert job.stdout.read() == b""  # once the last process that holds the pipe has ended
    assert (len(workers), addresses) == (2, {"127.0.0.1"})


@pytest.mark.slow
@pytest.mark.parametrize("family", ["lipsflow", "mstp"])
def test_real_families_learn_in_two_processes(tmp_path, family):
    from tests.support.lips import text_model, toy_example  # it takes seconds to import

    texts = ["red green", "blue white red", "white", "green blue"] * 2
    examples = [toy_example(text, "ab"[number % 2], number) for number, text in enumerate(texts)]
    examples = [replace(example, load=partial(replace, example.load())) for example in examples]
    settings = {"preset": "tiny", "gpus": 2, "batch_clips": 3, "epochs": 5}
    if family == "lipsflow":
        bert = str(text_model(tmp_path / "bert"))
        settings |= {"embeddings": bert, "sentence_encoder": bert, "stages": 2, "augment": True}
    assert train(family, "vo", examples, settings, device="cpu", **outputs_in(tmp_path))["processes"] == 2
    curve = read_curve(tmp_path)
    first, *_, last = (row for row in curve if row["stage"] == curve[-1]["stage"])
    assert float(last["training_loss"]) < float(first["training_loss"])
    model = load_recognizer(family, checkpoint=tmp_path / "model.safetensors", device="cpu")
    assert set(model.transcribe([examples[0].load()])[0].text.split()) <= set(" ".join(texts).split())


def test_more_gpus_than_there_are(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(UserError, match="asks for 4 `gpus`, and can see 1"):
        train_in(tmp_path, device=None, gpus=4)
