"""GRID: 34 talkers say six-word commands to the camera (Cooke et al., 2006; Zenodo record 3625687).

The text comes from the file names, since the alignment folders on Zenodo are misnumbered. The sound comes from the
videos, since the separate wav files are cut shorter.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from avsrbench.corpora.base import CorpusFormat, ZenodoRecord
from avsrbench.corpora.walk import VIDEO_SUFFIXES, walk
from avsrbench.records import Utterance

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

# For each place in a sentence, the word that each character of its code stands for.
GRAMMAR: tuple[dict[str, str], ...] = (
    {"b": "bin", "l": "lay", "p": "place", "s": "set"},
    {"b": "blue", "g": "green", "r": "red", "w": "white"},
    {"a": "at", "b": "by", "i": "in", "w": "with"},
    {letter: letter for letter in "abcdefghijklmnopqrstuvxyz"},
    dict(zip("z123456789", DIGITS, strict=True)),
    {"a": "again", "n": "now", "p": "please", "s": "soon"},
)

_TALKER = re.compile(r"s0*(\d+)(?:[\W_].*)?")  # s1, s1_processed, s1.mpg_vcd


def sentence(code: str) -> str | None:
    """What a code such as `bbaf2n` stands for, if it is one."""
    try:
        return " ".join([words[character] for words, character in zip(GRAMMAR, code, strict=True)])
    except (KeyError, ValueError):
        return None


def read(root: Path) -> Iterator[Utterance]:
    for folder in walk(root, skip=lambda name: name in ("alignments", "align", "audio_25k")):
        talker = f"s{match[1]}" if (match := folder.nearest(_TALKER)) else None
        for stem, video in folder.files(VIDEO_SUFFIXES).items():
            code = stem.lower()
            if (text := sentence(code)) is None:
                yield Utterance(folder.id_of(stem), talker or "", "", video, excluded="its name is no GRID sentence")
            elif talker is None:
                yield Utterance(folder.id_of(stem), "", text, video, excluded="it is in no talker's folder")
            else:
                yield Utterance(f"{talker}/{code}", talker, text, video)


FORMAT = CorpusFormat(
    title="GRID",
    condition="Fixed-grammar commands",
    layout="a folder of videos for each talker, such as s1/bbaf2n.mpg",
    read=read,
    spell_digits=True,
    paper_utterances=32_895,
    zenodo=ZenodoRecord(3625687, r"s\d+\.zip"),
)
