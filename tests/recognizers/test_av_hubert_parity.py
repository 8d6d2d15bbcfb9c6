"""Agreement with what the official code gave for each utterance alone, under stand-in weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from avsrbench import load_recognizer
from avsrbench.recognizers.av_hubert.inputs import batch_inputs, stacked_filter_banks
from tests.recognizers.av_hubert_standins import parity_checkpoint, parity_clip

STREAMS = {"vo": "video", "ao": "audio", "av": "both"}


@pytest.fixture(scope="module", params=["tiny", pytest.param("large", marks=pytest.mark.slow)])
def checkpoint(request, shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("av_hubert") / f"{request.param}.pt"
    yield parity_checkpoint(shared / "parity/av_hubert", request.param, path)
    path.unlink()  # two gigabytes, which pytest would keep


@pytest.fixture(params=STREAMS)
def modality(request):
    return request.param


@pytest.fixture
def groups(shared, checkpoint, modality):
    """For each set of search settings: the model, its clips, and the official outputs for them."""
    by_settings = {}
    for path in sorted(shared.glob(f"parity/av_hubert/{checkpoint.stem}_*_{STREAMS[modality]}.npz")):
        case = np.load(path)
        by_settings.setdefault((int(case["beam"]), float(case["lenpen"]), int(case["min_len"])), []).append(case)
    assert len(by_settings[50, 1.0, 1]) >= 3
    return [
        (
            load_recognizer(
                "av_hubert",
                modality,
                device="cpu",
                checkpoint=checkpoint,
                beam=beam,
                length_penalty=penalty,
                min_tokens=least,
            ),
            [parity_clip(*(int(case[name]) for name in ("seed", "frames", "samples"))) for case in cases],
            cases,
        )
        for (beam, penalty, least), cases in by_settings.items()
    ]


def assert_official(hypothesis, case, modality):
    best = case["nbest_tokens"][0, : case["nbest_lengths"][0] - 1].tolist()
    assert hypothesis.tokens == best
    assert hypothesis.text == case["best_text"]
    assert hypothesis.score == pytest.approx(case["nbest_scores"][0], abs=1e-4)
    assert hypothesis.truncated == (len(best) == (case["frames"] if modality == "vo" else 104))


def test_each_clip_alone(groups, modality):
    for model, clips, cases in groups:
        for clip, case in zip(clips, cases, strict=True):
            assert_official(model.transcribe([clip])[0], case, modality)


def test_a_batch_of_mixed_lengths(groups, modality):
    for model, clips, cases in groups:
        company = [parity_clip(0, 30, 30 * 640)] if len(clips) == 1 else []
        for hypothesis, case in zip(model.transcribe(clips + company), cases, strict=False):
            assert_official(hypothesis, case, modality)


@torch.inference_mode()
def test_features_and_encoder_output(groups, modality):
    model, clips, cases = groups[0]
    unused = {"vo": {"audio": None}, "ao": {"video": None}, "av": {}}[modality]
    inputs = batch_inputs([replace(clip, **unused) for clip in clips], "cpu", torch.float32)
    for clip, encoded, frames, case in zip(clips, model.network.encoder(inputs), inputs.lengths, cases, strict=True):
        np.testing.assert_allclose(encoded[:frames, :64], case["encoder_out"], atol=1e-4)
        if modality == "ao":
            np.testing.assert_allclose(stacked_filter_banks(clip.audio), case["fbank_stacked"], atol=1e-4)
