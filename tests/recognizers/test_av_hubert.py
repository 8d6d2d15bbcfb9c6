"""AV-HuBERT on a small checkpoint, which needs no test data."""

import os

import numpy as np
import pytest
import torch

from avsrbench import Clip, load_recognizer
from avsrbench.errors import UserError
from avsrbench.networks.padding import within
from avsrbench.recognizers.av_hubert import FAMILY
from avsrbench.recognizers.av_hubert.inputs import batch_inputs
from avsrbench.recognizers.av_hubert.network import END, PAD, _position
from avsrbench.records import MODALITIES
from tests.recognizers.auto_avsr_standins import small_official_weights, standin_clip
from tests.recognizers.av_hubert_standins import save_like_fairseq, small_weights

CLIPS = [standin_clip(*case) for case in ((1, 9, 5000), (2, 20, 13500), (3, 1, 1), (4, 6, 3840))]

# If these change, raise the family's version, so that stored hypotheses are made again.
GOLDEN_VERSION = 1
GOLDEN = {
    "vo": ("d addddddd", -1.17009),
    "ao": ("d fd dd fd fd", -0.88664),
    "av": ("d dddddddd", -0.94087),
}


@pytest.fixture
def load(tmp_path):
    def load(modality="av", weights=None, options=None, **settings):
        path = save_like_fairseq(tmp_path / f"{len(list(tmp_path.iterdir()))}.pt", weights or small_weights(), options)
        return load_recognizer("av_hubert", modality, device="cpu", checkpoint=path, **{"beam": 4} | settings)

    return load


@pytest.mark.parametrize("modality", MODALITIES)
def test_golden_hypotheses(load, modality):
    [best] = load(modality, beam=None, max_tokens=9).transcribe(CLIPS[:1])
    text, score = GOLDEN[modality]
    assert (FAMILY.version, best.text, best.score) == (GOLDEN_VERSION, text, pytest.approx(score, abs=1e-4))


@pytest.mark.parametrize("modality", MODALITIES)
def test_a_hypothesis_does_not_depend_on_its_batch(load, modality):
    model = load(modality)
    for clip, together in zip(CLIPS, model.transcribe(CLIPS), strict=True):
        [alone] = model.transcribe([clip])
        assert (together.tokens, together.score) == (alone.tokens, pytest.approx(alone.score, abs=1e-4))


@torch.inference_mode()
def plain_search(model, clip, limit):
    """The official rules on Python lists, with no cache and no early stop."""
    decoder, (beam, penalty, fewest) = model.network.decoder, vars(model.settings).values()
    inputs = batch_inputs([clip], "cpu", torch.float32)
    memory = decoder.transformer.remember(model.network.encoder(inputs), within(inputs.lengths, len(clip.video)))
    running, finished = [(0.0, [])], []
    while running and len(finished) < beam:
        candidates = []
        for total, tokens in running:
            x = decoder.embedding(torch.tensor([END, *tokens]))
            x = x + torch.stack([_position(2 + index, x) for index in range(len(x))])
            logits = decoder.transformer(x[None], causal=True, memory=memory)[0, -1] @ decoder.embedding.weight.T
            gains = logits.log_softmax(0).tolist()
            banned = {PAD, END} if len(tokens) < fewest else {PAD}
            allowed = {END} if len(tokens) == limit else set(range(len(gains))) - banned
            candidates += [(total + gains[token], [*tokens, token]) for token in allowed]
        candidates.sort(reverse=True)
        finished += [
            (total / len(tokens) ** penalty, tokens) for total, tokens in candidates[:beam] if tokens[-1] == END
        ]
        running = [candidate for candidate in candidates if candidate[1][-1] != END][:beam]
    return max(finished)


