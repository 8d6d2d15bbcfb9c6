"""Fills a shard from a corpus's raw files: hashes them, and notes the clips that cannot be read."""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from avsrbench.crops.cropper import Crop
from avsrbench.crops.sharding import raw_files, relative
from avsrbench.crops.shards import ARRAYS, Entry
from avsrbench.crops.writer import Made, ShardWriter
from avsrbench.errors import UnreadableError
from avsrbench.provenance import sha256
from avsrbench.records import Utterance

log = logging.getLogger(__name__)


def add_raw_clips(
    writer: ShardWriter, utterances: Iterable[Utterance], root: Path, read: Callable[[Utterance], Made]
) -> None:
    checksum = cache(sha256)

    def make(utterance: Utterance) -> Made:
        sources: dict[str, str] = {}
        try:
            for path in raw_files(utterance):
                if not (path.is_file() and os.access(path, os.R_OK)):
                    raise UnreadableError(f"{path} {'may not be read' if path.is_file() else 'is not a file'}.")
                sources[relative(path, root)] = checksum(path)
            entry, rows = read(utterance)
        except UnreadableError as error:
            log.warning("%s is left out: %s", utterance.id, error)
            return Entry(utterance.id, sources, unreadable=str(error).replace(f"{root}{os.sep}", "")), {}
        span = "@{:.3f}-{:.3f}".format(*utterance.span) if utterance.span else ""
        return replace(entry, sources=sources, origin=checksum(utterance.video) + span), rows

    writer.fill(in_reading_order(utterances), make, "Clips read")


def as_rows(id: str, crop: Crop) -> Made:
    entry = Entry(
        id, {}, frames=len(crop.video), samples=len(crop.audio), audio_lead=crop.audio_lead, quality=crop.quality
    )
    return entry, {name: getattr(crop, name).chunks() for name in ARRAYS}


def in_reading_order(utterances: Iterable[Utterance]) -> list[Utterance]:
    """By recording and time, so that each recording is decoded once."""
    return sorted(utterances, key=lambda item: (item.audio or item.video, item.video, item.span or (), item.id))
