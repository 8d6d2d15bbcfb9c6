"""AV-HuBERT checkpoints as fairseq writes them, with stand-in weights, and the inputs of the parity cases."""

import json
import sys
from types import ModuleType
from unittest import mock

import numpy as np
import torch

from avsrbench import Clip
from avsrbench.networks.checkpoints import read_checkpoint
from tests.recognizers.auto_avsr_standins import SmallWeights, standin_weights

PIECES = ["<s>", "<pad>", "</s>", "<unk>", *(start + letter for letter in "abcdefgh" for start in ("\u2581", ""))]
WIDTH = 16


def save_like_fairseq(path, weights, options, pieces=PIECES):
    """Pickle finds a class by importing its module, so one of fairseq's name exists while saving."""
    modules = {name: ModuleType(name) for name in ("fairseq", "fairseq.data", "fairseq.data.dictionary")}
    home = modules["fairseq.data.dictionary"]
    home.Dictionary = type("Dictionary", (), {"__module__": home.__name__})
    dictionary = home.Dictionary()
    vars(dictionary).update(symbols=pieces, bos_index=0, pad_index=1, eos_index=2, unk_index=3)
    with mock.patch.dict(sys.modules, modules):
        torch.save({"cfg": options, "model": dict(weights), "task_state": {"target_dictionary": dictionary}}, path)
    return path


def parity_checkpoint(parity, size, path):
    """The vocabulary comes from a file that fairseq's trainer wrote."""
    pieces = read_checkpoint(parity / "container_without_weights.pt")["task_state"]["target_dictionary"].state[
        "symbols"
    ]
    options = json.loads((parity / f"{size}.config.json").read_text())
    return save_like_fairseq(path, standin_weights(parity, size), options, pieces)


def parity_clip(seed, frames, samples):
    random = np.random.RandomState(seed)
    blocks = random.randint(0, 192, size=(frames, 3, 3)).repeat(32, axis=1).repeat(32, axis=2)
    video = blocks + random.randint(0, 24, size=(frames, 96, 96))
    period, amplitude = (
        random.randint(*bounds, size=-(-samples // 640)).repeat(640)[:samples] for bounds in ((3, 40), (200, 8000))
    )
    sawtooth = amplitude * (np.arange(samples) % period) // period - amplitude // 2
    return Clip(video.astype(np.uint8), (sawtooth + random.randint(-100, 101, size=samples)).astype(np.int16))


def add_layer(weights, name, attentions=("self_attn",)):
    """As fairseq and Whisper both name a Transformer layer."""
    for attention in attentions:
        for part in ("q", "k", "v", "out"):
            weights.linear(f"{name}.{attention}.{part}_proj", WIDTH, WIDTH, gain=1.5)
        weights.norm(f"{name}.{attention}_layer_norm", WIDTH)
    weights.linear(f"{name}.fc1", 24, WIDTH)
    weights.linear(f"{name}.fc2", WIDTH, 24)
    weights.norm(f"{name}.final_layer_norm", WIDTH)


def add_encoder(weights, name):
    resnet = f"{name}.feature_extractor_video.resnet"
    weights.resnet(resnet, "video")
    weights.add(f"{resnet}.frontend3D.2.weight", [4], 0.1, mean=0.5)
    for block, channels in (("1.0", 4), ("1.1", 4), ("2.0", 8), ("2.1", 8)):
        for activation in ("relu1", "relu2"):
            weights.add(f"{resnet}.trunk.layer{block}.{activation}.weight", [channels], 0.1, mean=0.5)
    weights.add(f"{name}.mask_emb", [104], 1)
    weights.linear(f"{name}.feature_extractor_video.proj", WIDTH, 8)
    weights.linear(f"{name}.feature_extractor_audio.proj", WIDTH, 104)
    weights.norm(f"{name}.layer_norm", 2 * WIDTH)
    weights.linear(f"{name}.post_extract_proj", WIDTH, 2 * WIDTH)
    weights.add(f"{name}.encoder.pos_conv.0.weight_v", (WIDTH, 4, 8), 1)
    weights.add(f"{name}.encoder.pos_conv.0.weight_g", (1, 1, 8), 0.1, mean=1.0)
    weights.add(f"{name}.encoder.pos_conv.0.bias", [WIDTH], 0.1)
    add_layer(weights, f"{name}.encoder.layers.0")
    weights.norm(f"{name}.encoder.layer_norm", WIDTH)


def small_weights():
    weights = SmallWeights()
    add_encoder(weights, "encoder.w2v_model")
    weights.linear("decoder.embed_tokens", len(PIECES), WIDTH, bias=False, gain=2)
    for layer in range(2):
        add_layer(weights, f"decoder.layers.{layer}", ("self_attn", "encoder_attn"))
    weights.norm("decoder.layer_norm", WIDTH)
    weights["decoder.layer_norm.weight"] *= -1  # or the tied output layer would favour the last token for ever
    return weights
