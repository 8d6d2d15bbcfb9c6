"""The LipsFlow network. Its ablations are values of `Design`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from torch import Tensor, nn

from avsrbench.networks.conformer import Conformer
from avsrbench.networks.padding import within
from avsrbench.recognizers.lipsflow.alignment import LengthPredictor
from avsrbench.recognizers.lipsflow.decoders import AutoregressiveDecoder, Encoded, SlotDecoder
from avsrbench.recognizers.lipsflow.front_end import FrontEnd, Streams
from avsrbench.recognizers.lipsflow.lexicon import Lexicon
from avsrbench.recognizers.lipsflow.presets import Sizes
from avsrbench.recognizers.lipsflow.speaker import SpeakerEncoder


@dataclass(frozen=True)
class Design:
    """All that a checkpoint says about its network."""

    sizes: Sizes
    input: str
    decoder: str
    tokens: Sequence[str]  # the pad first, which is also the blank of CTC
    ctc_tokens: int  # how many of them CTC knows
    embedding_width: int
    most_tokens: int  # in a sentence

    @classmethod
    def described(cls, description: Mapping[str, Any]) -> "Design":
        others = {field.name: description[field.name] for field in fields(cls)[1:]}
        return cls(Sizes(**description["sizes"]), **others)


class Network(nn.Module):
    def __init__(self, design: Design, dropout: float = 0.0) -> None:
        super().__init__()
        self.design, sizes = design, design.sizes
        self.front_end = FrontEnd(sizes, design.input)
        shape = sizes.width, sizes.heads, sizes.hidden, sizes.encoder_layers, sizes.convolution_kernel
        self.conformer = Conformer(*shape, dropout=dropout)
        self.speaker = SpeakerEncoder(sizes.width, sizes.speaker_width)
        self.length = LengthPredictor(sizes.width, design.most_tokens, self.front_end.per_frame)
        self.ctc = nn.Linear(sizes.width, design.ctc_tokens)
        self.lexicon = Lexicon(len(design.tokens), design.embedding_width, sizes.width)
        self.decoder = (
            AutoregressiveDecoder(sizes, dropout)
            if design.decoder == "autoregressive"
            else SlotDecoder(design.decoder, sizes, dropout)
        )

    def encode(self, streams: Streams) -> Encoded:
        features, lengths = self.front_end(streams)
        valid = within(lengths, features.shape[1])
        v = self.conformer(features, valid)
        return Encoded(v, valid, self.speaker(features, lengths), self.length(v, valid))

    def generate(self, encoded: Encoded, seeds: Sequence[int], steps: int | None = None) -> Tensor:
        """Tokens, batch x slots. A sentence ends at its first pad."""
        return self.decoder.generate(encoded, self.lexicon, seeds, steps)
