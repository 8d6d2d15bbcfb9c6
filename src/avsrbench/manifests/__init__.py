"""A corpus's manifest: one row for each utterance, with its text, where its crops are, and how good they are."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avsrbench.corpora.base import VIDEO_ABSENT
from avsrbench.crops.sharding import relative
from avsrbench.errors import UserError, some_of
from avsrbench.records import Utterance
from avsrbench.textfiles import read_rows, write_rows

if TYPE_CHECKING:
    from avsrbench.crops.shards import Entry

FORMAT = {"format": "avsrbench manifest", "version": 1}

Row = dict[str, Any]


def manifest_row(utterance: Utterance, root: Path, entry: "Entry | None", shard: str | None) -> Row:
    """`entry` is None for an utterance that its corpus's reader excluded."""
    frames, span = entry.frames if entry else 0, utterance.span
    return {
        "id": utterance.id,
        "speaker": utterance.speaker,
        "text": utterance.text,
        "attributes": dict(utterance.attributes),
        # The annotated span, not the frame count; rounded so that 2.3 - 0.3 is two seconds.
        "seconds": round(span[1] - span[0], 6) if span else (entry and entry.seconds("vo")) or None,
        "video": relative(utterance.video, root),
        "span": span,
        "shard": shard,
        "frames": frames,
        "samples": entry.samples if entry else 0,
        "quality": entry.quality if entry else {},
        "unreadable": bool(entry and entry.unreadable),
        "excluded": entry.unreadable if entry else utterance.excluded,
    }


def refuse_if_unusable(corpus: str, rows: Sequence[Row], limits: Mapping[str, float]) -> None:
    """Results over what is left of a broken corpus would look like results over the corpus."""
    unreadable = [
        f"{row['id']} ({row['excluded']})" for row in rows if row["unreadable"] or row["excluded"] == VIDEO_ABSENT
    ]
    faceless = [row["id"] for row in rows if row["quality"].get("method") == "no face"]
    mouths = " If the videos are mouth crops already, set `cropped: true` for this corpus."
    for setting, fault, clips, advice in (
        ("max_unreadable", "cannot be read", unreadable, ""),
        ("max_faceless", "show no face", faceless, mouths),
    ):
        if len(clips) > limits[setting] * len(rows):
            raise UserError(
                f"{len(clips)} of the {len(rows)} clips of {corpus} {fault}: {some_of(clips, 3)}.{advice} "
                f"To go on with them counted, raise `{setting}` (now {limits[setting]:g}). The crops are kept."
            )


def write_manifest(path: Path, corpus: str, rows: Iterable[Row]) -> None:
    write_rows(path, {**FORMAT, "corpus": corpus}, rows)


def read_manifest(path: Path) -> list[Row]:
    return read_rows(path, FORMAT)[1]
