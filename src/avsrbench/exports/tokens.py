"""Auto-AVSR's token ids. Its SentencePiece model splits the text, and its list of units numbers the pieces."""

from pathlib import Path

import sentencepiece

from avsrbench.errors import UserError
from avsrbench.textfiles import read_text

_UNKNOWN = "<unk>"


class Tokenizer:
    def __init__(self, model: Path, units: Path) -> None:
        try:
            self._model = sentencepiece.SentencePieceProcessor(model_file=str(model))
        except (OSError, RuntimeError):
            raise UserError(f"{model} is not a SentencePiece model like unigram5000.model.") from None
        lines = [line.split() for line in read_text(units).splitlines() if line.strip()]
        self._ids = {line[0]: int(line[1]) for line in lines if len(line) == 2 and line[1].isdecimal()}
        if len(self._ids) != len(lines) or _UNKNOWN not in self._ids:
            raise UserError(f"{units} is not a list like unigram5000_units.txt: lines of `piece id`, with {_UNKNOWN}.")
        self.unknown = self._ids[_UNKNOWN]

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(piece, self.unknown) for piece in self._model.encode_as_pieces(text.upper())]