@pytest.mark.parametrize(("beam", "penalty", "fewest"), [(1, 1, 1), (3, 0, 0), (5, 0.5, 3), (6, 1, 1), (25, 2, 1)])
def test_the_search_follows_the_official_rules(load, beam, penalty, fewest):
    model = load(beam=beam, length_penalty=penalty, min_tokens=fewest, max_tokens=7)
    for clip, best in zip(CLIPS, model.transcribe(CLIPS), strict=True):
        score, tokens = plain_search(model, clip, limit=7)
        assert (best.tokens, best.score) == (tokens[:-1], pytest.approx(score, abs=1e-4))


@pytest.mark.parametrize(
    ("modality", "frames", "limit"), [("vo", 1, 1), ("vo", 9, 9), ("av", 1, 104), ("ao", 500, 104), ("av", 760, 760)]
)
def test_the_token_limit_is_flagged_and_grows_beyond_the_official_lengths(load, modality, frames, limit):
    [best] = load(modality, beam=1, min_tokens=10_000).transcribe([standin_clip(0, frames)])
    assert (len(best.tokens), best.truncated) == (limit, True)


def test_the_end_of_a_long_clip_is_heard(load):
    audio, model = standin_clip(0, 800).audio, load("ao", max_tokens=5)
    whole, muted = model.transcribe([Clip(audio=audio), Clip(audio=np.append(audio[:-16_000], audio[:16_000] * 0))])
    assert abs(whole.score - muted.score) > 1e-4


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_is_close(load, precision):
    exact, rough = (load(precision=name, max_tokens=4) for name in ("float32", precision))
    assert {str(weight.dtype) for weight in rough.network.parameters()} == {f"torch.{precision}"}
    assert rough.transcribe(CLIPS[:1])[0].score == pytest.approx(exact.transcribe(CLIPS[:1])[0].score, abs=0.1)


def test_an_overflow_is_not_an_empty_hypothesis(load):
    weights = small_weights()
    weights["decoder.layers.0.fc1.weight"] *= 1e6
    with pytest.raises(UserError, match=r"not finite.*bfloat16"):
        load(weights=weights, precision="float16").transcribe(CLIPS[:1])


def test_an_untied_output_layer_is_used(load):
    weights = small_weights()
    weights["decoder.embed_out"] = torch.zeros_like(weights["decoder.embed_tokens.weight"])
    [best] = load(weights=weights, max_tokens=3).transcribe(CLIPS[:1])
    assert best.score == pytest.approx(-np.log(len(weights["decoder.embed_out"])))


def test_a_stream_that_fine_tuning_lacked_is_warned_of(load, caplog):
    load("vo", options={"task": {"modalities": ["video"]}})
    assert not caplog.text
    load("av", options={"task": {"modalities": ["video"]}})
    assert "fine-tuned without audio" in caplog.text


def test_a_foreign_class_is_refused_by_name_and_nothing_runs(load, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "ran"),)

    with pytest.raises(UserError, match=r"os\.makedirs"):
        load(options={"hook": MakesFolder()})
    assert not (tmp_path / "ran").exists()


def without(part):
    return {name: value for name, value in small_weights().items() if part not in name}


@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [
        (small_official_weights("main", "vo"), None, "is an Auto-AVSR checkpoint"),
        (
            {name.removeprefix("encoder.w2v_model."): value for name, value in without("decoder").items()},
            None,
            "pre-trained",
        ),
        (without("decoder"), None, "without a decoder"),
        (without("pos_conv"), None, "lacks weights"),
        (None, {"task": {"normalize": False}}, r"task\.normalize = False"),
    ],
)
def test_other_checkpoints_are_explained(load, weights, options, message):
    with pytest.raises(UserError, match=message):
        load(weights=weights, options=options)


def test_weights_without_their_vocabulary_are_explained(tmp_path):
    torch.save(dict(small_weights()), tmp_path / "bare.pt")
    with pytest.raises(UserError, match="holds no vocabulary"):
        load_recognizer("av_hubert", "vo", checkpoint=tmp_path / "bare.pt")
