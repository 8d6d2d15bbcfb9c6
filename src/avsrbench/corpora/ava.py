"""AVA-ActiveSpeaker: faces in films, each labelled in every frame as speaking or not (Roth et al., 2020).

The release has no transcripts. The user's make utterances of it; without them it only tests speaker detection.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from avsrbench.corpora.base import NO_TRANSCRIPT, VIDEO_ABSENT, CorpusFormat, LabelledTrack, SpeakerLabels
from avsrbench.corpora.sheet import Row, find_sheet, read_sheet
from avsrbench.corpora.walk import VIDEO_SUFFIXES, walk
from avsrbench.errors import UserError
from avsrbench.faces.guide import thinned
from avsrbench.records import FRAME_RATE, Utterance

SPEAKING, SILENT = "SPEAKING_AUDIBLE", "NOT_SPEAKING"
_LABELS = {SPEAKING, SILENT, "SPEAKING_NOT_AUDIBLE", "SPEAKING_BUT_NOT_AUDIBLE"}
_BOX = ["entity_box_x1", "entity_box_y1", "entity_box_x2", "entity_box_y2"]
_COLUMNS = ["video_id", "frame_timestamp", *_BOX, "label", "entity_id"]
_FILM_FILE = "-activespeaker"
_SPLIT_FOLDER = re.compile(r"(?:ava_activespeaker_)?(train|val|test)(?:_v[\d.]+)?")
_TALKNET_OUTPUTS = {"clips_videos", "clips_audios", "orig_audios"}  # millions of files, none of them needed
_ENTITY = re.compile(r"(.+)_\d+_\d+:\d+")
_ENTITY_COLUMNS, _FILM_COLUMNS = ("entity_id", "entity"), ("video_id", "video")
_OWN_COLUMNS = {"id", "text", "speaker", "start", "end", *_ENTITY_COLUMNS, *_FILM_COLUMNS}


def read(root: Path, split: str = "val", transcripts: str | None = None) -> Iterator[Utterance]:
    if not label_files(root, split):
        return
    table = find_sheet(root, transcripts)
    if table is None:
        raise UserError(
            f"AVA has no transcripts of its own. For word error rates, write {root / 'transcripts.csv'} with the "
            "columns entity_id and text, and optionally start and end."
        )
    rows = [(row, *_subject(row)) for row in read_sheet(table, (*_ENTITY_COLUMNS, *_FILM_COLUMNS, "id"))]
    films: dict[str, dict[str, LabelledTrack]] = defaultdict(dict)
    named = {film for _, film, _ in rows}
    for track in _tracks(root, split, named):
        films[track.film][track.id] = track
    if (others := named - films.keys()) and split != "all":
        others &= _labelled_films(root, "train" if split == "val" else "val")
        rows = [(row, film, entity) for row, film, entity in rows if film not in others]
    if not rows:
        raise UserError(f"{table} has no rows for the films of `split: {split}`.")
    speech = {film: _Speech(list(tracks.values())) for film, tracks in films.items()}
    taken: dict[str, str] = {}
    for row, film, entity in rows:
        if film not in films or (entity and entity not in films[film]):
            raise UserError(f"{row.where}: AVA's labels under {root} have no '{entity or film}'.")
        span = row.span()
        if not (entity or span):
            raise UserError(f"{row.where}: give the face's entity_id, or a start and an end.")
        speaker = films[film][entity] if entity else speech[film].main_speaker(*span or ())
        span = span or (_spoken_span(speaker) if speaker else None)
        video = next(iter(films[film].values())).video
        yield Utterance(
            id=row.id(entity or film, taken),
            speaker=row.cells.get("speaker") or (speaker.id if speaker else film),
            text=row.text(),
            video=video or root / film,
            span=span,
            attributes={**row.attributes(_OWN_COLUMNS), "film": film},
            excluded=VIDEO_ABSENT if video is None else _fault(speaker, span) if row.text() else NO_TRANSCRIPT,
            boxes=thinned(speaker.times, speaker.boxes, span) if speaker and span else (),
        )


def label_files(root: Path, split: str = "val", transcripts: str | None = None) -> list[Path]:
    return _survey(root, split)[0]


def film_files(root: Path, split: str = "val", transcripts: str | None = None) -> dict[str, Path]:
    return _survey(root, split)[1]


def labelled_tracks(root: Path, split: str = "val", transcripts: str | None = None) -> Iterator[LabelledTrack]:
    return _tracks(root, split)


def has_text(root: Path, split: str = "val", transcripts: str | None = None) -> bool:
    return find_sheet(root, transcripts) is not None


def _survey(root: Path, split: str) -> tuple[list[Path], dict[str, Path]]:
    """The split's label files, and every film by its id."""
    official: dict[str, dict[str, Path]] = defaultdict(dict)
    talknet: dict[str, Path] = {}
    films: dict[str, Path] = {}
    splits = ("train", "val") if split == "all" else (split,)
    for folder in walk(root, _TALKNET_OUTPUTS.__contains__):
        films = folder.files(VIDEO_SUFFIXES) | films
        # The validation labels unpack to a folder named test. Those of the real test set were never published.
        place = found[1].replace("test", "val") if (found := folder.nearest(_SPLIT_FOLDER)) else splits[-1]
        for stem, path in folder.files(["csv"]).items():
            if _only_film(path):
                official[place].setdefault(stem, path)
            elif stem.endswith("_orig"):
                talknet.setdefault(stem.removesuffix("_orig"), path)
    files = [path for name in splits for path in official[name].values() or filter(None, [talknet.get(name)])]
    return files, films


