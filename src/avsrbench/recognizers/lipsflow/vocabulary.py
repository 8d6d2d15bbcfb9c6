"""BERT's word pieces, and their embeddings as a Hugging Face model stores them."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor

from avsrbench.errors import UserError
from avsrbench.recognizers.lipsflow.lexicon import PAD


class Vocabulary:
    """`pieces` holds the pad, those of the training texts, and then with `whole` the rest of BERT's."""

    def __init__(self, model: Path, texts: Iterable[str], whole: bool) -> None:
        self._model, self._tokenizer = model, read_tokenizer(model)
        seen = sorted({piece for text in set(texts) for piece in self._split(text)})
        unseen = {piece for piece in self._tokenizer.get_vocab() if whole and not re.fullmatch(r"\[.+\]", piece)}
        self.pieces = ["[PAD]", *seen, *sorted(unseen.difference(seen))]
        self.seen = len(seen) + 1
        self._numbers = {piece: number for number, piece in enumerate(self.pieces)}

    def encode(self, text: str) -> list[int]:
        """A validation text may have pieces that training lacks. They are left out."""
        return [number for piece in self._split(text) if (number := self._numbers.get(piece, self.seen)) < self.seen]

    def embeddings(self) -> Tensor:
        for file in sorted(self._model.glob("*.safetensors")):
            with safe_open(file, framework="pt") as weights:
                for name in weights.keys():  # noqa: SIM118
                    if name.endswith("embeddings.word_embeddings.weight"):
                        return weights.get_tensor(name)[numbers_in(self._model, self.pieces)].float()
        raise UserError(f"{self._model} holds no BERT word embeddings in a .safetensors file.")

    def _split(self, text: str) -> list[str]:
        return self._tokenizer.encode(text, add_special_tokens=False).tokens


def read_tokenizer(model: Path) -> Tokenizer:
    if not (model / "tokenizer.json").is_file():
        raise UserError(f"{model} has no tokenizer.json. Name a BERT model of Hugging Face, or its folder.")
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def numbers_in(model: Path, pieces: Sequence[str]) -> list[int]:
    numbers = read_tokenizer(model).get_vocab()
    if missing := [piece for piece in pieces if piece not in numbers]:
        raise UserError(f"{model} lacks the token {missing[0]}. Both text models must have BERT's word pieces.")
    return [numbers[piece] for piece in pieces]


def until_pad(tokens: Iterable[int]) -> list[int]:
    return list(takewhile(lambda token: token != PAD, tokens))


def as_text(tokens: Iterable[int], pieces: Sequence[str]) -> str:
    """A normalised text has apostrophes only inside words."""
    return re.sub(r"(?:^| )##| ?(') ?", r"\1", " ".join(pieces[token] for token in tokens))
