import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from avsrbench import Clip
from avsrbench.errors import UserError
from avsrbench.networks.trained import read_description
from avsrbench.records import Events
from avsrbench.training import Example, trainer, training_settings
from avsrbench.training.examples import batches
from avsrbench.training.reader import Reader
from tests.training.staged import examples, train_in
from tests.training.toy import read_curve, toy_examples

pytestmark = pytest.mark.usefixtures("staged_family")


@pytest.fixture
def steps(monkeypatch):
    """The stage, its share done, the learning rate and the weights before each step."""
    seen, learn = [], trainer.Trainer._learn

    def watched(self, losses, batch, stage, whole):
        weights = {name: value.clone() for name, value in self.task.network.state_dict().items()}
        seen.append((stage, batch.done, self.optimizer.param_groups[0]["lr"], weights))
        learn(self, losses, batch, stage, whole)

    monkeypatch.setattr(trainer.Trainer, "_learn", watched)
    return seen


def test_each_stage_has_its_own_schedule_losses_and_frozen_weights(tmp_path, steps):
    train_in(tmp_path, norm=True, warmup_share=0.25)
    stages, done, rates, weights = zip(*steps, strict=True)
    assert stages == ("first",) * 8 + ("second",) * 8
    assert done[:8] == done[8:] == tuple((step + 0.5) / 8 for step in range(8))
    assert rates[:2] == pytest.approx([0.005, 0.015])
    assert [rate / 2 for rate in rates[:8]] == pytest.approx(rates[8:])
    assert sorted(rates[2:8], reverse=True) == list(rates[2:8])

    def changed(before, after):
        return {name for name in before if not before[name].equal(after[name])}

    assert changed(weights[0], weights[8]) == {"first.weight", "first.bias", "rare.weight", "rare.bias"}
    assert {"front.0.weight", "front.1.running_mean", "second.bias"} < changed(weights[8], weights[15])
    assert not {"first.weight", "never.weight"} & changed(weights[8], weights[15])
    curve = read_curve(tmp_path)
    assert [(row["epoch"], row["stage"], bool(row["training_first_loss"])) for row in curve[1:3]] == [
        ("2", "first", True),
        ("3", "second", False),
    ]
    assert curve[3]["validation_second_loss"] == curve[3]["validation_loss"]


@pytest.mark.parametrize(("cap", "warmup"), [({}, 100), ({"warmup_steps": 20}, 20), ({"warmup_steps": 2000}, 100)])
def test_warmup_is_a_share_with_a_cap(cap, warmup):
    shares = [trainer.learning_rate_share(step / 1000, 1000, {"warmup_share": 0.1, **cap}) for step in range(1001)]
    assert (np.argmax(shares), shares[warmup // 2], shares[-1]) == pytest.approx((warmup, 0.5, 0))


@pytest.mark.parametrize("stop", [1, 8, 9, 15])
def test_any_step_resumes_to_the_same_bytes(tmp_path, monkeypatch, stop):
    def interrupted(self, *arguments, learn=trainer.Trainer._learn):
        if self.step == stop:
            raise KeyboardInterrupt
        learn(self, *arguments)

    train_in(tmp_path / "whole", norm=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer.Trainer, "_learn", interrupted)
        patch.setattr(trainer, "_SECONDS_BETWEEN_SAVES", 0)
        train_in(tmp_path / "parts", norm=True)
    assert train_in(tmp_path / "parts", norm=True)["resumed_after_step"] == stop
    for name in ("model.safetensors", "curve.csv"):
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_files_reach_the_task_and_count_by_their_content(tmp_path):
    first, moved = tmp_path / "first.txt", tmp_path / "moved.txt"
    first.write_text("one")
    train_in(tmp_path, notes=str(first))
    description = read_description(tmp_path / "model.safetensors")
    assert (description["notes"], description["calibrated_on"]) == ("one", 4)
    first.rename(moved)
    assert train_in(tmp_path, notes="someone/model", files={"notes": moved})["resumed_after_step"] == 16
    moved.write_text("two")
    assert train_in(tmp_path, notes=str(moved))["resumed_after_step"] == 0
    with pytest.raises(UserError, match=r"first\.txt does not exist"):
        train_in(tmp_path, notes=str(first))


def test_bfloat16_computes_in_half_and_keeps_whole_weights(tmp_path):
    train_in(tmp_path, precision="bfloat16")
    assert float(read_curve(tmp_path)[0]["training_bits"]) == 16
    assert {value.dtype for value in load_file(tmp_path / "model.safetensors").values()} == {torch.float32}


def test_a_step_whose_gradient_overflows_is_left_out(tmp_path, caplog):
    clips = [replace(clip, speaker="overflowing") if n == 1 else clip for n, clip in enumerate(examples())]
    steps = train_in(tmp_path, clips)["steps"]
    assert 0 < caplog.text.count("is left out, since its gradient overflowed") < steps
    assert all(value.isfinite().all() for value in load_file(tmp_path / "model.safetensors").values())


def test_betas_and_clipping_are_used(tmp_path):
    losses = {
        train_in(tmp_path, **given)["validation_loss"] for given in ({}, {"betas": [0.5, 0.9]}, {"clip_norm": 0.1})
    }
    assert len(losses) == 3


def test_lack_of_memory_is_one_message(tmp_path, monkeypatch):
    monkeypatch.setenv("MISBEHAVIOUR", "memory")
    with pytest.raises(UserError, match=r"does not fit the memory.*batch_clips"):
        train_in(tmp_path)


def test_a_familys_own_settings_and_the_two_batch_limits():
    settings = training_settings("staged", {"rounds": 3.0, "batch_frames": 50}, "here")
    assert (repr(settings["rounds"]), settings["norm"], "batch_clips" in settings) == ("3", False, False)
    assert training_settings("staged", settings, "here") == settings
    with pytest.raises(UserError, match="Did you mean 'rounds'"):
        training_settings("staged", {"round": 3}, "here")

    clips = toy_examples(30)
    assert [len(batch) for batch in batches(clips, None, 8, seed=0)] == [8, 8, 8, 6]
    both = batches(clips, 50, 3, seed=0)
    assert all(len(batch) <= 3 and sum(clip.frames for clip in batch) <= 50 for batch in both)
    assert sum(map(len, both)) == 30
    alike = [replace(clip, frames=10) for clip in clips]
    assert [len(batch) for batch in batches(alike, 50, 3, seed=0)] == [3] * 10


def test_clips_stay_in_memory_by_their_prepared_size():
    loaded = []

    def load():
        loaded.append(1)
        return Clip(lips=np.zeros((1, 64, 128), np.uint8))

    def prepared(clip):
        return Clip(events=Events(np.zeros(100, np.uint32), *np.zeros((3, 100), np.uint16), 128, 64, 1))

    reader, clips = Reader(prepared, room=3500), [[Example(str(n), "", 1, (), load)] for n in range(5)]
    assert all(batch.clips[0].events for _ in range(2) for batch in reader.read(clips))
    assert len(loaded) == 5 + 2


def test_the_next_batch_is_read_during_this_one():
    first, second, *_ = examples()
    read = threading.Event()
    stream = Reader(lambda clip: clip, room=0).read([[first], [replace(second, load=read.set)]])
    assert next(stream).speakers == ["rare"]
    assert read.wait(30)
