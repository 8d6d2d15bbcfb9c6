"""Reads the official checkpoints, each of which holds the whole model."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import LlamaConfig, WhisperConfig
from transformers.models.whisper.modeling_whisper import WhisperEncoder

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
from avsrbench.recognizers.av_hubert.network import Encoder
from avsrbench.recognizers.av_hubert.official import encoder_sizes, encoder_weights
from avsrbench.recognizers.llama_avsr.encoders import AudioBranch, Projector, VideoBranch
from avsrbench.recognizers.llama_avsr.language import Llama
from avsrbench.records import Modality
from avsrbench.textfiles import read_text

_WHISPER_HEAD_WIDTH = 64  # at every size
_VIDEO_LORA_SCALE = 2.0
# What the weights do not show of Llama-3.1-8B, the base of the published checkpoints.
_LLAMA_3_1_8B: dict[str, Any] = {
    "hidden_size": 4096,
    "num_attention_heads": 32,
    "rms_norm_eps": 1e-5,
    "max_position_embeddings": 131_072,
    "rope_theta": 500_000.0,
    "rope_scaling": {
        "rope_type": "llama3",
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 8192,
    },
}


class Checkpoint:
    """Gives the model part by part. Weights stay mapped from the file until a device or precision needs a copy."""

    def __init__(self, path: Path, device: str, dtype: torch.dtype) -> None:
        self.path, self.dtype = path, dtype
        self._load = partial(load_network, path=path, device=device, dtype=dtype)
        self._weights = renamed(weights_in(read_checkpoint(path)), [(r"^model\.", "")])  # as the trainer saves them
        if "llm.model.embed_tokens.weight" not in self._weights:
            raise wrong_kind(path, self._weights, "a Llama-AVSR checkpoint")
        self.vocabulary = len(self._weights["llm.model.embed_tokens.weight"])
        self.streams = [stream for stream in ("audio", "video") if f"{stream}_proj.0.weight" in self._weights]
        self._refuse_other_variants()

    @property
    def modality(self) -> Modality:
        return "av" if len(self.streams) == 2 else "ao" if self.streams == ["audio"] else "vo"

    def llama(self, base_model: Path, lora_alpha: float) -> Llama:
        """`base_model` is the tokenizer's source. Its config.json, if it has one, tells what the shapes do not."""
        weights = renamed(under("llm.", self._weights), [(r"^model\.", "")])
        with reading_sizes(self.path):
            config = self._llama_config(weights, base_model)
            # The official code divides alpha by width / rank, not by the rank.
            _merge_lora(weights, lambda rank: lora_alpha * rank / config.hidden_size, self.dtype)
        return self._load(partial(Llama, config), weights)

    def branches(self, whisper_heads: int | None) -> nn.ModuleDict:
        """By stream, in the order in which they enter the prompt."""
        branches = nn.ModuleDict()
        with reading_sizes(self.path):
            for stream in self.streams:
                branches[stream] = self._audio_branch(whisper_heads) if stream == "audio" else self._video_branch()
        return branches

    def _audio_branch(self, heads: int | None) -> nn.Module:
        weights = under("audio_encoder.", self._weights)
        width, mel_bins, _ = weights["conv1.weight"].shape
        heads = heads or max(1, width // _WHISPER_HEAD_WIDTH)
        if width % heads:
            raise UserError(f"`whisper_heads` is {heads}, which does not divide the width {width} in {self.path}.")
        config = WhisperConfig(
            d_model=width,
            num_mel_bins=mel_bins,
            encoder_attention_heads=heads,
            encoder_layers=count_numbered(weights, "layers."),
            encoder_ffn_dim=len(weights["layers.0.fc1.weight"]),
        )
        return AudioBranch(self._load(partial(WhisperEncoder, config), weights), self._projector("audio", width))

    def _video_branch(self) -> nn.Module:
        weights = under("video_encoder.", self._weights)
        _merge_lora(weights, lambda rank: _VIDEO_LORA_SCALE, self.dtype)
        weights = encoder_weights(weights)
        sizes = encoder_sizes(weights)
        return VideoBranch(self._load(partial(Encoder, sizes), weights), self._projector("video", sizes.width))

    def _projector(self, stream: str, encoder_width: int) -> Projector:
        weights = under(f"{stream}_proj.", self._weights)
        hidden, stacked = weights["0.weight"].shape
        build = partial(Projector, encoder_width, stacked // encoder_width, hidden, len(weights["2.weight"]))
        return self._load(build, weights)

    def _llama_config(self, weights: Weights, base_model: Path) -> LlamaConfig:
        hidden, width = weights["layers.0.mlp.up_proj.weight"].shape
        described = (base_model if base_model.is_dir() else base_model.parent) / "config.json"
        base = _read_config(described) if described.exists() else _LLAMA_3_1_8B
        if base["hidden_size"] != width:
            found = f"{described} describes" if described.exists() else f"without {described} it is taken for"
            raise UserError(
                f"The Llama in {self.path} is {width} wide, but {found} one of width {base['hidden_size']}. "
                "As the `tokenizer`, name the model on which the checkpoint was built."
            )
        head_width = len(weights["layers.0.self_attn.q_proj.weight"]) // base["num_attention_heads"]
        shown = {
            "vocab_size": self.vocabulary,
            "intermediate_size": hidden,
            "num_hidden_layers": count_numbered(weights, "layers."),
            "head_dim": head_width,
            "num_key_value_heads": len(weights["layers.0.self_attn.k_proj.weight"]) // head_width,
        }
        return LlamaConfig(**base | shown)

    def _refuse_other_variants(self) -> None:
        names = self._weights.keys()
        if not self.streams or any(name.startswith("audiovisual_encoder.") for name in names):
            variant = "one encoder for both streams"
        elif "audio" in self.streams and "audio_encoder.conv1.weight" not in names:
            variant = "an audio encoder other than Whisper"
        elif names & {"audio_proj.3.weight", "video_proj.3.weight"}:
            variant = "a norm after its projector, as the later models with average pooling have"
        else:
            return
        raise UserError(f"{self.path} is a variant of Llama-AVSR that is not supported: it has {variant}.")


def _merge_lora(weights: dict[str, Tensor], scale_for_rank: Callable[[int], float], dtype: torch.dtype) -> None:
    """Add scale x up x down to each adapted projection. The file is mapped privately, so writing leaves it as it is."""
    for name in [name for name in weights if ".lora_down_" in name]:
        down, up = weights.pop(name).float(), weights.pop(name.replace("lora_down", "lora_up")).float()
        attention, _, letter = name.removesuffix(".weight").partition(".lora_down_")
        target = f"{attention}.{letter.lower()}_proj.weight"
        merged = weights[target].float().addmm(up, down, alpha=scale_for_rank(len(down)))
        weights[target] = weights[target].to(dtype).copy_(merged)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(read_text(path))
    except ValueError as error:
        raise UserError(f"{path} is not JSON: {error}") from None
    if not isinstance(config, dict) or not config.keys() >= {"hidden_size", "num_attention_heads"}:
        raise UserError(f"{path} does not describe a Llama model.")
    return config
