"""Auto-AVSR (Ma et al., 2023): ResNet and Conformer encoders, decoded by joint CTC and attention search."""

from pathlib import Path

from avsrbench.recognizers.auto_avsr.presets import PRESETS
from avsrbench.recognizers.base import PRECISION, Family, Trainable
from avsrbench.records import MODALITIES

TOKEN_LIST = (
    "https://raw.githubusercontent.com/mpc001/auto_avsr/182b62837773ab01052d4ac21ef1d2203ea7d267"
    "/spm/unigram/unigram5000_units.txt#sha256=29001d967ad290e28f6f1d7d47e07e314354bf67d3b1f494e936fa2fed9a9122"
)


def _default_files(checkpoint: Path) -> dict[str, str]:
    """Only an official checkpoint lacks its tokens. Any other file is judged without a download."""
    if not checkpoint.is_file():
        return {}
    with checkpoint.open("rb") as file:
        names_of_weights = file.read(1 << 22)  # every format stores them first
    return {"tokenizer": TOKEN_LIST} if b"ctc.ctc_lo.weight" in names_of_weights else {}


FAMILY = Family(
    version=1,
    modalities=MODALITIES,
    recognizer="avsrbench.recognizers.auto_avsr.recognizer:AutoAvsr",
    settings={
        # These two have no default here, because a checkpoint that was trained by this project brings its own.
        "beam": {"type": "integer", "minimum": 1},
        "ctc_weight": {"type": "number", "minimum": 0, "exclusiveMaximum": 1},
        "lm_weight": {"type": "number", "minimum": 0, "default": 0.3},
        "preprocessing": {"enum": ["auto_avsr", "vsrml"]},
        "precision": PRECISION,
    },
    files=("checkpoint", "tokenizer", "language_model"),
    default_files=_default_files,
    training=Trainable(
        task="avsrbench.recognizers.auto_avsr.task:AutoAvsrTask",
        presets={name: preset.schedule for name, preset in PRESETS.items()},
    ),
)
