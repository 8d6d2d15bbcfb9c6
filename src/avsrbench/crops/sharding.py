"""Which shard a clip belongs in, and what a shard is made from. Quick enough to run before every job."""

import os
from collections.abc import Iterable
from pathlib import Path

from avsrbench.provenance import digest, stamp
from avsrbench.records import Utterance, stable_hash


def split(utterances: Iterable[Utterance], root: Path, count: int) -> list[list[Utterance]]:
    """By the source of the sound, so that a recording is read once and two views of it stay together."""
    shards: list[list[Utterance]] = [[] for _ in range(count)]
    for utterance in utterances:
        if not utterance.excluded:
            shards[stable_hash(relative(utterance.audio or utterance.video, root)) % count].append(utterance)
    return shards


def raw_files(utterance: Utterance) -> list[Path]:
    return [path for path in (utterance.video, utterance.audio, utterance.landmarks) if path]


def media_stamp(utterances: Iterable[Utterance], root: Path) -> str:
    """Changes with anything that decides the crops; not with a transcript, nor with where the corpus lies."""

    def files(item: Utterance) -> list[object]:
        names = [relative(path, root) for path in (item.video, item.audio) if path]
        return [*names, *map(stamp, raw_files(item))]

    return digest([(item.id, item.span, item.cropped, files(item), *item.boxes) for item in utterances])


def relative(path: Path, root: Path) -> str:
    """The path under `root`, or as it is if it lies elsewhere. Ten times as fast as pathlib."""
    return str(path).removeprefix(f"{root}{os.sep}")
