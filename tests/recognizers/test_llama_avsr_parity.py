"""Agreement with what the official code gave for each utterance alone, under stand-in weights."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from avsrbench import load_recognizer
from tests.recognizers.auto_avsr_standins import standin_clip, standin_weights
from tests.recognizers.llama_avsr_standins import ADDED_MARKS, END, write_base_model

VARIANTS = {"ao": "tiny_audio", "vo": "tiny_video", "av": "tiny_audiovisual"}


@pytest.fixture(scope="module", params=VARIANTS)
def variant(request, shared, tmp_path_factory):
    """The model, its clips, and the official outputs for them."""
    name, parity = VARIANTS[request.param], shared / "parity/llama_avsr"
    sizes, folder = json.loads((parity / "tiny_config.json").read_text()), tmp_path_factory.mktemp(name)
    checkpoint = folder / "model.pth"
    torch.save(standin_weights(parity, name), checkpoint)
    model = load_recognizer(
        "llama_avsr",
        request.param,
        device="cpu",
        checkpoint=checkpoint,
        tokenizer=write_base_model(folder / "llama", sizes["llama"], sizes["llama"]["vocab_size"] - ADDED_MARKS),
        whisper_heads=sizes["whisper_encoder"]["encoder_attention_heads"],
    )
    official = np.load(parity / f"{name}.npz")
    inputs = [[int(official[f"case{case}_{part}"]) for part in ("seed", "frames", "samples")] for case in range(4)]
    yield model, [standin_clip(*case) for case in inputs], official
    checkpoint.unlink()  # half a gigabyte, which pytest would keep


def assert_official(hypotheses, official):
    for case, hypothesis in enumerate(hypotheses):
        best = official[f"case{case}_nbest_tokens"][0].tolist()
        assert hypothesis.tokens == (best[: best.index(END)] if END in best else best)
        assert hypothesis.score == pytest.approx(official[f"case{case}_nbest_score"][0], abs=1e-4)
        assert hypothesis.truncated == (END not in best)


def test_each_clip_alone(variant):
    model, clips, official = variant
    assert_official([model.transcribe([clip])[0] for clip in clips], official)


def test_a_batch_of_mixed_lengths(variant):
    model, clips, official = variant
    assert_official(model.transcribe(clips), official)


@torch.inference_mode()
def test_prefix_and_first_token(variant):
    model, clips, official = variant
    unused = {"vo": {"audio": None}, "ao": {"video": None}, "av": {}}[model.modality]
    cases = (0, 3)
    prefixes = model.prefixes([replace(clips[case], **unused) for case in cases])
    first, _ = model.llama.start(prefixes)
    for row, case in enumerate(cases):
        np.testing.assert_allclose(prefixes[row], official[f"case{case}_prefix"], atol=1e-3)
        np.testing.assert_allclose(first[row], official[f"case{case}_first_logp"], atol=5e-3)
