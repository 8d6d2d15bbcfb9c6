"""The tokens of a model that this project trains."""

import io
from collections.abc import Callable, Sequence

import sentencepiece

WORD_START = "\u2581"
_UNKNOWN = 1  # after the blank, as in the official list


class Vocabulary:
    """Whole words if the texts have at most `size` different ones, and otherwise SentencePiece unigrams."""

    def __init__(self, texts: Sequence[str], size: int) -> None:
        pieces = sorted({piece for text in texts for piece in _words(text)})
        self._split: Callable[[str], list[str]] = _words
        if len(pieces) > size:
            model = _unigram_model(texts, size)
            pieces = [model.id_to_piece(index) for index in range(len(model)) if not model.is_unknown(index)]
            self._split = model.encode_as_pieces
        self.pieces = ["", "<unk>", *pieces, ""]  # the blank and the end mark have no text
        self._ids = {piece: index for index, piece in enumerate(self.pieces)}

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(piece, _UNKNOWN) for piece in self._split(text)]


def _words(text: str) -> list[str]:
    return [WORD_START + word for word in text.split()]


def _unigram_model(texts: Sequence[str], size: int) -> sentencepiece.SentencePieceProcessor:
    model = io.BytesIO()
    characters = len({character for text in texts for character in text})
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=max(size, characters + 2),  # each needs a token, as do a word's start and the unknown
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        num_threads=1,  # the result depends on their number
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
