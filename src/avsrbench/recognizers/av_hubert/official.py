"""Reads fairseq's checkpoints of AV-HuBERT, without fairseq."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from avsrbench.errors import UserError
from avsrbench.networks.checkpoints import (
    Weights,
    count_numbered,
    load_network,
    read_checkpoint,
    reading_sizes,
    renamed,
    under,
    weights_in,
    wrong_kind,
)
from avsrbench.recognizers.av_hubert.inputs import WINDOWS_PER_FRAME
from avsrbench.recognizers.av_hubert.network import EncoderSizes, Network, StackSizes

_ENCODER = "encoder.w2v_model."
_HEAD_WIDTH = 64  # of the Base and Large encoders
_DECODER_HEADS = 4  # fairseq stores no setting that has its default value
_UNUSED = ("mask_emb", "label_embs_concat", "final_proj.", "embed_positions._float_tensor")

_LAYER_NAMES = (
    (r"\.self_attn\.", ".attention."),
    (r"\.encoder_attn\.", ".cross_attention."),
    (r"\.q_proj\.", ".query."),
    (r"\.k_proj\.", ".key."),
    (r"\.v_proj\.", ".value."),
    (r"\.out_proj\.", ".output."),
    (r"\.self_attn_layer_norm\.", ".attention_norm."),
    (r"\.encoder_attn_layer_norm\.", ".cross_attention_norm."),
    (r"\.final_layer_norm\.", ".feed_forward_norm."),
    (r"\.fc1\.", ".feed_forward.expand."),
    (r"\.fc2\.", ".feed_forward.contract."),
)
_ENCODER_NAMES = (
    (r"^feature_extractor_(audio|video)\.proj\.", r"\1_projection."),
    (r"^feature_extractor_video\.", ""),
    (r"\.frontend3D\.0\.", ".stem."),
    (r"\.frontend3D\.1\.", ".stem_norm."),
    (r"\.frontend3D\.2\.", ".stem_activation."),
    (r"\.relu(\d)\.", r".activation\1."),
    (r"^layer_norm\.", "fusion_norm."),
    (r"^post_extract_proj\.", "fusion."),
    (r"^encoder\.pos_conv\.0\.", "positions."),
    (r"^encoder\.layer_norm\.", "transformer.norm."),
    (r"^encoder\.", "transformer."),
    *_LAYER_NAMES,
)
_DECODER_NAMES = (
    (r"^embed_tokens\.", "embedding."),
    (r"^embed_out$", "output.weight"),
    (r"^layer_norm\.", "transformer.norm."),
    (r"^layers\.", "transformer.layers."),
    *_LAYER_NAMES,
)
# Training options that change the output but not the weights' shapes, with their values in all published models.
_ASSUMED_OPTIONS = {
    "model.decoder_normalize_before": True,
    "model.no_scale_embedding": True,
    "model.no_token_positional_embeddings": False,
    "model.w2v_args.model.layer_norm_first": True,
    "model.w2v_args.model.activation_fn": "gelu",
    "model.w2v_args.model.modality_fuse": "concat",
    "task.normalize": True,
    "task.stack_order_audio": WINDOWS_PER_FRAME,
    "task.image_crop_size": 88,
    "task.image_mean": 0.421,
    "task.image_std": 0.165,
}


class FineTuned(NamedTuple):
    network: Network
    pieces: list[str]
    streams: list[str]  # those on which it was fine-tuned


def load_official(path: Path, device: str, dtype: torch.dtype) -> FineTuned:
    contents = read_checkpoint(path)
    weights = weights_in(contents)
    if f"{_ENCODER}feature_extractor_video.proj.weight" not in weights:
        raise wrong_kind(path, weights, "a fine-tuned AV-HuBERT checkpoint")
    if "decoder.embed_tokens.weight" not in weights:
        raise UserError(f"{path} is an AV-HuBERT checkpoint without a decoder. Those fine-tuned with CTC are not read.")
    pieces, options = _vocabulary(contents, path), contents.get("cfg")
    for name, assumed in _ASSUMED_OPTIONS.items():
        if (found := _lookup(options, name, assumed)) != assumed:
            raise UserError(f"{path} was trained with {name} = {found}, and only {assumed} is supported.")

    with reading_sizes(path):
        encoder = encoder_weights(under(_ENCODER, weights))
        decoder = renamed(_used(under("decoder.", weights)), _DECODER_NAMES)
        build = partial(
            Network,
            encoder_sizes(encoder, _lookup(options, "model.w2v_args.model.encoder_attention_heads")),
            _stack_sizes(decoder, _lookup(options, "model.decoder_attention_heads", _DECODER_HEADS)),
            vocabulary=len(pieces),
            tied="output.weight" not in decoder,
        )
    weights = renamed(encoder, [("^", "encoder.")]) | renamed(decoder, [("^", "decoder.")])
    network = load_network(build, weights, path, device, dtype)
    return FineTuned(network, pieces, _lookup(options, "task.modalities", ["audio", "video"]))


def encoder_weights(official: Weights) -> dict[str, Tensor]:
    """The weights of `Encoder`, from those of fairseq's pre-training model."""
    weights = renamed(_used(official), _ENCODER_NAMES)
    gain, direction = (weights.pop(f"positions.weight_{part}").float() for part in "gv")
    return weights | {"positions.weight": direction * (gain / direction.norm(dim=(0, 1), keepdim=True))}


def encoder_sizes(weights: Weights, heads: int | None = None) -> EncoderSizes:
    width, group_width, kernel = weights["positions.weight"].shape
    stages = range(1, count_numbered(weights, "resnet.trunk.layer") + 1)
    return EncoderSizes(
        **vars(_stack_sizes(weights, heads or max(1, width // _HEAD_WIDTH))),
        resnet_widths=tuple(len(weights[f"resnet.trunk.layer{stage}.0.conv1.weight"]) for stage in stages),
        position_kernel=kernel,
        position_groups=width // group_width,
    )


def _stack_sizes(weights: Weights, heads: int) -> StackSizes:
    hidden, width = weights["transformer.layers.0.feed_forward.expand.weight"].shape
    return StackSizes(width, heads, hidden, count_numbered(weights, "transformer.layers."))


def _used(weights: Weights) -> Weights:
    return {name: value for name, value in weights.items() if not name.startswith(_UNUSED)}


def _vocabulary(contents: Mapping[str, Any], path: Path) -> list[str]:
    dictionary = _lookup(contents, "task_state.target_dictionary")
    if not (pieces := _lookup(getattr(dictionary, "state", None), "symbols")):
        raise UserError(f"{path} holds no vocabulary. Use the whole file that fairseq wrote, not its weights alone.")
    return pieces


def _lookup(nested: Any, dotted_name: str, default: Any = None) -> Any:
    for name in dotted_name.split("."):
        nested = nested.get(name) if isinstance(nested, Mapping) else None
    return default if nested is None else nested
