"""From a corpus's raw files to its shards."""

from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avsrbench.crops import CROP_VERSION
from avsrbench.crops.sharding import media_stamp
from avsrbench.faces.pipelines import FacePipeline
from avsrbench.media import DEGRADATION_VERSION
from avsrbench.provenance import Draft, Recipe, digest, source_hash
from avsrbench.speakers import SPEAKERS_VERSION
from avsrbench.textfiles import write_json
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.corpora import selection_stamp, supplies
from avsrbench.workflow.steps.files import Weights

if TYPE_CHECKING:
    from avsrbench.crops.cropper import Cropper
    from avsrbench.crops.shards import Arrays
    from avsrbench.crops.writer import ShardWriter


class FaceModels(Step):
    downloads = True

    def recipe(self) -> Recipe:
        return Recipe("face_models", 1, {}, [], [self.paths.face_models()])

    def run(self, draft: Draft) -> None:
        from avsrbench.faces.models import SHA256, model_file

        write_json(draft.path, {model_file(name).name: checksum for name, checksum in SHA256.items()})

    def lost_files(self) -> list[Path]:
        return FacePipeline().missing()


@dataclass
class ShardStep(Step):
    """Writes one shard, and goes on where it stopped if it was killed."""

    corpus: str
    shard: str

    def writer(self, draft: Draft, arrays: "Arrays", *also_from: object) -> "ShardWriter":
        from avsrbench.crops.writer import ShardWriter

        folder = self.paths.progress(self.recipe().outputs[0])
        writer = ShardWriter(folder, digest(draft.fingerprint, *also_from), arrays)
        draft.when_published = writer.discard
        return writer


class Crop(ShardStep):
    """A sensor's clips are only gathered."""

    def gpus(self) -> int:
        return int(bool(weights_of(self.plan, self.corpus)))

    def recipe(self) -> Recipe:
        entry = self.config.corpus(self.corpus)
        by_mediapipe = entry.tracked and not entry.faces.on_gpu and entry.corpus.format != "auto_avsr"
        return Recipe(
            "crop",
            CROP_VERSION,
            self._settings(),
            [*supplies(self.plan, self.corpus), *(files.output for files in weights_of(self.plan, self.corpus))],
            [self.paths.shard(self.corpus, self.shard)],
            raw_stamp=selection_stamp(self.plan, self.corpus) if entry.supplied else self._media_stamp(),
            after=[self.paths.face_models()] if by_mediapipe or entry.active_speaker else [],
        )

    def run(self, draft: Draft) -> None:
        from avsrbench.crops import shards
        from avsrbench.crops.raw import add_raw_clips, as_rows

        entry, utterances = self.config.corpus(self.corpus), self.plan.in_shard(self.corpus, self.shard)
        root = entry.corpus.root
        writer = self.writer(draft, shards.EVENT_ARRAYS if entry.sensor else shards.ARRAYS, self._media_stamp())
        if entry.sensor:
            from avsrbench.events.shards import sensor_clip

            add_raw_clips(writer, utterances, root, sensor_clip)
        else:
            with closing(cropper_for(self.plan, self.corpus)) as cropper:
                add_raw_clips(writer, utterances, root, lambda item: as_rows(item.id, cropper(item)))
        writer.pack(draft.path, shards.SENSOR_FORMAT if entry.sensor else shards.FORMAT)
        draft.sources = {name: checksum for clip in writer.entries for name, checksum in clip.sources.items()}
        draft.facts = {"root": str(root), "clips": len(writer.entries), "resumed": writer.resumed}

    def _settings(self) -> dict[str, Any]:
        entry = self.config.corpus(self.corpus)
        settings: dict[str, Any] = {"method": "sensor" if entry.sensor else "as given"}
        if entry.tracked:  # a clip for which the user has no landmarks goes to the tracker too
            settings["method"] = "user landmarks" if entry.corpus.landmarks else entry.faces.name
            if entry.faces.on_gpu:  # these look at every frame
                settings["faces_version"] = entry.faces.version
            else:
                settings["landmark_stride"] = self.config.landmark_stride
        if entry.active_speaker:
            settings["active_speaker"] = {"detector": "LR-ASD", "version": SPEAKERS_VERSION}
        if entry.degradation:
            settings["degradation"] = {**asdict(entry.degradation), "version": DEGRADATION_VERSION}
        return settings

    def _media_stamp(self) -> str:
        return media_stamp(self.plan.in_shard(self.corpus, self.shard), self.config.corpus(self.corpus).corpus.root)


@dataclass
class ContactSheet(Step):
    corpus: str

    def recipe(self) -> Recipe:
        code, shards = source_hash("previews", "events/pictures.py"), self.plan.shard_files(self.corpus)
        return Recipe("contact_sheet", code, {}, shards, [self.paths.contact_sheet(self.corpus)])

    def run(self, draft: Draft) -> None:
        from avsrbench.crops.shards import Shards
        from avsrbench.previews.crops import draw_contact_sheet

        with Shards(self.plan.shard_files(self.corpus)) as shards:
            draw_contact_sheet(shards, draft.path)


def weights_of(plan: Plan, corpus: str) -> list[Weights]:
    """Those that cropping needs, beyond MediaPipe's. A degraded corpus uses those of its source."""
    entry = plan.config.corpus(corpus)
    owner = entry.degraded_from or corpus
    return [
        *[Weights(plan, owner, "faces")] * entry.faces.on_gpu,
        *[Weights(plan, owner, "active_speaker")] * bool(entry.active_speaker),
    ]


def cropper_for(plan: Plan, corpus: str) -> "Cropper":
    from avsrbench.crops.cropper import Cropper

    entry, paths = plan.config.corpus(corpus), {files.use: files.checked_paths() for files in weights_of(plan, corpus)}
    if not entry.active_speaker:
        return Cropper(plan.config.landmark_stride, entry.faces)
    from avsrbench.workflow.talkers import TalkerCropper  # it loads torch

    return TalkerCropper(plan.config.landmark_stride, entry.faces, paths["active_speaker"]["weights"])
