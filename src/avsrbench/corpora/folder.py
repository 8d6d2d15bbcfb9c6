"""The user's own videos, each with a text file of the same name, or all listed in one table."""

import logging
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from avsrbench.corpora.base import NO_TRANSCRIPT, VIDEO_ABSENT, CorpusFormat
from avsrbench.corpora.sheet import find_sheet, read_sheet
from avsrbench.corpora.transcripts import read_transcript
from avsrbench.corpora.walk import AUDIO_SUFFIXES, VIDEO_SUFFIXES, is_file, walk
from avsrbench.errors import UserError, some_of
from avsrbench.records import Utterance

log = logging.getLogger(__name__)

_OWN_COLUMNS = {"id", "text", "video", "audio", "speaker", "start", "end"}


def read(root: Path, transcripts: str | None = None) -> Iterator[Utterance]:
    videos, sounds, texts = (dict[str, Path]() for _ in range(3))
    namesakes = []
    for folder in walk(root):
        used = folder.files(VIDEO_SUFFIXES)
        for suffix in folder.names.keys() & VIDEO_SUFFIXES:
            namesakes += [
                (folder.id_of(path.name), path, used[stem])
                for stem, path in folder.files([suffix]).items()
                if path != used[stem]
            ]
        for files, suffixes in ((videos, VIDEO_SUFFIXES), (sounds, AUDIO_SUFFIXES), (texts, ("txt",))):
            files.update({_name(folder.id_of(stem)): path for stem, path in folder.files(suffixes).items()})
    if table := find_sheet(root, transcripts):
        yield from _listed(root, table, videos, sounds)
        return
    for name, video in videos.items():
        text, fault = read_transcript(texts.get(name))
        yield Utterance(name, _speaker(name), text, video, sounds.get(name), excluded=fault)
    for name, video, taken in namesakes:
        yield Utterance(name, _speaker(name), "", video, excluded=f"{taken.name} has its name, and takes its text")
    if videos and (alone := sorted(texts.keys() - videos.keys())):
        log.warning("These text files under %s have no video: %s", root, some_of(alone))


def _listed(root: Path, table: Path, videos: dict[str, Path], sounds: dict[str, Path]) -> Iterator[Utterance]:
    unlisted, places = dict(videos), dict[str, str]()
    whole: dict[tuple[Path | None, Path | None], str] = {}
    for row in read_sheet(table):
        written = _name(row.cells.get("video") or row.cells.get("id", ""))
        if not written:
            raise UserError(f"{row.where}: the row names no id and no video.")
        stem, _, suffix = written.rpartition(".")
        name = stem if suffix.lower() in VIDEO_SUFFIXES else written
        video = root / written if is_file(root / written) else videos.get(name)
        unlisted.pop(name, None)
        span, id_ = row.span(), row.id(name, places)
        audio = root / row.cells["audio"].replace("\\", "/") if "audio" in row.cells else sounds.get(name)
        if video and span is None and whole.setdefault((video, audio), row.where) != row.where:
            raise UserError(
                f"{row.where}: {whole[video, audio]} takes all of {written} too. Give each a `start` and `end`."
            )
        text = row.text()
        yield Utterance(
            id=id_,
            speaker=row.cells.get("speaker") or _speaker(name),
            text=text,
            video=video or root / written,
            audio=audio,
            span=span,
            attributes=row.attributes(_OWN_COLUMNS),
            excluded=_fault(text, video, audio),
        )
    if unlisted:
        log.warning("%s does not list these videos, so they are no part of the corpus: %s", table, some_of(unlisted))


def _fault(text: str, video: Path | None, audio: Path | None) -> str | None:
    if video is None:
        return VIDEO_ABSENT
    if audio is not None and not is_file(audio):
        return "its audio file is absent"
    return None if text else NO_TRANSCRIPT


def _name(path: str) -> str:
    """The same whether Windows wrote the slashes or macOS the accents."""
    return normalize("NFC", path).replace("\\", "/").removeprefix("./")


def _speaker(name: str) -> str:
    """The video's folder, or the video itself if it lies in the root."""
    return name.rpartition("/")[0] or name


FORMAT = CorpusFormat(
    title="Custom",
    condition="Own recordings",
    layout="videos, each with a .txt file of the same name, or listed in transcripts.csv",
    read=read,
    settings={
        "transcripts": {
            "type": "string",
            "description": "A CSV file, from the root. By default transcripts.csv, or else each video's text file.",
        }
    },
)
