"""Llama-AVSR checkpoints with stand-in weights, and a tokenizer that stands in for Llama's gated one."""

import json

from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import Whitespace

from tests.recognizers.auto_avsr_standins import SmallWeights
from tests.recognizers.av_hubert_standins import WIDTH, add_encoder, add_layer

END = 21
ADDED_MARKS = 5
SMALL_LLAMA = {"hidden_size": 32, "num_attention_heads": 4, "rms_norm_eps": 1e-5, "rope_theta": 500.0}
SMALL_VOCABULARY = 30


def write_base_model(folder, config, vocabulary):
    """What is needed of Llama's folder. The ids of the prompts and marks are those of the parity cases."""
    words = ["Transcribe", "speech", "and", "video", "to", "text", ".", *(f"w{n}" for n in range(7, vocabulary))]
    words[END], words[-2] = "<|end_of_text|>", "<|begin_of_text|>"
    tokenizer = Tokenizer(WordLevel({word: number for number, word in enumerate(words)}, unk_token=words[-1]))
    tokenizer.pre_tokenizer = Whitespace()
    tokenizer.add_special_tokens([words[END], words[-2]])
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def add_lora(weights, attention, width, value_width, rank):
    for letter, outputs in (("Q", width), ("V", value_width)):
        weights.linear(f"{attention}.lora_down_{letter}", rank, width, bias=False)
        weights.linear(f"{attention}.lora_up_{letter}", outputs, rank, bias=False, gain=0.3)


def add_projector(weights, stream, inputs, hidden, width):
    weights.linear(f"{stream}_proj.0", hidden, inputs)
    weights.linear(f"{stream}_proj.2", width, hidden)


def add_llama(weights, width, hidden, layers, vocabulary, rank):
    """Four queries share a key head, as in Llama 3."""
    weights.add("llm.model.embed_tokens.weight", (vocabulary + ADDED_MARKS, width), 1)
    for layer in (f"llm.model.layers.{number}" for number in range(layers)):
        for part, outputs in (("q", width), ("k", width // 4), ("v", width // 4), ("o", width)):
            weights.linear(f"{layer}.self_attn.{part}_proj", outputs, width, bias=False, gain=1.5)
        add_lora(weights, f"{layer}.self_attn", width, width // 4, rank)
        for part, shape in (("gate", (hidden, width)), ("up", (hidden, width)), ("down", (width, hidden))):
            weights.linear(f"{layer}.mlp.{part}_proj", *shape, bias=False)
        for norm in ("input_layernorm", "post_attention_layernorm"):
            weights.add(f"{layer}.{norm}.weight", [width], 0.1, mean=1.0)
    weights.add("llm.model.norm.weight", [width], 0.1, mean=1.0)
    weights.linear("llm.lm_head", vocabulary + ADDED_MARKS, width, bias=False, gain=3)


def small_weights(modality):
    weights, width = SmallWeights(), SMALL_LLAMA["hidden_size"]
    if modality != "vo":
        weights.linear("audio_encoder.conv1", WIDTH, 80, 3)
        weights.linear("audio_encoder.conv2", WIDTH, WIDTH, 3)
        weights.add("audio_encoder.embed_positions.weight", (1500, WIDTH), 0.1)
        add_layer(weights, "audio_encoder.layers.0")
        del weights["audio_encoder.layers.0.self_attn.k_proj.bias"]
        weights.norm("audio_encoder.layer_norm", WIDTH)
        add_projector(weights, "audio", 4 * WIDTH, 24, width)
    if modality != "ao":
        add_encoder(weights, "video_encoder")
        add_projector(weights, "video", 3 * WIDTH, 24, width)
    if modality == "vo":
        add_lora(weights, "video_encoder.encoder.layers.0.self_attn", WIDTH, WIDTH, rank=2)
    add_llama(weights, width, hidden=48, layers=2, vocabulary=SMALL_VOCABULARY, rank=2)
    return dict(weights)
