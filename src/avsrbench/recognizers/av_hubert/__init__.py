"""AV-HuBERT (Shi et al., 2022), fine-tuned with a Transformer decoder. One checkpoint can serve every modality."""

from avsrbench.recognizers.base import PRECISION, Family
from avsrbench.records import MODALITIES

FAMILY = Family(
    version=1,
    modalities=MODALITIES,
    recognizer="avsrbench.recognizers.av_hubert.recognizer:AvHubert",
    settings={
        "beam": {"type": "integer", "minimum": 1, "default": 50},
        "length_penalty": {"type": "number", "minimum": 0, "default": 1.0},
        "min_tokens": {"type": "integer", "minimum": 0, "default": 1},
        "max_tokens": {"type": "integer", "minimum": 1},  # if left out, it depends on the clip
        "precision": PRECISION,
    },
)
