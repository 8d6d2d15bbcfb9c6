"""TCD-TIMIT: volunteers and professional lipspeakers read TIMIT sentences to two cameras (Harte and Gillen, 2015).

The text comes from the word files that ship with each clip, which record what was said and not what was prompted.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from avsrbench import limits
from avsrbench.corpora.base import NO_TRANSCRIPT, CorpusFormat
from avsrbench.corpora.walk import VIDEO_SUFFIXES, walk
from avsrbench.errors import UserError
from avsrbench.records import Attribute, Utterance
from avsrbench.textfiles import read_text

_ANGLES = {"straightcam": 0, "30degcam": 30}
_CAMERA = re.compile(r"(?:.*[\W_])?(straightcam|30degcam)")
_SPEAKER = re.compile(r"(\d\d[mf]|lipspkr\d)(?:[\W_].*)?")
_WORD_LINE = re.compile(r"(\d+(?:\.\d+)?)\s+(\d+(?:\.\d+)?)\s+(.+)")
_PAUSES = {"sil", "sp"}


class _Clip(NamedTuple):
    speaker: str
    camera: str
    sentence: str

    @property
    def id(self) -> str:
        return "/".join(self)

    @property
    def group(self) -> str:
        return "lipspeaker" if self.speaker.startswith("Lipspkr") else "volunteer"

    @property
    def gender(self) -> str:
        return "male" if self.speaker.endswith("M") else "female"


class _Words(NamedTuple):
    text: str = ""
    length: float = 0.0  # from the first word to the last, in the file's own unit
    fault: str | None = None


def read(root: Path) -> Iterator[Utterance]:
    videos: list[tuple[_Clip, Path]] = []
    transcripts: dict[_Clip, Path] = {}
    for folder in walk(root):
        camera, person = folder.nearest(_CAMERA), folder.nearest(_SPEAKER)
        files = folder.files(VIDEO_SUFFIXES)
        if camera is None or person is None:
            for stem, video in files.items():
                yield Utterance(folder.id_of(stem), "", "", video, excluded="its folders name no speaker and camera")
            continue
        speaker = person[1].title()
        videos += [(_Clip(speaker, camera[1], stem.lower()), video) for stem, video in files.items()]
        transcripts |= {_Clip(speaker, camera[1], stem.lower()): path for stem, path in folder.files(["txt"]).items()}

    read_once = cache(_read_words)
    words = {}
    for clip, _ in videos:
        paths = [transcripts.get(_Clip(clip.speaker, name, clip.sentence)) for name in _ANGLES]
        words[clip] = read_once(paths[0] or paths[1])
    pairs = _match({clip: said.length for clip, said in words.items() if not said.fault})
    paired = {*pairs, *pairs.values()}
    for clip, video in videos:
        attributes: dict[str, Attribute] = {
            "angle": _ANGLES[clip.camera],
            "group": clip.group,
            "gender": clip.gender,
            "sentence": clip.sentence,
            "matched": clip in paired,
        }
        if clip in pairs:
            attributes["matched_with"] = pairs[clip].id
        yield Utterance(
            clip.id, clip.speaker, words[clip].text, video, attributes=attributes, excluded=words[clip].fault
        )


def _read_words(path: Path | None) -> _Words:
    if path is None:
        return _Words(fault=NO_TRANSCRIPT)
    try:
        lines = read_text(path, limits.TRANSCRIPT_BYTES).splitlines()
    except UserError as error:
        return _Words(fault=str(error))
    rows = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if (row := _WORD_LINE.fullmatch(line)) is None and line:
            return _Words(fault=f"{path}, line {number}: expected a start, an end and a word")
        if row and row[3].lower() not in _PAUSES:
            rows.append(row)
    if not rows:
        return _Words(fault=NO_TRANSCRIPT)
    return _Words(" ".join(row[3] for row in rows), float(rows[-1][2]) - float(rows[0][1]))


def _match(lengths: Mapping[_Clip, float]) -> dict[_Clip, _Clip]:
    """The lipspeaker's clip for each matched volunteer's: same sentence, camera and gender; closest lengths first."""
    volunteers = defaultdict(list)
    for clip in lengths:
        if clip.group == "volunteer":
            volunteers[clip.sentence, clip.camera, clip.gender].append(clip)
    candidates = sorted(
        (abs(lengths[clip] - lengths[volunteer]), clip, volunteer)
        for clip in lengths
        if clip.group == "lipspeaker"
        for volunteer in volunteers[clip.sentence, clip.camera, clip.gender]
    )
    pairs, served = {}, set()
    for _, clip, volunteer in candidates:
        if clip not in served and volunteer not in pairs:
            pairs[volunteer] = clip
            served.add(clip)
    return pairs


FORMAT = CorpusFormat(
    title="TCD-TIMIT",
    condition="Phonetically rich read speech",
    layout="videos with their word files, such as volunteers/01M/Clips/straightcam/sa1.mp4 and sa1.txt",
    read=read,
    paper_utterances=13_826,
)
