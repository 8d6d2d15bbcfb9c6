"""LipsFlow: events with learned thresholds, a Conformer, and flow matching towards BERT's word embeddings."""

from avsrbench.events import EVENTS_VERSION
from avsrbench.recognizers.base import PRECISION, Family, Trainable
from avsrbench.recognizers.lipsflow.presets import PRESETS

_STREAMS = {"events": ("events",), "rgb": ("frames",)}
_WEIGHT = {"type": "number", "minimum": 0, "default": 0.1}

FAMILY = Family(
    version=f"1.{EVENTS_VERSION}",  # it interpolates frames as the event stage does
    modalities=("vo",),
    recognizer="avsrbench.recognizers.lipsflow.recognizer:LipsFlow",
    settings={
        "steps": {"type": "integer", "minimum": 1, "maximum": 1000},  # the default depends on the checkpoint's decoder
        "seed": {"type": "integer", "default": 0},
        "precision": PRECISION,
    },
    files=("checkpoint", "rife"),
    reads_events=True,
    learned_events="avsrbench.recognizers.lipsflow.learned:learned_events",
    streams=lambda model: _STREAMS.get(model.get("input", "events"), ("frames", "events")),
    training=Trainable(
        task="avsrbench.recognizers.lipsflow.task:LipsFlowTask",
        presets={
            name: {"betas": [0.9, 0.995], "clip_norm": 1.0, **preset.schedule} for name, preset in PRESETS.items()
        },
        settings={
            "input": {"enum": ["events", "rgb", "concat", "cross_attention"], "default": "events"},
            "decoder": {"enum": ["flow", "diffusion", "autoregressive", "direct"], "default": "flow"},
            "speaker_weight": _WEIGHT,
            "sentence_weight": _WEIGHT,
            "stages": {"enum": [1, 2], "default": 2},
            "augment": {"type": "boolean", "default": True},
            "vocabulary": {"enum": ["all", "seen"], "default": "all"},
            "embeddings": {"type": "string", "default": "google-bert/bert-base-uncased"},
            "sentence_encoder": {"type": "string", "default": "sentence-transformers/all-MiniLM-L6-v2"},
            "front_end": {"type": "string"},
            "rife": {"type": "string"},
        },
        files=("embeddings", "sentence_encoder", "front_end", "rife"),
        version=f"1.{EVENTS_VERSION}",
    ),
)
