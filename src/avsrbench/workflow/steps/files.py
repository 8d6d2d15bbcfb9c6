"""Fetches and hashes files once, on the machine that has the network, so that all other jobs run offline."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from avsrbench.downloads import is_remote, obtain
from avsrbench.errors import UserError
from avsrbench.networks.trained import read_description
from avsrbench.provenance import Draft, Recipe, files_in, sha256, stamp
from avsrbench.recognizers import Family, family_named, obtain_files
from avsrbench.records import Modality
from avsrbench.textfiles import check_format, read_text, write_json
from avsrbench.training import training_sources
from avsrbench.workflow.steps.base import Step

FORMAT = {"format": "avsrbench model files", "version": 1}


class Files(Step):
    """Its output lists each file's path and SHA-256."""

    downloads = True

    @property
    @abstractmethod
    def output(self) -> Path: ...

    @abstractmethod
    def sources(self) -> Mapping[str, str]:
        """The paths, addresses and Hugging Face names that the config gives."""

    def fetch(self) -> Mapping[str, Path]:
        return {name: obtain(source) for name, source in self.sources().items()}

    def run(self, draft: Draft) -> None:
        files = {name: {"path": str(path), "sha256": sha256(path)} for name, path in self.fetch().items()}
        inputs = set(map(str, self.recipe().inputs))  # recorded as such
        draft.sources = {file["path"]: file["sha256"] for file in files.values() if file["path"] not in inputs}
        write_json(draft.path, {**FORMAT, "files": files})

    def lost_files(self) -> list[Path]:
        return [path for path in self.local_paths().values() if not path.exists()]

    def local_paths(self) -> dict[str, Path]:
        """Where the config says that they are today, in case the project has been moved."""
        stored = {name: Path(file["path"]) for name, file in self._stored().items()}
        return stored | {name: path for name, path in local_files(self.sources()).items() if name in stored}

    def hashes(self) -> dict[str, str]:
        return {name: file["sha256"] for name, file in self._stored().items()}

    def checked_paths(self) -> dict[str, Path]:
        """A job may have waited for days, and its results are filed under the hashes taken before that."""
        hashed, hashes = self.output.stat().st_mtime_ns, self.hashes()
        paths = self.local_paths()
        for name, path in paths.items():
            changed = any(part.stat().st_ctime_ns > hashed for part in (files_in(path) if path.is_dir() else [path]))
            if changed and sha256(path) != hashes[name]:
                raise UserError(f"{path} was replaced after this run began. Run again to use the new file.")
        return paths

    def _recipe(
        self, stage: str, where: str, settings: Mapping[str, str], inputs: Sequence[Path] = (), advice: str = ""
    ) -> Recipe:
        local = {name: path for name, path in local_files(self.sources()).items() if path not in inputs}
        for name, path in local.items():
            if not path.exists():
                raise UserError(f"{where}: the {name} {path} does not exist. {advice}".strip())
        stamps = {name: stamp(path) for name, path in local.items()}
        return Recipe(stage, 1, settings, inputs, [self.output], raw_stamp=stamps)

    def _stored(self) -> dict[str, dict[str, str]]:
        stored = json.loads(read_text(self.output))
        check_format(self.output, stored, FORMAT)
        return stored["files"]


@dataclass
class ModelFiles(Files):
    model: str
    modality: Modality

    @property
    def output(self) -> Path:
        return self.paths.model_files(self.model, self.modality)

    def sources(self) -> dict[str, str]:
        """With a trained model's checkpoint in the results folder."""
        given = self.config.models[self.model].variants[self.modality].sources
        return {**given, **({"checkpoint": str(trained[0])} if (trained := self._trained()) else {})}

    def recipe(self) -> Recipe:
        model = self.config.models[self.model]
        settings = {"family": model.family, **model.variants[self.modality].sources}
        advice = model.stated.get("obtain", "")
        return self._recipe("model_files", f"models.{self.model}", settings, self._trained(), advice)

    def fetch(self) -> dict[str, Path]:
        family = family_named(self.config.models[self.model].family)
        files = obtain_files(family, self.sources())
        # The tables were laid out before a remote checkpoint could say what it reads.
        remote = family.reads_events and is_remote(self.sources().get("checkpoint", "/"))
        stated = read_description(files["checkpoint"]) if remote else None
        if stated and (unusual := _unusual(family, stated)):
            raise UserError(
                f"models.{self.model}: its checkpoint {unusual}, which the tables must know "
                f"before the run. Name it by its path: {files['checkpoint']}"
            )
        return files

    def _trained(self) -> list[Path]:
        return [self.plan.checkpoint(self.model, self.modality)] if self.config.models[self.model].training else []


@dataclass
class TrainingFiles(Files):
    """What a training starts from, such as word embeddings."""

    model: str
    modality: Modality

    @property
    def output(self) -> Path:
        return self.paths.training_files(self.model, self.modality)

    def sources(self) -> dict[str, str]:
        model = self.config.models[self.model]
        assert model.training
        return training_sources(model.family, model.training[self.modality])

    def recipe(self) -> Recipe:
        return self._recipe("training_files", f"models.{self.model}.train", self.sources())


@dataclass
class Weights(Files):
    """Of the networks that find a corpus's faces, follow its active speaker, or are scored against its labels."""

    corpus: str
    use: Literal["faces", "active_speaker", "detection"]

    @property
    def output(self) -> Path:
        return self.paths.weights(self.corpus, self.use)

    def sources(self) -> dict[str, str]:
        option = getattr(self.config.corpus(self.corpus), self.use)
        given = asdict(option) if self.use == "faces" else option
        return {name: source for name, source in given.items() if name.endswith("weights") and source}

    def recipe(self) -> Recipe:
        faces = self.config.corpus(self.corpus).faces
        if self.use == "faces":
            faces.require()
        settings = {"network": faces.name if self.use == "faces" else "LR-ASD", **self.sources()}
        return self._recipe("weights", f"corpora.{self.corpus}", settings)

    def fetch(self) -> Mapping[str, Path]:
        return self.config.corpus(self.corpus).faces.files() if self.use == "faces" else super().fetch()


def local_files(sources: Mapping[str, str]) -> dict[str, Path]:
    return {name: Path(source).expanduser() for name, source in sources.items() if not is_remote(source)}


def _unusual(family: Family, description: Mapping[str, Any]) -> str | None:
    """How a checkpoint differs from what the tables assume of its family."""
    if (streams := family.streams(description)) != family.streams({}):
        return f"reads {' and '.join(streams)}"
    usual = family.training.settings.get("decoder", {}).get("default") if family.training else None
    return f"has the {decoder} decoder" if (decoder := description.get("decoder", usual)) != usual else None
