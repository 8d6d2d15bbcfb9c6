"""LRS3: sentences from TED and TEDx talks (Afouras et al., 2018). Each split is a folder."""

from collections.abc import Iterator
from pathlib import Path

from avsrbench.corpora import auto_avsr
from avsrbench.corpora.base import VIDEO_ABSENT, CorpusFormat
from avsrbench.corpora.transcripts import lrs_text, read_transcript
from avsrbench.corpora.walk import VIDEO_SUFFIXES, walk
from avsrbench.records import Utterance

_PARTS = {"test": "test", "train": "trainval", "trainval": "trainval", "pretrain": "pretrain"}


def read(root: Path, split: str = "test") -> Iterator[Utterance]:
    if auto_avsr.label_files(root, "lrs3"):
        yield from auto_avsr.read(root, split, "lrs3")
        return
    part = _PARTS[split]
    for folder in walk(root, skip=lambda name: name in _PARTS.values() and name != part):
        source, (own, *above) = folder.path.name, folder.labels()
        if above[:1] != [part] or own == part:
            continue
        videos, transcripts = folder.files(VIDEO_SUFFIXES), folder.files(["txt"])
        for stem in videos | {stem: path for stem, path in transcripts.items() if stem.isdecimal()}:
            text, fault = read_transcript(transcripts.get(stem), lrs_text)
            video = videos.get(stem) or folder.path / f"{stem}.mp4"
            yield Utterance(
                f"{part}/{source}/{stem}", source, text, video, excluded=fault if stem in videos else VIDEO_ABSENT
            )


FORMAT = CorpusFormat(
    title="LRS3",
    condition="Broadcast (TED and TEDx)",
    layout="a folder for the split, with clips such as test/<video>/00001.mp4 and 00001.txt",
    read=read,
    settings={
        "split": {"enum": list(_PARTS), "default": "test", "description": "The folder to use; train is trainval."}
    },
    paper_utterances=1_321,
)
