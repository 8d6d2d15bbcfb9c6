"""Llama's tokenizer, with the five marks that Llama-AVSR adds to it."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from avsrbench.errors import UserError

_ADDED_MARKS = ["<pad>", "<audio>", "</audio>", "<video>", "</video>"]  # in the order of their embeddings
_START_AND_END = (("<|begin_of_text|>", "<|end_of_text|>"), ("<s>", "</s>"))  # Llama 3, Llama 2


class Vocabulary:
    def __init__(self, source: Path) -> None:
        """`source` is a `tokenizer.json`, or the folder of a model that has one."""
        path = source / "tokenizer.json" if source.is_dir() else source
        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise UserError(f"{path} cannot be read as Llama's tokenizer.json: {error}") from None
        self._tokenizer.add_special_tokens(_ADDED_MARKS)
        self.marks = {token.content: number for number, token in self._tokenizer.get_added_tokens_decoder().items()}
        if not (found := next((pair for pair in _START_AND_END if self.marks.keys() >= set(pair)), None)):
            raise UserError(f"{path} is not Llama's tokenizer: it lacks <|begin_of_text|> and <|end_of_text|>.")
        self.start, self.end = (self.marks[name] for name in found)

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(list(tokens), skip_special_tokens=True).strip()
