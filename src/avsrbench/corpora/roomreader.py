"""RoomReader: students and a tutor talk freely in 30 online meetings (Reverdy et al., 2022).

An utterance is one turn of a corrected transcript tier: a span of that person's own recording.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from avsrbench.corpora.base import NO_TRANSCRIPT, VIDEO_ABSENT, CorpusFormat
from avsrbench.corpora.walk import VIDEO_SUFFIXES, walk
from avsrbench.errors import UserError
from avsrbench.records import Attribute, Utterance
from avsrbench.textfiles import read_text

# Everyone in these meetings agreed that their pictures may be published.
_CONSENT = {"S05", "S06", "S11", "S15", "S16", "S19", "S23", "S29"}
_MEETING = re.compile(r"S\d+")
_RECORDING = re.compile(r"(?P<meeting>S\d+)_(?P<person>[PT]\d+)(?:_.*?)??(?P<everyone>_ALL)?")
_PERSON = re.compile(r"(?<![A-Z])[PT]\d+")
_MILLISECONDS = re.compile(r"\d{1,12}")
_TRANSCRIPTS = re.compile(r"transcriptions.txt")
# ELAN's columns: tier, participant, then start, end and duration (each as clock, seconds and ms), then the text.
_START, _END, _TEXT = 4, 7, 11


class Turn(NamedTuple):
    person: str
    start: int  # milliseconds
    end: int
    text: str


def read_turns(path: Path) -> Iterator[Turn]:
    """The rows of the corrected tiers that are not gaps, without the marks for fillers and feedback."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = [field.strip().strip('"') for field in line.split("\t")]
        if not fields[0].lower().endswith("_check"):
            continue
        # Pseudonyms are sometimes misspelt, so only the id counts.
        person = _PERSON.search(" ".join(reversed(fields[:2])).upper())
        times = [fields[column].removesuffix(".0") for column in (_START, _END) if len(fields) >= _TEXT]
        if person is None or not times or not all(_MILLISECONDS.fullmatch(time) for time in times):
            raise UserError(
                f"{path}, line {number}: expected ELAN's 12 tab-separated fields, with an id such as P001 in the "
                "second, and whole milliseconds in the fifth and eighth."
            )
        if written := " ".join(fields[_TEXT:]).strip():
            text = " ".join(re.sub("[$#]", "", written).split())
            yield Turn(person[0], int(times[0]), int(times[1]), text)


def read(root: Path, audio: str = "individual") -> Iterator[Utterance]:
    recordings: dict[tuple[str, str], Path] = {}
    transcripts: dict[str, Path] = {}
    for folder in walk(root):
        if folder.nearest(_TRANSCRIPTS):
            texts = folder.files(["txt"])
            transcripts |= {stem.upper(): path for stem, path in texts.items() if _MEETING.fullmatch(stem.upper())}
        for stem, video in folder.files(VIDEO_SUFFIXES).items():
            name = _RECORDING.fullmatch(stem.upper())
            if name and bool(name["everyone"]) == (audio == "meeting"):
                other = recordings.setdefault((name["meeting"], name["person"]), video)
                if other != video:
                    raise UserError(f"{other} and {video} show the same person in the same meeting. Keep one.")

    unheard = dict(recordings)
    for meeting, transcript in transcripts.items():
        for turn in read_turns(transcript):
            unheard.pop((meeting, turn.person), None)
            recording = recordings.get((meeting, turn.person))
            yield Utterance(
                id=f"{meeting}/{turn.person}/{turn.start:07}-{turn.end:07}",
                speaker=turn.person,
                text=turn.text,
                video=recording or root / f"{meeting}_{turn.person}.mp4",
                span=(turn.start / 1000, turn.end / 1000),
                attributes=_attributes(meeting),
                excluded=_fault(turn) if recording else VIDEO_ABSENT,
            )
    for (meeting, person), video in unheard.items():
        reason = NO_TRANSCRIPT
        if meeting in transcripts:
            reason = f"{transcripts[meeting].name} has no tab-separated _Check row with words of this person"
        yield Utterance(f"{meeting}/{person}", person, "", video, attributes=_attributes(meeting), excluded=reason)


def _attributes(meeting: str) -> dict[str, Attribute]:
    return {"meeting": meeting, "consent": meeting in _CONSENT}


def _fault(turn: Turn) -> str | None:
    if turn.end <= turn.start:
        return "it does not end after it starts"
    return None if turn.text else "its transcript holds only marks"


FORMAT = CorpusFormat(
    title="RoomReader",
    condition="Spontaneous conversation",
    layout="annotations/transcriptions_txt/S01.txt, and each person's recording under video/individual_participants",
    read=read,
    settings={
        "audio": {
            "enum": ["individual", "meeting"],
            "default": "individual",
            "description": "Hear only the speaker, or everyone in the meeting.",
        }
    },
    paper_utterances=10_324,
)
