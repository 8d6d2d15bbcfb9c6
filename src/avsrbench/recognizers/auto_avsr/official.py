"""Reads the official checkpoints of every release, their token list and their language model."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from avsrbench.errors import UserError
from avsrbench.networks.checkpoints import (
    Weights,
    count_numbered,
    load_network,
    read_checkpoint,
    reading_sizes,
    renamed,
    weights_in,
    wrong_kind,
)
from avsrbench.recognizers.auto_avsr.network import LanguageModel, Network
from avsrbench.recognizers.auto_avsr.sizes import Sizes
from avsrbench.records import Modality
from avsrbench.units import read_units

_HEAD_WIDTH = 64  # of the language model, whose weights do not show it

_LAYER_NAMES = (
    (r"\.self_attn\.", ".attention."),
    (r"\.src_attn\.", ".cross_attention."),
    (r"\.linear_q\.", ".query."),
    (r"\.linear_k\.", ".key."),
    (r"\.linear_v\.", ".value."),
    (r"\.linear_out\.", ".output."),
    (r"\.linear_pos\.", ".position."),
    (r"\.pos_bias_u$", ".content_bias"),
    (r"\.pos_bias_v$", ".position_bias"),
    (r"\.(w_1|fc1|pointwise_cov1)\.", ".expand."),
    (r"\.(w_2|fc2|pointwise_cov2)\.", ".contract."),
    (r"\.feed_forward_macaron\.", ".first_feed_forward."),
    (r"\.conv_module\.", ".convolution."),
    (r"\.depthwise_conv\.", ".depthwise."),
    (r"\.norm_ff_macaron\.", ".first_feed_forward_norm."),
    (r"\.(norm_mha|norm1)\.", ".attention_norm."),
    (r"\.norm2\.", ".cross_attention_norm."),
    (r"\.norm_conv\.", ".convolution_norm."),
    (r"\.(norm_ff|norm3)\.", ".feed_forward_norm."),
    (r"\.(norm_final|after_norm)\.", ".norm."),
    (r"\.(encoders|decoders)\.", ".layers."),
)
_LANGUAGE_MODEL_NAMES = (
    (r"^embed\.", "embedding."),
    (r"^encoder\.embed\.", "projection."),
    (r"^encoder\.", "transformer."),
    (r"^decoder\.", "output."),
    *_LAYER_NAMES,
)


def _network_names(modality: Modality) -> tuple[tuple[str, str], ...]:
    return (
        (r"^model\.", ""),  # as the official trainer saves them
        # The main branch keeps these two outside the encoder; the older releases keep them inside.
        (r"^frontend\.", "encoder.frontend."),
        (r"^proj_encoder\.", "encoder.embed.0."),
        (r"^encoder\.", "audio." if modality == "ao" else "video."),
        (r"^aux_encoder\.", "audio."),
        (r"^(video|audio)\.embed\.0\.", r"\1.projection."),
        (r"^(video|audio)\.(encoders|after_norm)\.", r"\1.conformer.\2."),
        (r"\.(frontend3D\.0|trunk\.conv1)\.", ".stem."),
        (r"\.(frontend3D\.1|trunk\.bn1)\.", ".stem_norm."),
        (r"^fusion\.bn1\.", "fusion.norm."),
        (r"^decoder\.embed\.0\.", "decoder.embedding."),
        (r"^decoder\.(decoders|after_norm)\.", r"decoder.transformer.\1."),
        (r"^decoder\.output_layer\.", "decoder.output."),
        (r"^ctc\.ctc_lo\.", "ctc."),
        *_LAYER_NAMES,
    )


def load_official(path: Path, device: str, dtype: torch.dtype = torch.float32) -> Network:
    """The layout, modality and sizes all follow from the names and shapes of the weights."""
    weights = weights_in(read_checkpoint(path))
    if not any(name.endswith("ctc.ctc_lo.weight") for name in weights):
        raise wrong_kind(path, weights, "an Auto-AVSR checkpoint")
    _refuse_older_positions(path)
    modality = _modality(weights)
    weights = renamed(weights, _network_names(modality))
    with reading_sizes(path):
        build = partial(Network, modality, len(weights["ctc.weight"]), _sizes(weights, modality))
    return load_network(build, weights, path, device, dtype)


def load_language_model(path: Path, vocabulary: int, device: str, dtype: torch.dtype = torch.float32) -> LanguageModel:
    weights = weights_in(read_checkpoint(path))
    if not {"embed.weight", "decoder.weight"} <= weights.keys():
        raise wrong_kind(path, weights, "a language model for Auto-AVSR")
    weights = renamed(weights, _LANGUAGE_MODEL_NAMES)
    with reading_sizes(path):
        tokens, embedding = weights["embedding.weight"].shape
        hidden, width = weights["transformer.layers.0.feed_forward.expand.weight"].shape
    if tokens != vocabulary:
        raise UserError(f"The language model {path} has {tokens} tokens, but the checkpoint has {vocabulary}.")
    heads, layers = max(1, width // _HEAD_WIDTH), count_numbered(weights, "transformer.layers.")
    return load_network(
        partial(LanguageModel, tokens, embedding, width, heads, hidden, layers), weights, path, device, dtype
    )


def read_token_list(path: Path, vocabulary: int) -> list[str]:
    """The text of each token. The blank and the end mark have none."""
    pieces = read_units(path).values()
    if len(pieces) + 2 != vocabulary:
        raise UserError(f"{path} lists {len(pieces)} tokens, but the checkpoint was trained with {vocabulary - 2}.")
    return ["", *pieces, ""]


def _modality(weights: Weights) -> Modality:
    if any("aux_encoder." in name for name in weights):
        return "av"
    return "vo" if any("frontend3D." in name for name in weights) else "ao"


def _sizes(weights: Weights, modality: Modality) -> Sizes:
    def widths(stream: str) -> list[int]:
        stages = range(1, count_numbered(weights, f"{stream}.frontend.trunk.layer") + 1)
        return [len(weights[f"{stream}.frontend.trunk.layer{stage}.0.conv1.weight"]) for stage in stages]

    stream = "audio" if modality == "ao" else "video"
    layer = f"{stream}.conformer.layers.0"
    hidden, width = weights[f"{layer}.feed_forward.expand.weight"].shape
    sizes = Sizes(
        width=width,
        heads=len(weights[f"{layer}.attention.content_bias"]),
        hidden=hidden,
        encoder_layers=count_numbered(weights, f"{stream}.conformer.layers."),
        decoder_layers=count_numbered(weights, "decoder.transformer.layers."),
        convolution_kernel=weights[f"{layer}.convolution.depthwise.weight"].shape[2],
        resnet_depth=count_numbered(weights, f"{stream}.frontend.trunk.layer1."),
        video_widths=widths("video") or Sizes.video_widths,
        audio_widths=widths("audio") or Sizes.audio_widths,
    )
    return replace(sizes, fusion_hidden=len(weights["fusion.expand.weight"])) if modality == "av" else sizes


def _refuse_older_positions(checkpoint: Path) -> None:
    """VSRML has a second scheme of relative positions with the same weights, and only `model.json` tells."""
    try:
        stored = json.loads(checkpoint.with_suffix(".json").read_bytes())
    except (OSError, ValueError):
        return
    for options in stored if isinstance(stored, list) else [stored]:
        if isinstance(options, dict) and "adim" in options and options.get("rel_pos_type") != "latest":
            raise UserError(
                f"{checkpoint.with_suffix('.json')} does not set rel_pos_type to 'latest', so {checkpoint.name} uses "
                "an older scheme of relative positions, which is not implemented."
            )
