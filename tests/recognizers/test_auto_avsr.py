"""Auto-AVSR through its public interface, on small checkpoints in the official layouts."""

import itertools
import json
import re
import subprocess
import sys

import numpy as np
import pytest
import torch

from avsrbench import Clip, load_recognizer
from avsrbench.errors import UserError
from avsrbench.provenance import sha256
from avsrbench.recognizers.auto_avsr import FAMILY, TOKEN_LIST
from avsrbench.recognizers.auto_avsr.network import Network
from avsrbench.recognizers.auto_avsr.sizes import Sizes
from avsrbench.records import MODALITIES
from tests.recognizers.auto_avsr_standins import small_language_model, small_official_weights, standin_clip

PIECES = ["<unk>", "'", "S", "ING", "\u2581A", "\u2581BE", "\u2581GO", "\u2581IT", "\u2581SEE", "\u2581WE"]
CLIPS = [standin_clip(1, 9, 5500), standin_clip(2, 20, 13000), standin_clip(3, 3), standin_clip(4, 14)]


@pytest.fixture
def saved(tmp_path):
    def save(contents, name="model.pth", **options):
        torch.save(contents, tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.fixture
def load(tmp_path, saved):
    tokens = tmp_path / "units.txt"
    tokens.write_text("".join(f"{piece} {number}\n" for number, piece in enumerate(PIECES, 1)), encoding="utf-8")

    numbers = itertools.count()  # a loaded checkpoint is mapped, and must not be written again

    def load(modality, checkpoint=None, **options):
        checkpoint = checkpoint or saved(small_official_weights("v1", modality), f"{modality}{next(numbers)}.pth")
        options = {"tokenizer": tokens, "device": "cpu", **options}
        return load_recognizer("auto_avsr", checkpoint=checkpoint, modality=modality, **options)

    return load


def assert_same(found, expected):
    assert [best.tokens for best in found] == [best.tokens for best in expected]
    assert [best.score for best in found] == pytest.approx([best.score for best in expected], abs=1e-3)


# If these change, so do users' results: raise the family's version with them.
GOLDEN_VERSION = 1
GOLDEN = {
    ("vo", False): ("' BE' GO BE A IT BE'", -7.058),
    ("ao", False): ("' GO<unk> IT BE'S'", -11.5386),
    ("av", False): ("'<unk> IT BE<unk> IT<unk> IT SEE", -9.583),
    ("vo", True): ("' BE'", -6.8783),
}


@pytest.mark.parametrize(("modality", "with_language_model"), GOLDEN)
def test_golden_hypotheses(load, saved, modality, with_language_model):
    options = {"language_model": saved(small_language_model(), "lm.pth")} if with_language_model else {}
    [best] = load(modality, **options).transcribe([CLIPS[2 if with_language_model else 0]])
    text, score = GOLDEN[modality, with_language_model]
    assert (FAMILY.version, best.text, best.score) == (GOLDEN_VERSION, text, pytest.approx(score, abs=1e-3))


@pytest.mark.parametrize("modality", MODALITIES)
def test_a_hypothesis_does_not_depend_on_its_batch(load, saved, modality):
    model = load(modality, language_model=saved(small_language_model(), "lm.pth"))
    assert_same(model.transcribe(CLIPS), [model.transcribe([clip])[0] for clip in CLIPS])


@pytest.mark.parametrize("modality", ["vo", "ao"])
def test_every_layout_gives_the_same(load, saved, modality):
    expected = load(modality).transcribe(CLIPS[:1])
    main = small_official_weights("main", modality)
    for checkpoint in (
        saved(main, "main.pth"),
        saved(main, "before_torch_1.6.pth", _use_new_zipfile_serialization=False),
        saved({"epoch": 3, "state_dict": {f"model.{name}": value for name, value in main.items()}}, "last.ckpt"),
    ):
        assert_same(load(modality, checkpoint).transcribe(CLIPS[:1]), expected)


@pytest.mark.parametrize("preprocessing", ["auto_avsr", "vsrml"])
@pytest.mark.parametrize("modality", MODALITIES)
def test_the_shortest_and_the_emptiest_clips(load, modality, preprocessing):
    blank = Clip(np.zeros((6, 96, 96), np.uint8), np.zeros(6 * 640, np.int16))
    clips = [standin_clip(1, 1, 100), standin_clip(2, 1, 1), blank]
    found = load(modality, preprocessing=preprocessing).transcribe(clips)
    assert np.isfinite([best.score for best in found]).all()
    assert all(len(best.tokens) <= 1 for best in found[:2])


def test_a_long_clip_beside_a_short_one(load):
    model = load("av", beam=2)
    long, short = model.transcribe([standin_clip(7, 30 * 25), CLIPS[0]])
    assert np.isfinite(long.score)
    assert_same([short], model.transcribe(CLIPS[:1]))


def test_a_hypothesis_that_never_ends_is_marked(load, saved):
    weights = small_official_weights("v1", "vo")
    weights["decoder.output_layer.bias"][-1] = -1000
    [endless] = load("vo", saved(weights)).transcribe(CLIPS[:1])
    weights["decoder.output_layer.bias"][-1] = 1000
    [silent] = load("vo", saved(weights, "silent.pth")).transcribe(CLIPS[:1])
    assert (len(endless.tokens), endless.truncated) == (9, True)
    assert (silent.text, silent.tokens, silent.truncated) == ("", [], False)


def test_the_two_repositories_fit_audio_to_video_differently(load):
    clip = standin_clip(1, 12, 8 * 640)
    padded, cut = Clip(clip.video, np.pad(clip.audio, (0, 4 * 640))), Clip(clip.video[:8], clip.audio)
    for preprocessing, equivalent in (("auto_avsr", padded), ("vsrml", cut)):
        model = load("av", preprocessing=preprocessing)
        assert_same(model.transcribe([clip]), model.transcribe([equivalent]))


def test_bfloat16_gives_nearly_the_same_score(load):
    [exact], [rough] = (load("av", precision=name).transcribe(CLIPS[2:3]) for name in ("float32", "bfloat16"))
    assert rough.score != exact.score
    assert rough.score == pytest.approx(exact.score, abs=0.3)


@pytest.mark.parametrize(("modality", "millions"), [("vo", 250.4), ("ao", 243.0), ("av", 444.0)])
def test_the_default_sizes_are_the_official_ones(modality, millions):
    with torch.device("meta"):
        network = Network(modality, 5049, Sizes())
    assert sum(weight.numel() for weight in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.1)


@pytest.mark.parametrize(("found", "asked", "words"), [("ao", "vo", "audio-only"), ("av", "ao", "audio-visual")])
def test_the_wrong_modality_is_named(load, saved, found, asked, words):
    with pytest.raises(UserError, match=f"for {words} recognition .{found}., but the modality '{asked}'"):
        load(asked, saved(small_official_weights("v1", found)))


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ({"model": {"encoder.w2v_model.feature_extractor_video.proj.bias": torch.ones(1)}}, "an AV-HuBERT checkpoint"),
        ({"llm.lm_head.weight": torch.ones(1)}, "a Llama-AVSR checkpoint"),
        ({"model_state_dict": {"encoder.conv1.weight": torch.ones(1)}}, "a Whisper checkpoint"),
        (small_language_model(), "a language model"),
        ({"fc.weight": torch.ones(1)}, "a checkpoint of an unknown kind (its weights: fc.weight)"),
    ],
)
def test_the_wrong_family_is_named_before_any_download(load, saved, contents, words):
    checkpoint = saved(contents)
    assert FAMILY.default_files(checkpoint) == {}
    with pytest.raises(UserError, match=f"is {re.escape(words)}.*, not an Auto-AVSR checkpoint"):
        load("vo", checkpoint, tokenizer=None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"decoder.after_norm.bias": torch.ones(3)}, r"has the size \(3,\), where \(16,\) was expected"),
        ({"decoder.after_norm.bias": None}, "lacks weights"),
        ({"encoder.encoders.0.self_attn.pos_bias_u": None}, "lacks weights"),
        ({"adapter.weight": torch.ones(3)}, "no place: adapter.weight"),
    ],
)
def test_weights_that_do_not_fit(load, saved, change, words):
    with pytest.raises(UserError, match=words):
        load("vo", saved(small_official_weights("v1", "vo") | change))


