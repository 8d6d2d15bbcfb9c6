"""LRS2: sentences from BBC television (Afouras et al., 2018). A list beside the videos names each split's clips."""

from collections.abc import Iterator
from pathlib import Path

from avsrbench.corpora import auto_avsr
from avsrbench.corpora.base import VIDEO_ABSENT, CorpusFormat
from avsrbench.corpora.transcripts import lrs_text, read_transcript
from avsrbench.corpora.walk import VIDEO_SUFFIXES, walk
from avsrbench.errors import UserError
from avsrbench.records import Utterance
from avsrbench.textfiles import read_text

_PARTS = {"test": "main", "val": "main", "train": "main", "pretrain": "pretrain"}


def read(root: Path, split: str = "test") -> Iterator[Utterance]:
    if auto_avsr.label_files(root, "lrs2"):
        yield from auto_avsr.read(root, split, "lrs2")
        return
    ids = dict.fromkeys(line.split()[0] for line in read_text(_split_list(root, split)).splitlines() if line.strip())
    sources, part = {name.partition("/")[0] for name in ids}, _PARTS[split]

    def unwanted(name: str) -> bool:
        return name not in sources if name.isdecimal() else name in _PARTS.values() and name != part

    videos: dict[str, Path] = {}
    transcripts: dict[str, Path] = {}
    for folder in walk(root, skip=unwanted):
        if folder.labels()[1:2] == [part]:
            videos |= {f"{folder.path.name}/{stem}": path for stem, path in folder.files(VIDEO_SUFFIXES).items()}
            transcripts |= {f"{folder.path.name}/{stem}": path for stem, path in folder.files(["txt"]).items()}
    for name in ids:
        text, fault = read_transcript(transcripts.get(name), lrs_text)
        video = videos.get(name) or root / part / f"{name}.mp4"
        yield Utterance(name, name.partition("/")[0], text, video, excluded=fault if name in videos else VIDEO_ABSENT)


def _split_list(root: Path, split: str) -> Path:
    """The lists are downloaded apart from the videos, and end up in their folder or the one above."""
    inside = (folder.path for folder in walk(root, skip=lambda name: name.isdecimal() or name in _PARTS.values()))
    for folder in (*inside, root.absolute().parent):
        if (path := folder / f"{split}.txt").is_file():
            return path
    raise UserError(f"{root} holds no {split}.txt, which lists the clips of that split. Expected {FORMAT.layout}.")


FORMAT = CorpusFormat(
    title="LRS2",
    condition="Broadcast (BBC TV)",
    layout="test.txt, and clips such as mvlrs_v1/main/<video>/00001.mp4 with 00001.txt",
    read=read,
    settings={"split": {"enum": list(_PARTS), "default": "test", "description": "The list of clips to use."}},
    paper_utterances=1_243,
)
