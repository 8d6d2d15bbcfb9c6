"""Auto-AVSR as a recogniser."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from avsrbench.errors import UserError
from avsrbench.networks.beams import Winner
from avsrbench.networks.checkpoints import load_network, read_checkpoint
from avsrbench.networks.devices import check_finite, choose_device, torch_dtype
from avsrbench.networks.trained import read_description
from avsrbench.recognizers.auto_avsr.inputs import PREPROCESSING, batch_inputs
from avsrbench.recognizers.auto_avsr.network import Network
from avsrbench.recognizers.auto_avsr.official import load_language_model, load_official, read_token_list
from avsrbench.recognizers.auto_avsr.search import SearchSettings, search
from avsrbench.recognizers.auto_avsr.sizes import Sizes
from avsrbench.recognizers.auto_avsr.vocabulary import WORD_START
from avsrbench.recognizers.base import Recognizer
from avsrbench.records import Clip, Hypothesis, Modality

_MODALITY_NAMES = {"vo": "video-only", "ao": "audio-only", "av": "audio-visual"}
_GPU_BATCH_FRAMES = 4000


class AutoAvsr(Recognizer):
    def __init__(
        self,
        modality: Modality,
        checkpoint: Path,
        tokenizer: Path | None = None,
        language_model: Path | None = None,
        device: str | None = None,
        preprocessing: str | None = None,
        precision: str = "float32",
        **search_settings: Any,
    ) -> None:
        super().__init__(modality)
        self.device = choose_device(device)
        if self.device.startswith("cuda"):
            self.batch_frames = _GPU_BATCH_FRAMES
        self.dtype = torch_dtype(precision)

        trained = read_description(checkpoint)
        if trained and trained["family"] == "auto_avsr":
            build = partial(Network, trained["modality"], len(trained["tokens"]), Sizes(**trained["sizes"]))
            self.network = load_network(build, read_checkpoint(checkpoint), checkpoint, self.device, self.dtype)
        else:
            self.network = load_official(checkpoint, self.device, self.dtype)
        if (found := self.network.modality) != modality:
            raise UserError(
                f"{checkpoint} is an Auto-AVSR checkpoint for {_MODALITY_NAMES[found]} recognition ({found}), "
                f"but the modality '{modality}' was asked for."
            )

        vocabulary = self.network.end + 1
        if trained:
            self.pieces: list[str] = trained["tokens"]
        elif tokenizer:
            self.pieces = read_token_list(tokenizer, vocabulary)
        else:
            raise UserError(f"{checkpoint} does not hold its tokens. Name unigram5000_units.txt as the `tokenizer`.")
        self.language_model = (
            load_language_model(language_model, vocabulary, self.device, self.dtype) if language_model else None
        )
        self.settings = SearchSettings(**(trained["decoding"] if trained else {}) | search_settings)
        # The weights do not show their repository, but only VSRML decodes with a language model.
        self.preprocessing = PREPROCESSING[preprocessing or ("vsrml" if language_model else "auto_avsr")]

    @torch.inference_mode()
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        inputs = batch_inputs(clips, self.network.sizes, self.device, self.preprocessing)
        winners = search(self.network, self.network.encode(inputs), inputs.lengths, self.settings, self.language_model)
        check_finite([winner.score for winner in winners], self.dtype)
        return [as_hypothesis(winner, self.pieces) for winner in winners]


def as_hypothesis(winner: Winner, pieces: Sequence[str]) -> Hypothesis:
    tokens = [token for token in winner.tokens if token != len(pieces) - 1]
    text = "".join(pieces[token] for token in tokens).replace(WORD_START, " ").strip()
    return Hypothesis(text, tokens, winner.score, truncated=len(tokens) == len(winner.tokens))
