"""Speaker detection on a corpus whose faces are labelled as speaking or not."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from avsrbench.corpora.base import VIDEO_ABSENT, LabelledTrack
from avsrbench.crops.sharding import relative
from avsrbench.errors import UserError, some_of
from avsrbench.progress import progress
from avsrbench.provenance import Draft, Recipe, digest, sha256, source_hash, stamp
from avsrbench.records import FRAME_RATE, stable_hash
from avsrbench.speakers import SPEAKERS_VERSION
from avsrbench.textfiles import read_rows, write_rows
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.corpora import selection_stamp, supplies
from avsrbench.workflow.steps.files import Weights

FORMAT = {"format": "avsrbench speaking", "version": 1}
_DECIMALS = 6


@dataclass
class Detect(Step):
    """Gives each labelled face of a shard's films the probability that it speaks."""

    uses_gpu = True

    corpus: str
    shard: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self._entry, self._weights = self.config.corpus(self.corpus), Weights(self.plan, self.corpus, "detection")
        assert self._entry.detection
        self._framing = self._entry.detection["framing"]

    def recipe(self) -> Recipe:
        return Recipe(
            "detect",
            SPEAKERS_VERSION,
            {"detector": "LR-ASD", "framing": self._framing},
            [*supplies(self.plan, self.corpus), self._weights.output],
            [self.paths.speaking(self.corpus, self.shard)],
            raw_stamp=[selection_stamp(self.plan, self.corpus), None if self._entry.supplied else self._files_stamp()],
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.journal import Journal
        from avsrbench.speakers.finder import SpeakerFinder

        tracks = [track for track in self._entry.corpus.labelled_tracks() if self._holds(track.film)]
        progress_file = self.paths.progress(self.paths.speaking(self.corpus, self.shard))
        journal = Journal(progress_file, digest(draft.fingerprint, self.recipe().raw_stamp))
        resumed = len(journal.entries)
        with closing(SpeakerFinder(self._weights.checked_paths()["weights"])) as finder:
            for track in progress(tracks[resumed:], len(tracks) - resumed, "Tracks scored"):
                journal.append(self._row(track, finder))
        write_rows(draft.path, FORMAT, journal.entries)
        files = {path for track in tracks for path in (track.labels, track.video) if path and os.access(path, os.R_OK)}
        draft.sources = {str(path): sha256(path) for path in sorted(files)}
        draft.facts = {"tracks": len(tracks), "resumed": resumed}
        draft.when_published = progress_file.unlink

    def _row(self, track: LabelledTrack, finder: Any) -> dict[str, Any]:
        from avsrbench.errors import UnreadableError

        scores, excluded = [], None if track.video else VIDEO_ABSENT
        try:
            if track.video:
                found = finder.score_boxes(track.video, track.times, track.boxes, self._framing)
                scores = found.astype(float).round(_DECIMALS).tolist()
        except UnreadableError as error:
            excluded = str(error).replace(f"{self._entry.corpus.root}{os.sep}", "")
        return {
            "id": track.id,
            "speaker": track.film,
            "seconds": round(float(track.times[-1] - track.times[0]) + 1 / FRAME_RATE, _DECIMALS),
            "excluded": excluded,
            "scores": scores,
            "speaking": track.speaking.astype(int).tolist(),
        }

    def _holds(self, film: str) -> bool:
        shards = self.plan.shard_names(self.corpus)
        return shards[stable_hash(film) % len(shards)] == self.shard

    def _files_stamp(self) -> str:
        corpus = self._entry.corpus
        labels, films = self.plan.once(("labels", self.corpus), lambda: (corpus.label_files(), corpus.films()))
        files = sorted([*labels, *(path for film, path in films.items() if self._holds(film))])
        files += [corpus.ids] if isinstance(corpus.ids, Path) else []
        return digest([(relative(path, corpus.root), stamp(path)) for path in files])


@dataclass
class ScoreDetection(Step):
    """Gathers the shards into the sheet that tables read."""

    corpus: str

    def recipe(self) -> Recipe:
        code = source_hash("workflow/steps/speakers.py", "scoring/sheets.py")
        settings = {"corpus": self.corpus, "max_unreadable": self.config.limits["max_unreadable"]}
        return Recipe("score_detection", code, settings, self._shards(), [self.paths.detection(self.corpus)])

    def run(self, draft: Draft) -> None:
        from avsrbench.scoring.sheets import Sheet

        rows = sorted((row for path in self._shards() for row in read_rows(path, FORMAT)[1]), key=lambda row: row["id"])
        left_out, limit = [row for row in rows if row["excluded"]], self.config.limits["max_unreadable"]
        if len(left_out) > limit * len(rows):
            films = some_of({f"{row['speaker']} ({row['excluded']})": None for row in left_out}, 3)
            raise UserError(
                f"{len(left_out)} of the {len(rows)} face tracks of {self.corpus} cannot be read: {films}. "
                f"To go on with them counted, raise `max_unreadable` (now {limit:g})."
            )
        sheet = Sheet.of_manifest(rows)
        sheet.columns |= {name: [row[name] for row in rows] for name in ("scores", "speaking")}
        sheet.write(draft.path)

    def _shards(self) -> list[Path]:
        return [self.paths.speaking(self.corpus, shard) for shard in self.plan.shard_names(self.corpus)]
