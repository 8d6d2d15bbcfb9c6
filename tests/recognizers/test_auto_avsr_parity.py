"""Agreement with what the official code gave at full size, under stand-in weights."""

from functools import cache

import numpy as np
import pytest
import torch

from avsrbench import Clip, load_recognizer
from avsrbench.recognizers.auto_avsr.inputs import batch_inputs
from tests.recognizers.auto_avsr_standins import CASES, standin_clip, standin_weights

VARIANTS = [
    pytest.param(("main_video", "vo"), id="main_video"),
    pytest.param(("v1_audio", "ao"), id="v1_audio"),
    pytest.param(("main_audio", "ao"), id="main_audio", marks=pytest.mark.slow),
    pytest.param(("v1_video", "vo"), id="v1_video", marks=pytest.mark.slow),
    pytest.param(("v1_video_lm", "vo"), id="v1_video_lm", marks=pytest.mark.slow),
    pytest.param(("v1_audiovisual", "av"), id="v1_audiovisual", marks=pytest.mark.slow),
]


@cache
def clips():
    return [standin_clip(*case) for case in CASES]


@pytest.fixture(scope="module", params=VARIANTS)
def variant(request, shared, tmp_path_factory):
    """The model, and the official outputs for it."""
    name, modality = request.param
    parity, folder = shared / "parity/auto_avsr", tmp_path_factory.mktemp(name)
    tables = {"checkpoint": name.removesuffix("_lm")} | ({"language_model": "lm"} if name.endswith("_lm") else {})
    files = {role: folder / f"{table}.pth" for role, table in tables.items()}
    for role, table in tables.items():
        torch.save(standin_weights(parity, table), files[role])
    tokenizer = shared / "data/tokenizer/unigram5000_units.txt"
    yield (
        load_recognizer("auto_avsr", modality, device="cpu", tokenizer=tokenizer, **files),
        np.load(parity / f"{name}.npz"),
    )
    for path in files.values():
        path.unlink()  # a gigabyte or two, which pytest would keep


def assert_official(hypotheses, official):
    for case, hypothesis in enumerate(hypotheses):
        best = official[f"case{case}_nbest_tokens"][0]
        assert hypothesis.tokens == [token for token in best if token not in (-1, 5048)]
        assert hypothesis.text == official[f"case{case}_text"]
        assert hypothesis.score == pytest.approx(official[f"case{case}_nbest_score"][0], abs=5e-3)
        assert hypothesis.truncated == (len(hypothesis.tokens) == len(official[f"case{case}_encoder"]))


def test_each_clip_alone(variant):
    model, official = variant
    assert_official([model.transcribe([clip])[0] for clip in clips()], official)


def test_a_batch_of_mixed_lengths(variant):
    model, official = variant
    assert_official(model.transcribe(clips()), official)


@torch.inference_mode()
def test_encoder_and_ctc_outputs(variant):
    model, official = variant
    cases = (0, 3)
    streams = [
        Clip(None if model.modality == "ao" else clip.video, None if model.modality == "vo" else clip.audio)
        for clip in (clips()[case] for case in cases)
    ]
    inputs = batch_inputs(streams, model.network.sizes, "cpu", model.preprocessing)
    encoded = model.network.encode(inputs)
    ctc = model.network.ctc_log_probabilities(encoded)
    for row, (case, frames) in enumerate(zip(cases, inputs.lengths, strict=True)):
        np.testing.assert_allclose(encoded[row, :frames, ::8], official[f"case{case}_encoder"], atol=2e-4)
        np.testing.assert_allclose(ctc[row, :frames, ::104], official[f"case{case}_ctc_logp"], atol=1e-3)