def _tracks(root: Path, split: str, films: Collection[str] | None = None) -> Iterator[LabelledTrack]:
    files, videos = _survey(root, split)
    for path in files:
        if films is None or _only_film(path) in {None, *films}:
            yield from _read_labels(path, videos)


def _labelled_films(root: Path, split: str) -> set[str]:
    films = set()
    for path in label_files(root, split):
        films |= {film} if (film := _only_film(path)) else {track.film for track in _read_labels(path, {})}
    return films


def _only_film(path: Path) -> str | None:
    """The official files are named for their film. TalkNet's hold a whole split."""
    return path.stem.removesuffix(_FILM_FILE) if path.stem.endswith(_FILM_FILE) else None


def _read_labels(path: Path, videos: dict[str, Path]) -> Iterator[LabelledTrack]:
    import pandas as pd

    types = dict.fromkeys(_COLUMNS, "float64") | dict.fromkeys(("video_id", "label", "entity_id"), "category")
    expected = f"Expected the columns {', '.join(_COLUMNS)}."
    with path.open("rb") as file:
        names = None if b"entity_id" in file.readline() else _COLUMNS
    try:
        rows = pd.read_csv(path, names=names, usecols=_COLUMNS, dtype=types, index_col=False, na_filter=False)
    except ValueError as error:
        raise UserError(f"{path} cannot be read as AVA's labels: {str(error).strip()}. {expected}") from None
    if strange := set(rows["label"].cat.categories) - _LABELS:
        raise UserError(f"{path} has the label '{min(strange)}', which is none of AVA's. {expected}")
    times, boxes = rows["frame_timestamp"].to_numpy(), rows[_BOX].to_numpy()
    if not (np.isfinite(times).all() and (np.abs(boxes) < 2).all()):
        raise UserError(f"{path} must give times in seconds, and boxes as shares of the picture, from 0 to 1.")
    films, entities = rows["video_id"].array, rows["entity_id"].array
    order = np.lexsort((times, entities.codes))
    times, boxes, speaking = times[order], boxes[order], (rows["label"] == SPEAKING).to_numpy()[order]
    edges = np.flatnonzero(np.diff(entities.codes[order], prepend=-1, append=-1))
    firsts = order[edges[:-1]]
    for film, entity, part in zip(films[firsts], entities[firsts], map(slice, edges, edges[1:]), strict=True):
        yield LabelledTrack(entity, film, videos.get(film), path, times[part], boxes[part], speaking[part])


def _subject(row: Row) -> tuple[str, str | None]:
    """The film that a row of the user's is about, and the face if it names one."""
    entity, film = (_name(row, columns) for columns in (_ENTITY_COLUMNS, _FILM_COLUMNS))
    entity = entity or ("" if film else _name(row, ["id"]))
    stem, _, suffix = film.rpartition("/")[2].rpartition(".")
    film = (
        stem if suffix.lower() in VIDEO_SUFFIXES else film or (named[1] if (named := _ENTITY.fullmatch(entity)) else "")
    )
    if not film:
        raise UserError(f"{row.where}: give an entity_id, such as abcDEF12345_0900_0960:3, or a video_id.")
    return film, entity or None


def _name(row: Row, columns: Sequence[str]) -> str:
    """A spreadsheet takes an id that starts with `-` for a formula, or marks it as text with an apostrophe."""
    cell = next(filter(None, map(row.cells.get, columns)), "")
    if cell.startswith("#"):
        raise UserError(f"{row.where}: a spreadsheet has turned an id into '{cell}'. Format that column as text.")
    return cell.lstrip("'=")


class _Speech:
    """Who is heard when in one film."""

    def __init__(self, tracks: list[LabelledTrack]) -> None:
        self._tracks = tracks
        heard = [track.times[track.speaking] for track in tracks]
        times = np.concatenate(heard)
        order = np.argsort(times, kind="stable")
        self._times, self._speakers = times[order], np.repeat(range(len(tracks)), [*map(len, heard)])[order]

    def main_speaker(self, *span: float) -> LabelledTrack | None:
        heard = self._speakers[slice(*np.searchsorted(self._times, span))]
        return self._tracks[np.bincount(heard).argmax()] if len(heard) else None


def _spoken_span(track: LabelledTrack) -> tuple[float, float] | None:
    heard = track.times[track.speaking]
    return (float(heard[0]), round(float(heard[-1]) + 1 / FRAME_RATE, 6)) if len(heard) else None


def _fault(speaker: LabelledTrack | None, span: tuple[float, float] | None) -> str | None:
    if speaker is None or span is None:
        return "no face is labelled as speaking in it"
    in_view = min(span[1], speaker.times[-1] + 1 / FRAME_RATE) - max(span[0], speaker.times[0])
    return None if 2 * in_view >= span[1] - span[0] else "its speaker is in view for less than half of it"


FORMAT = CorpusFormat(
    title="AVA",
    condition="Films",
    layout="<video id>-activespeaker.csv files or TalkNet's csv/val_orig.csv, and the films",
    read=read,
    settings={
        "split": {"enum": ["val", "train", "all"], "default": "val", "description": "The labels to use."},
        "transcripts": {"type": "string", "description": "A CSV file, from the root. By default transcripts.csv."},
    },
    labels=SpeakerLabels(label_files, film_files, labelled_tracks, has_text),
)
