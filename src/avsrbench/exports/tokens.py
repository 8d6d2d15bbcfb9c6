"""Auto-AVSR's token ids. Its SentencePiece model splits the text, and its list of units numbers the pieces."""

from pathlib import Path

import sentencepiece

from avsrbench.errors import UserError
from avsrbench.units import read_units

_UNKNOWN = "<unk>"


class Tokenizer:
    def __init__(self, model: Path, units: Path) -> None:
        try:
            self._model = sentencepiece.SentencePieceProcessor(model_file=str(model))
        except (OSError, RuntimeError):
            raise UserError(f"{model} is not a SentencePiece model like unigram5000.model.") from None
        self._ids = {piece: id for id, piece in read_units(units).items()}
        if _UNKNOWN not in self._ids:
            raise UserError(f"{units} does not list {_UNKNOWN}, as unigram5000_units.txt does.")
        self.unknown = self._ids[_UNKNOWN]

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(piece, self.unknown) for piece in self._model.encode_as_pieces(text.upper())]
