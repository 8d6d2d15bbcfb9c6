"""Lombard GRID: GRID sentences said in quiet and in noise, filmed from the front and the side.

Alghamdi et al. (2018); Zenodo record 3736465. The text comes from the file names, since the JSON files lack some clips.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from avsrbench.corpora.base import VIDEO_ABSENT, CorpusFormat, ZenodoRecord
from avsrbench.corpora.grid import DIGITS, GRAMMAR, sentence
from avsrbench.corpora.walk import AUDIO_SUFFIXES, VIDEO_SUFFIXES, walk
from avsrbench.records import Attribute, Utterance

_ANGLES = {"front": 0, "side": 90}
_STYLES = {"l": "lombard", "p": "plain", "r": "unknown"}  # one clip has an older name, with r
_VIEW = re.compile(r"(?:lombardgrid_)?(front|side)")
_NAME = re.compile(r"(?P<talker>s\d+)_(?:\d+_)*(?P<style>[lpr])_(?P<prompt>[a-z\d]+)(?:_wrong_(?P<spoken>.+))?")
_NOTE_PLACE = re.compile(r"\(\w+\)|.")
_STAND_INS = {"(zee)": "z", "(zed)": "z"} | {str(number): word for number, word in enumerate(DIGITS)}


def noted_sentence(note: str) -> str | None:
    """The six words that a note such as `#pgb(zee)3p` spells out, provided that all are GRID's own."""
    places = _NOTE_PLACE.findall(note.removeprefix("#").removesuffix("(distorted)"))
    words = [choices.get(place) or _STAND_INS.get(place, "") for choices, place in zip(GRAMMAR, places, strict=False)]
    return " ".join(words) if len(places) == len(GRAMMAR) and all(words) else None


def read(root: Path) -> Iterator[Utterance]:
    sounds: dict[str, Path] = {}
    videos: list[tuple[str, str, Path]] = []
    for folder in walk(root):
        sounds |= folder.files(AUDIO_SUFFIXES)
        view = folder.nearest(_VIEW)
        for stem, video in folder.files(VIDEO_SUFFIXES).items():
            if view:
                videos.append((view[1], stem, video))
            else:
                yield Utterance(folder.id_of(stem), "", "", video, excluded="it is in no folder named front or side")

    for name, stem, video in videos:
        yield _utterance(name, stem, video, sounds.get(stem))
    present = {(name, stem) for name, stem, _ in videos}
    for name, neighbour in {name: video for name, _, video in videos}.items():
        for stem in sounds:
            if (name, stem) not in present:
                yield _utterance(name, stem, neighbour.with_name(f"{stem}.mov"), sounds[stem], VIDEO_ABSENT)


def _utterance(view: str, stem: str, video: Path, audio: Path | None, excluded: str | None = None) -> Utterance:
    attributes: dict[str, Attribute] = {"angle": _ANGLES[view]}
    name = _NAME.fullmatch(stem.lower())
    if name is None:
        excluded = "its name is not that of a Lombard GRID clip"
        return Utterance(f"{view}/{stem}", "", "", video, audio, attributes=attributes, excluded=excluded)
    if name["spoken"] is None:
        source, text = "prompt", sentence(name["prompt"])
    elif name["spoken"].startswith("#"):
        source, text = "note", noted_sentence(name["spoken"])
    else:
        source, text = "spoken", sentence(name["spoken"])
    attributes |= {"style": _STYLES[name["style"]], "reference": source, "sound": "wav" if audio else "video"}
    if text is None:
        excluded = "its name does not say which GRID words were spoken"
    return Utterance(
        f"{view}/{stem}", name["talker"], text or "", video, audio, attributes=attributes, excluded=excluded
    )


FORMAT = CorpusFormat(
    title="Lombard GRID",
    condition="Lombard and plain commands",
    layout="the folders audio, front and side, with files such as front/s2_l_bbim3a.mov",
    read=read,
    spell_digits=True,
    paper_utterances=10_749,
    zenodo=ZenodoRecord(3736465, r"lombardgrid_(audio|front|side)\.zip"),
)
