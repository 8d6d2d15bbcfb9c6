"""How long a model takes for one clip."""

from dataclasses import dataclass

from avsrbench.manifests import read_manifest
from avsrbench.provenance import Draft, Recipe, source_hash
from avsrbench.recognizers import family_named
from avsrbench.records import Modality, stable_hash
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.crops import cropper_for
from avsrbench.workflow.steps.files import ModelFiles
from avsrbench.workflow.steps.models import model_loader, model_settings


@dataclass
class Time(Step):
    uses_gpu = True
    alone = True

    corpus: str
    model: str
    modality: Modality

    def recipe(self) -> Recipe:
        version = family_named(self.config.models[self.model].family).version
        settings = {"clips": self.config.timing_clips, "family_version": version}
        return Recipe(
            "time",
            source_hash("decoding/timing.py"),
            model_settings(self.plan, self.model, self.modality) | settings,
            [self.paths.model_files(self.model, self.modality), self.paths.manifest(self.corpus)],
            [self.paths.timing(self.corpus, self.model, self.modality)],
        )

    def run(self, draft: Draft) -> None:
        from contextlib import closing

        from avsrbench.decoding.raw import ClipReader
        from avsrbench.decoding.timing import time_clips
        from avsrbench.scoring.sheets import Sheet

        rows = sorted(filter(self._can_be_timed, read_manifest(self.paths.manifest(self.corpus))), key=_rank)
        rows = sorted(rows[: self.config.timing_clips], key=lambda row: row["id"])
        utterances = {item.id: item for item in self.plan.utterances(self.corpus)}
        recognizer = model_loader(ModelFiles(self.plan, self.model, self.modality))()
        with closing(ClipReader(recognizer, cropper_for(self.plan, self.corpus))) as reader:
            run, columns = time_clips(recognizer, [utterances[row["id"]] for row in rows], reader.of_utterance)
        sheet = Sheet.of_manifest(rows)
        sheet.columns |= columns
        sheet.runs = [run]
        sheet.write(draft.path)
        draft.facts = {"clips": len(rows), "device": run["device"], "threads": run["threads"]}

    def _can_be_timed(self, row: dict) -> bool:
        """A clip without a face costs another kind of work."""
        usable = not row["excluded"] and row["quality"]["method"] != "no face"
        return usable and (self.modality == "vo" or row["samples"] > 0)


def _rank(row: dict) -> int:
    return stable_hash("timing", row["id"])
