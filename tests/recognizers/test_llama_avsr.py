"""Llama-AVSR on a small checkpoint, which needs no test data."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import LlamaForCausalLM, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from avsrbench import Clip, load_recognizer
from avsrbench.errors import UserError
from avsrbench.provenance import sha256
from avsrbench.recognizers.llama_avsr import FAMILY
from avsrbench.recognizers.llama_avsr.search import sampling_gains, search
from avsrbench.records import MODALITIES
from tests.recognizers import av_hubert_standins
from tests.recognizers.auto_avsr_standins import standin_clip
from tests.recognizers.llama_avsr_standins import END, SMALL_LLAMA, SMALL_VOCABULARY, small_weights, write_base_model

CLIPS = [standin_clip(*case) for case in ((1, 10, 5000), (2, 20, 13500), (3, 1, 1), (4, 6, 3840))]

# If these change, raise the family's version, so that stored hypotheses are made again.
GOLDEN_VERSION = 1
GOLDEN = {
    ("vo", False): ("speech speech speech speech speech", -0.52207),
    ("ao", False): ("text w17 text w17 w17 w17 w17 w17", -0.53514),
    ("av", False): ("w9 w10 w17 speech w8 text", -0.55811),
    ("av", True): ("text w24 w19 w29 w29 w17 w24 w15", -0.46261),
}


@pytest.fixture
def load(tmp_path):
    def load(modality="vo", weights=None, config=SMALL_LLAMA, vocabulary=SMALL_VOCABULARY, **settings):
        files = {
            "checkpoint": tmp_path / f"{len(list(tmp_path.glob('*.pth')))}.pth",
            "tokenizer": write_base_model(tmp_path / "llama", config, vocabulary),
        }
        torch.save(weights or small_weights(modality), files["checkpoint"])
        return load_recognizer("llama_avsr", modality, device="cpu", **files | {"max_tokens": 8} | settings)

    return load


@pytest.mark.parametrize(("modality", "sample"), GOLDEN)
def test_golden_hypotheses(load, modality, sample):
    [best] = load(modality, sample=sample, temperature=2).transcribe(CLIPS[:1])
    text, score = GOLDEN[modality, sample]
    assert (FAMILY.version, best.text, best.score) == (GOLDEN_VERSION, text, pytest.approx(score, abs=1e-4))


@pytest.mark.parametrize("sample", [False, True])
@pytest.mark.parametrize("modality", MODALITIES)
def test_a_hypothesis_does_not_depend_on_its_batch(load, modality, sample):
    model, clips = load(modality, sample=sample, beam=3, temperature=2, max_tokens=None), [*CLIPS, standin_clip(5, 110)]
    for clip, together in zip(clips, model.transcribe(clips), strict=True):
        [alone] = model.transcribe([clip])
        assert (together.tokens, together.score) == (alone.tokens, pytest.approx(alone.score, abs=1e-4))


@pytest.mark.parametrize(("beam", "penalty"), [(1, 1.0), (4, 0.0), (6, 0.5), (15, 1.0)])
@torch.inference_mode()
def test_the_search_agrees_with_transformers(load, beam, penalty):
    model = load(beam=beam, length_penalty=penalty)
    stock = LlamaForCausalLM(model.llama.config).eval()
    stock.load_state_dict(
        {name if "lm_head" in name else f"model.{name}": value for name, value in model.llama.state_dict().items()}
    )
    options = {
        "num_beams": beam,
        "length_penalty": penalty,
        "max_new_tokens": 8,
        "eos_token_id": END,
        "pad_token_id": END,
    }
    for prefix, best in zip(model.prefixes(CLIPS), model.transcribe(CLIPS), strict=True):
        [tokens] = stock.generate(inputs_embeds=prefix[None], **options).tolist()
        assert (best.tokens, best.truncated) == ([token for token in tokens if token != END], END not in tokens)


def test_sampling_filters_as_transformers_does(load):
    scores = (
        torch.randn(20, 200, generator=torch.Generator().manual_seed(0)) * torch.arange(1, 21)[:, None] / 3
    ).log_softmax(1)
    gains, tokens = sampling_gains(scores, load().settings)
    for warper in (TemperatureLogitsWarper(0.6), TopKLogitsWarper(50), TopPLogitsWarper(0.9, min_tokens_to_keep=2)):
        scores = warper(None, scores)
    torch.testing.assert_close(torch.full_like(scores, -torch.inf).scatter(1, tokens, gains), scores)


@torch.inference_mode()
def test_tokens_are_drawn_by_their_probability(load):
    model, draws = load(beam=1, temperature=2, top_p=1), 2000
    prefix = model.llama.embed([0, 3])
    winners = search(model.llama, [prefix] * draws, [1] * draws, END, model.settings, seeds=range(draws))
    counts, expected = (
        Counter(winner.tokens[0] for winner in winners),
        (model.llama.start([prefix])[0][0] / 2).softmax(0),
    )
    np.testing.assert_allclose([counts[token] / draws for token in range(len(expected))], expected, atol=0.03)


def test_the_seed_decides_the_sample(load):
    first, again, other = (load(sample=True, seed=seed, beam=2, temperature=3).transcribe(CLIPS) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("frames", "max_tokens", "limit"), [(1, None, 32), (800, None, 256), (800, 32, 32)])
def test_the_token_limit_is_flagged_and_grows_with_the_clip(load, frames, max_tokens, limit):
    weights = small_weights("ao")
    weights["llm.lm_head.weight"][END] = 0  # never the likeliest
    [best] = load("ao", weights, beam=1, max_tokens=max_tokens).transcribe([standin_clip(0, frames)])
    assert (len(best.tokens), best.truncated) == (limit, True)


@torch.inference_mode()
def test_sound_beyond_whispers_window_is_heard(load):
    audio = standin_clip(0, 800).audio
    reversed_end = np.append(audio[:480_000], audio[480_000:][::-1])
    one, other = load("ao").branches["audio"]([Clip(audio=audio), Clip(audio=reversed_end)])
    assert len(one) == 32 * 50 // 4
    assert ((one - other).abs().amax(1) > 1e-3).tolist() == [False] * (30 * 50 // 4) + [True] * (2 * 50 // 4)


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_is_close(load, precision):
    exact, rough = (load("av", precision=name, max_tokens=2) for name in ("float32", precision))
    assert {str(weight.dtype) for weight in (*rough.llama.parameters(), *rough.branches.parameters())} == {
        f"torch.{precision}"
    }
    assert rough.transcribe(CLIPS[:1])[0].score == pytest.approx(exact.transcribe(CLIPS[:1])[0].score, abs=0.15)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mapped files")
def test_loading_maps_the_weights_and_merging_leaves_the_file_alone(load, tmp_path):
    path = tmp_path / "published.pt"
    torch.save({name: value.bfloat16() for name, value in small_weights("av").items()}, path)
    before = sha256(path)
    model = load("av", checkpoint=path, precision="bfloat16")
    [mapping] = (line.split()[0] for line in Path("/proc/self/maps").read_text().splitlines() if str(path) in line)
    mapped = range(*(int(address, 16) for address in mapping.split("-")))
    weights = [*model.llama.named_parameters(), *model.branches.named_parameters()]
    copied = [name for name, weight in weights if weight.data_ptr() not in mapped]
    # The video convolutions, a thousandth of the published model, are rearranged or normalised.
    assert [name for name in copied if ".resnet." not in name] == ["video.encoder.positions.weight"]
    assert sha256(path) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": small_weights("av")}, r"for audio and video \(av\), but the modality 'vo'"),
        ({"weights": dict(av_hubert_standins.small_weights())}, "is an AV-HuBERT checkpoint"),
        ({"weights": small_weights("vo") | {"video_proj.3.weight": torch.ones(32)}}, "not supported.*average pooling"),
        ({"weights": small_weights("vo") | {"path": Path()}}, r"pathlib\.\S*Path"),
        ({"vocabulary": 40}, "has 35 tokens, but the tokenizer .* has 45"),
        ({"config": SMALL_LLAMA | {"hidden_size": 64}}, "is 32 wide, but .* describes one of width 64"),
        ({"config": {}}, "does not describe a Llama"),
        ({"tokenizer": None}, "name a `tokenizer`"),
        ({"tokenizer": __file__}, "cannot be read as Llama's tokenizer"),
        ({"modality": "ao", "whisper_heads": 3}, "does not divide"),
    ],
)
def test_mistakes_are_explained(load, options, message):
    with pytest.raises(UserError, match=message):
        load(**options)


def test_without_a_config_the_base_is_llama_3_1(load, tmp_path):
    """One layer of the real width, whose weights take no room because each repeats one number."""
    shapes = {
        "q_proj": (4096, 4096), "k_proj": (1024, 4096), "v_proj": (1024, 4096), "o_proj": (4096, 4096),
        "gate_proj": (8, 4096), "up_proj": (8, 4096), "down_proj": (4096, 8),
        "embed_tokens": (35, 4096), "lm_head": (35, 4096),
    }  # fmt: skip
    weights = {
        name: torch.ones(()).expand(shapes.get(name.split(".")[-2], [4096])) if name.startswith("llm.") else value
        for name, value in small_weights("vo").items()
        if "lora" not in name and "layers.1." not in name
    }
    folder = write_base_model(tmp_path / "tokenizer_alone", {}, SMALL_VOCABULARY)
    (folder / "config.json").unlink()
    config = load("vo", weights, tokenizer=folder / "tokenizer.json").llama.config
    assert (config.num_attention_heads, config.num_key_value_heads, config.num_hidden_layers) == (32, 8, 1)
    assert (config.rope_parameters["rope_type"], config.rope_parameters["rope_theta"]) == ("llama3", 500_000)
