"""DVS-Lip: single words, filmed by an event camera (Tan et al., 2022). It has no frames, sound or speaker ids."""

import re
from collections.abc import Iterator
from pathlib import Path

from avsrbench.corpora.base import CorpusFormat
from avsrbench.corpora.walk import walk
from avsrbench.records import Utterance

_SPLITS = "test", "train"
# Half of the vocabulary was chosen in pairs that look alike on the lips.
_CONFUSABLE = re.findall(
    r"\w+",
    """action allow allowed america american around being benefit benefits billion called challenge change court
    difference different election evening giving ground happen happened having heavy legal little meeting million
    missing needs number numbers paying press price russia russian spend spent syria syrian taken taking terms these
    thing think times words worst""",
)


def read(root: Path, split: str = "test") -> Iterator[Utterance]:
    for folder in walk(root):
        word, part, *_ = *folder.labels(), ""
        if part not in (_SPLITS if split == "all" else [split]):
            continue
        attributes = {"word": word, "split": part, "vocabulary": "confusable" if word in _CONFUSABLE else "common"}
        for stem, path in folder.files(["npy"]).items():
            yield Utterance(f"{part}/{word}/{stem}", "", word, path, attributes=attributes)


FORMAT = CorpusFormat(
    title="DVS-Lip",
    condition="Single words (event camera)",
    layout="a folder for the split, with event files such as test/<word>/0.npy",
    read=read,
    settings={"split": {"enum": [*_SPLITS, "all"], "default": "test", "description": "The folder to use, or both."}},
    sensor=True,
)
