"""Llama-AVSR (Cappellazzo et al., 2025): Llama continues a prompt that holds Whisper and AV-HuBERT features."""

from avsrbench.recognizers.base import PRECISION, Family
from avsrbench.records import MODALITIES

FAMILY = Family(
    version=1,
    modalities=MODALITIES,
    recognizer="avsrbench.recognizers.llama_avsr.recognizer:LlamaAvsr",
    settings={
        "beam": {"type": "integer", "minimum": 1, "default": 15},
        "length_penalty": {"type": "number", "minimum": 0, "default": 1.0},
        "max_tokens": {"type": "integer", "minimum": 1},  # if left out, it depends on the clip
        "sample": {"type": "boolean", "default": False},
        "seed": {"type": "integer", "default": 0},
        "temperature": {"type": "number", "exclusiveMinimum": 0, "default": 0.6},
        "top_k": {"type": "integer", "minimum": 2, "default": 50},
        "top_p": {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "default": 0.9},
        "precision": PRECISION,
        # What a checkpoint does not show. The published ones need none of these.
        "prompt": {"type": "string"},
        "lora_alpha": {"type": "number", "default": 8},
        "whisper_heads": {"type": "integer", "minimum": 1},
    },
    files=("checkpoint", "tokenizer"),
    required=("checkpoint", "tokenizer"),
    without_weights=("tokenizer",),
)
