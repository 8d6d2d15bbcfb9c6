"""wav2vec 2.0 with a CTC head (Baevski et al., 2020), from Hugging Face."""

from avsrbench.recognizers.base import PRECISION, Family

FAMILY = Family(
    version=1, modalities=("ao",), recognizer=f"{__name__}.recognizer:Wav2Vec2", settings={"precision": PRECISION}
)
