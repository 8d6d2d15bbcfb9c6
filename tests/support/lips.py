"""Lips that spell their words in plain movements, and a BERT small enough to make in a test."""

import string

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from avsrbench import Clip
from avsrbench.records import LIP_HEIGHT, LIP_WIDTH
from avsrbench.training import Example

WORDS = ("red", "green", "blue", "white")
_OPENING = (0.0, 0.5, 1.0, 0.5)


def text_model(folder):
    """Serves as `embeddings` and as `sentence_encoder`. It spells any other word letter by letter."""
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "'", *WORDS, *letters, *(f"##{one}" for one in letters)]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder


def toy_lips(text):
    """Each word opens a dark gap of its own shape, for four frames."""
    y, x = np.mgrid[-1 : 1 : LIP_HEIGHT * 1j, -1 : 1 : LIP_WIDTH * 1j]
    gaps = dict(zip(WORDS, (y**2 * 9, x**2 * 25, (x - y / 2) ** 2 * 25, x**2 * 9 + y**2 * 2), strict=True))
    frames = [180 - 120 * opening * np.exp(-gaps[word]) for word in text.split() for opening in _OPENING]
    return np.array([*frames, frames[0]]).astype(np.uint8)


def toy_example(text, speaker="", number=0):
    clip, name = Clip(lips=toy_lips(text)), f"{text} {number}"
    return Example(name, text, len(clip.lips), (name,), lambda: clip, speaker)
