"""Which clips a list holds, and the ledger that says what became of each."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from avsrbench.errors import some_of
from avsrbench.manifests import Row
from avsrbench.scoring.text import normalise
from avsrbench.textfiles import write_rows

MEDIA_FORMAT = {"format": "avsrbench exported media", "version": 1}
LEDGER_FORMAT = {"format": "avsrbench export ledger", "version": 1}


@dataclass
class ExportedClip:
    id: str
    speaker: str
    seconds: float | None
    text: str
    video: str | None = None  # from the folder that holds the corpus's media
    frames: int = 0
    left_out: str | None = None  # why it is not in the list
    notes: list[str] = field(default_factory=list)  # what the user of the official code should know about it


def exported_clips(
    manifest: Iterable[Row], media: Mapping[str, Mapping[str, Any]], spell_digits: bool
) -> list[ExportedClip]:
    """A list serves every modality, so it takes no clip without sound, unless the corpus has none at all."""
    any_sound, clips = any(written["sound"] for written in media.values()), []
    for row in manifest:
        text = normalise(row["text"], spell_digits)
        clip = ExportedClip(row["id"], row["speaker"], row["seconds"], text, left_out=row["excluded"])
        clips.append(clip)
        if clip.left_out:
            continue
        written = media[clip.id]
        clip.video, clip.frames = written["video"], written["frames"]
        if not written["sound"] and any_sound:
            clip.left_out = "it has no sound"
        elif not written["sound"]:
            clip.notes.append("it has no sound, so only the video can be loaded")
        if row["quality"].get("method") == "no face":
            clip.notes.append("it shows no face, so its frames are blank")
        if not text:
            clip.notes.append("its text is empty after normalising")
    return clips


def listed(clips: Iterable[ExportedClip]) -> list[ExportedClip]:
    return [clip for clip in clips if not clip.left_out]


def write_ledger(path: Path, clips: Sequence[ExportedClip]) -> None:
    """`index` is a clip's place in the list, from 0. Auto-AVSR and Llama-AVSR know a clip by nothing else."""
    places = {clip.id: index for index, clip in enumerate(listed(clips))}
    write_rows(path, LEDGER_FORMAT, ({"index": places.get(clip.id), **asdict(clip)} for clip in clips))


def summary(clips: Sequence[ExportedClip]) -> str:
    reasons = Counter(clip.left_out for clip in clips if clip.left_out)
    notes = Counter(note for clip in listed(clips) for note in clip.notes)
    lines = [f"{len(listed(clips)):,} of {len(clips):,} clips are listed."]
    for heading, counts in (("Left out", reasons), ("Listed with a note", notes)):
        if counts:
            counted = [f"{text} ({count:,})" for text, count in counts.most_common()]
            lines.append(f"{heading}: {some_of(counted, separator='; ')}.")
    return "\n".join(lines)
