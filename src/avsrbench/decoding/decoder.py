"""Decodes clips in batches, and never the same content twice."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from avsrbench.decoding.hypotheses import as_row
from avsrbench.errors import UnreadableError
from avsrbench.journal import Journal
from avsrbench.progress import progress
from avsrbench.provenance import environment
from avsrbench.recognizers import Recognizer
from avsrbench.records import FRAME_RATE, Clip

log = logging.getLogger(__name__)

_CLIPS_READ_AHEAD = 64


class Decoder:
    """The journal maps a clip's content to its hypothesis, and outlives the job.

    So a killed job loses one batch, two camera views share their audio-only result, and crops that are made again
    from the same video cost no decoding.
    """

    def __init__(self, load: Callable[[], Recognizer], journal: Journal) -> None:
        self._load, self._journal = load, journal
        self._runs: list[dict[str, Any]] = []
        self._known: dict[str, dict[str, Any]] = {}
        self.decoded = 0
        for entry in journal.entries:
            self._take(entry)

    def __call__(
        self, ids: Sequence[str], read: Callable[[str], Clip]
    ) -> tuple[list[dict[str, Any]], dict[str, dict[str, Any]]]:
        """The runs that did the work, and each id's hypothesis or why it is `excluded`. Give the ids longest first."""
        digests: dict[str, str] = {}
        refused: dict[str, dict[str, Any]] = {}
        batch: dict[str, Clip] = {}
        for id, digest, clip in progress(_read_ahead(ids, read), len(ids), "Clips decoded"):
            if digest not in self._known and digest not in batch:
                if reason := self._too_long(clip):
                    refused[id] = {"excluded": reason}
                    continue
                longest = next(iter(batch.values()), clip)
                if batch and round(longest.seconds * FRAME_RATE) * (len(batch) + 1) > self._recognizer.batch_frames:
                    self._decode(batch)
                    batch = {}
                batch[digest] = clip
            digests[id] = digest
        if batch:
            self._decode(batch)
        used = sorted({self._known[digest]["run"] for digest in digests.values()})
        found = {id: self._known[digest] for id, digest in digests.items()}
        return [self._runs[run] for run in used], refused | {
            id: row | {"run": used.index(row["run"])} for id, row in found.items()
        }

    @cached_property
    def _recognizer(self) -> Recognizer:
        recognizer = self._load()
        log.info("Device: %s", recognizer.device_name)
        self._record({"run": describe_run(recognizer)})
        return recognizer

    def _too_long(self, clip: Clip) -> str | None:
        recognizer = self._recognizer  # a fault in loading it is no fault of the clip
        try:
            recognizer.check_length(clip, "for this model, it")
        except UnreadableError as error:
            return str(error)
        return None

    def _decode(self, batch: dict[str, Clip]) -> None:
        recognizer, clips = self._recognizer, list(batch.values())
        if not self.decoded and recognizer.device.startswith("cuda"):
            recognizer.transcribe(clips[-1:])  # the first call compiles kernels, which is not decoding time
        started = time.perf_counter()
        hypotheses = recognizer.transcribe(clips)  # returns text, so the device has finished
        self._record(
            {
                "seconds": time.perf_counter() - started,
                "clip_seconds": sum(clip.seconds for clip in clips),
                "peak_memory": recognizer.peak_memory(),
                "hypotheses": {digest: as_row(best) for digest, best in zip(batch, hypotheses, strict=True)},
            }
        )
        self.decoded += len(clips)

    def _record(self, entry: dict[str, Any]) -> None:
        self._journal.append(entry)
        self._take(entry)

    def _take(self, entry: dict[str, Any]) -> None:
        if "run" in entry:
            self._runs.append({**entry["run"], "seconds": 0.0, "clip_seconds": 0.0, "peak_memory": 0})
            return
        run = self._runs[-1]
        run["seconds"] += entry["seconds"]
        run["clip_seconds"] += entry["clip_seconds"]
        run["peak_memory"] = max(run["peak_memory"], entry["peak_memory"])
        self._known |= {digest: best | {"run": len(self._runs) - 1} for digest, best in entry["hypotheses"].items()}


def describe_run(recognizer: Recognizer) -> dict[str, Any]:
    return {
        "device": recognizer.device_name,
        "parameters": recognizer.parameter_count,
        "steps": recognizer.steps,
        "speaker_threshold": recognizer.speaker_threshold,
        **environment(),
    }


def _read_ahead(ids: Sequence[str], read: Callable[[str], Clip]) -> Iterator[tuple[str, str, Clip]]:
    """Reads on another thread, while the model works."""

    def load(id: str) -> tuple[str, str, Clip]:
        clip = read(id)
        return id, clip.digest(), clip

    with ThreadPoolExecutor(1) as reader:
        waiting = [reader.submit(load, id) for id in ids[:_CLIPS_READ_AHEAD]]
        for id in ids[_CLIPS_READ_AHEAD:]:
            waiting.append(reader.submit(load, id))
            yield waiting.pop(0).result()
        while waiting:
            yield waiting.pop(0).result()
