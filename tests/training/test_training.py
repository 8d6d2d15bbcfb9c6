import logging
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file

from avsrbench import Clip, load_recognizer
from avsrbench.errors import UserError
from avsrbench.recognizers import Family, families
from avsrbench.recognizers.auto_avsr.task import AutoAvsrTask
from avsrbench.recognizers.auto_avsr.vocabulary import Vocabulary
from avsrbench.records import MODALITIES
from avsrbench.training import trained_on, training_settings, training_version
from avsrbench.training.examples import batches, split
from avsrbench.training.task import Batch
from tests.training import toy
from tests.training.toy import read_curve, toy_examples, train_in, train_with_all_randomness


@pytest.fixture(autouse=True)
def one_thread():
    """Results are equal to the last bit only for equally many threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("modality", MODALITIES)
def test_a_trained_model_reads_new_clips(tmp_path, modality):
    examples = toy_examples(60)
    facts = train_in(tmp_path, modality, examples, epochs=10, batch_frames=100, validation_share=0.1)
    checkpoint, new = tmp_path / "model.safetensors", toy_examples(10, seed=1)
    model = load_recognizer("auto_avsr", modality, checkpoint=checkpoint, device="cpu")
    found = model.transcribe([example.load() for example in new])
    assert sum(best.text == example.text for best, example in zip(found, new, strict=True)) >= 8

    assert (facts["training_clips"], facts["validation_clips"]) == (54, 6)
    assert trained_on(checkpoint) == {key for example in examples for key in example.keys}
    curve = read_curve(tmp_path)
    assert [int(row["epoch"]) for row in curve] == list(range(1, 11))
    assert float(curve[-1]["validation_wer"]) == facts["validation_wer"] < 20
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_a_checkpoint_brings_its_modality_and_decoding_defaults(tmp_path):
    train_in(tmp_path, "ao", toy_examples(4), epochs=1)
    checkpoint = tmp_path / "model.safetensors"
    settings = load_recognizer("auto_avsr", "ao", checkpoint=checkpoint, beam=2).settings
    assert (settings.beam, settings.ctc_weight) == (2, 0.5)
    with pytest.raises(UserError, match="for audio-only recognition"):
        load_recognizer("auto_avsr", "vo", checkpoint=checkpoint)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    threads, folder = torch.get_num_threads(), tmp_path_factory.mktemp("uninterrupted")
    torch.set_num_threads(1)
    train_with_all_randomness(folder)
    torch.set_num_threads(threads)
    return folder


def test_golden_losses(uninterrupted):
    """If these change, so do users' models: raise the version with them."""
    losses = [float(row["training_loss"]) for row in read_curve(uninterrupted)]
    assert (training_version("auto_avsr"), losses) == ("1.1", pytest.approx([2.917, 1.780, 1.461], rel=5e-3))


def test_a_killed_training_resumes_to_the_same_bytes(tmp_path, uninterrupted):
    assert subprocess.run([sys.executable, toy.__file__, tmp_path], check=False).returncode == -signal.SIGKILL
    assert not (tmp_path / "model.safetensors").exists()
    facts = train_with_all_randomness(tmp_path)
    assert facts["resumed_after_step"] == facts["steps"] // 3 + 1
    for name in ("model.safetensors", "curve.csv"):
        assert (tmp_path / name).read_bytes() == (uninterrupted / name).read_bytes()


def test_only_the_seed_decides_and_a_foreign_state_is_not_resumed(tmp_path):
    def weights(examples, seed):
        assert train_in(tmp_path, "ao", examples, epochs=1, seed=seed)["resumed_after_step"] == 0
        return (tmp_path / "model.safetensors").read_bytes()

    examples = toy_examples(6)
    first, other = weights(examples, seed=1), weights(examples, seed=2)
    (tmp_path / "state.pt").write_bytes(b"damaged")
    assert other != first == weights(examples[::-1], seed=1)


def test_progress_is_logged(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("avsrbench"), "propagate", True)
    with caplog.at_level(logging.INFO, logger="avsrbench"):
        train_in(tmp_path, "ao", toy_examples(4), epochs=2)
    assert "Epoch 2 of 2: training loss" in caplog.text