def test_files_that_do_not_belong_to_the_checkpoint(load, saved, tmp_path):
    with pytest.raises(UserError, match="lists 10 tokens, but the checkpoint was trained with 18"):
        load("vo", saved(small_official_weights("v1", "vo", vocabulary=20)))
    with pytest.raises(UserError, match="has 20 tokens, but the checkpoint has 12"):
        load("vo", language_model=saved(small_language_model(vocabulary=20), "lm.pth"))
    with pytest.raises(UserError, match=r"is an Auto-AVSR checkpoint .*, not a language model"):
        load("vo", language_model=saved(small_official_weights("v1", "vo"), "other.pth"))
    (tmp_path / "unigram.model").write_bytes(b"\n\x0e\xff\xfe")
    with pytest.raises(UserError, match="is not a token list"):
        load("vo", tokenizer=tmp_path / "unigram.model")


def test_the_older_scheme_of_positions_is_refused(load, saved, tmp_path):
    checkpoint = saved(small_official_weights("v1", "vo"))
    (tmp_path / "model.json").write_text(json.dumps([80, 12, {"adim": 16, "rel_pos_type": "latest"}]))
    assert load("vo", checkpoint).modality == "vo"
    (tmp_path / "model.json").write_text(json.dumps({"adim": 16}))
    with pytest.raises(UserError, match="older scheme"):
        load("vo", checkpoint)


def test_an_official_checkpoint_asks_for_the_token_list(saved):
    assert FAMILY.default_files(saved(small_official_weights("main", "ao"))) == {"tokenizer": TOKEN_LIST}


def test_the_checksum_is_that_of_the_real_token_list(shared):
    assert TOKEN_LIST.endswith("#sha256=" + sha256(shared / "data/tokenizer/unigram5000_units.txt"))


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("avsrbench.training, avsrbench.recognizers.auto_avsr", {"torch"}),
        (
            "avsrbench.training.run, avsrbench.recognizers.auto_avsr.task",
            {"av", "ai_edge_litert", "cv2", "jiwer", "snakemake"},
        ),
    ],
)
def test_imports_stay_light(modules, unwanted):
    command = [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(command, text=True).split())