def test_empty_and_impossibly_long_transcripts_do_no_harm(tmp_path):
    first, second, *others = toy_examples(6)
    examples = [replace(first, text=""), replace(second, text="bin " * 40), *others]
    assert train_in(tmp_path, "ao", examples, epochs=2)["validation_loss"] < 100


@pytest.mark.parametrize("preset", ["tiny", "small", pytest.param("base", marks=pytest.mark.slow)])
def test_even_one_frame_sends_gradient_to_every_weight(preset):
    task = AutoAvsrTask("av", ["bin"], {"preset": preset}, {}, "cpu")
    clip = toy_examples(1)[0].load()
    task.losses(Batch([Clip(clip.video[:1], clip.audio[:100])], ["bin"], [""], done=0), "all")["loss"].backward()
    assert all(weight.grad.isfinite().all() for weight in task.network.parameters())


def test_trainings_that_cannot_work(tmp_path):
    with pytest.raises(UserError, match="none is left to train on"):
        train_in(tmp_path, "ao", toy_examples(1))
    with pytest.raises(UserError, match="no transcripts"):
        train_in(tmp_path, "ao", [replace(example, text="") for example in toy_examples(3)])
    with pytest.raises(UserError, match="diverged"):
        train_in(tmp_path, "ao", toy_examples(6), learning_rate=1e30, batch_frames=20)


def test_two_views_of_one_utterance_stay_on_one_side():
    views = [replace(example, keys=(*example.keys, f"sound{n // 2}")) for n, example in enumerate(toy_examples(20))]
    training, validation = split(views, 0.2, seed=0)
    assert len(training) + len(validation) == 20
    assert not {example.keys[1] for example in training} & {example.keys[1] for example in validation}


def test_batches_hold_every_example_once_within_the_budget():
    examples = toy_examples(30)
    first, second = batches(examples, 50, None, seed=0), batches(examples, 50, None, seed=1)
    assert sorted(example.id for batch in first for example in batch) == sorted(example.id for example in examples)
    assert all(len(batch) * max(example.frames for example in batch) <= 50 for batch in first)
    assert first != second
    assert len(first) == len(second)


def test_settings_come_from_the_preset_unless_given():
    settings = training_settings("auto_avsr", {"preset": "base", "epochs": 3}, "here")
    assert (settings["epochs"], settings["batch_frames"], settings["seed"]) == (3, 1600, 0)
    assert training_settings("auto_avsr", {}, "here")["preset"] == "small"
    assert training_settings("auto_avsr", settings, "here") == settings


@pytest.mark.parametrize(
    ("given", "words"), [({"epoch": 3}, "Did you mean 'epochs'"), ({"preset": "huge"}, "here.preset: 'huge'")]
)
def test_mistaken_settings(given, words):
    with pytest.raises(UserError, match=words):
        training_settings("auto_avsr", given, "here")


def test_a_family_that_cannot_be_trained(monkeypatch):
    monkeypatch.setitem(families(), "fixed", Family(1, ("ao",), "nowhere:Nothing"))
    with pytest.raises(UserError, match=r"here: the family fixed cannot be trained.*auto_avsr"):
        training_settings("fixed", {}, "here")


def test_foreign_checkpoints_name_no_clips(tmp_path):
    torch.save({}, tmp_path / "model.pth")
    save_file({"weight": torch.ones(1)}, tmp_path / "model.safetensors", {"format": "pt"})
    assert not any(trained_on(tmp_path / name) for name in ("model.pth", "model.safetensors", ".", "missing"))


@pytest.mark.parametrize(("size", "whole_words"), [(100, True), (20, False), (3, False)])
def test_tokens_are_words_while_those_are_few(size, whole_words):
    texts = [f"{start}{end} the {end}" for start in ("re", "un", "pre", "out") for end in ("do", "set", "lay", "run")]
    vocabulary = Vocabulary(texts, size)
    tokens = vocabulary.encode("unset the lay")
    assert "".join(vocabulary.pieces[token] for token in tokens) == "\u2581unset\u2581the\u2581lay"
    assert (len(tokens) == 3) == whole_words
    assert vocabulary.pieces[vocabulary.encode("\u00e9")[-1]] == "<unk>"
