"""The `corpora` section of a config."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from avsrbench import demo, speakers
from avsrbench.config.files import schema
from avsrbench.corpora import Corpus, format_named, formats
from avsrbench.errors import UserError, unknown
from avsrbench.faces.pipelines import FacePipeline
from avsrbench.records import Degradation
from avsrbench.schema import with_defaults


@dataclass(frozen=True)
class CorpusEntry:
    label: str
    corpus: Corpus
    shards: int
    generate: Mapping[str, Any] | None  # the demo generator's settings
    download: bool
    faces: FacePipeline
    active_speaker: Mapping[str, str] | None  # its `weights`, if the crop follows the face that speaks
    detection: Mapping[str, str] | None  # `weights` and `framing`, if its speaker labels are scored against
    # For a condition, a corpus is cropped again from degraded video. Each utterance's own seed follows from this one.
    degradation: Degradation | None = None
    degraded_from: str | None = None

    @property
    def supplied(self) -> bool:
        """Made by a job, so it may not exist yet when the run is planned."""
        return self.download or self.generate is not None

    @property
    def sensor(self) -> bool:
        return format_named(self.corpus.format).sensor

    @property
    def tracked(self) -> bool:
        return not (self.sensor or self.corpus.cropped)

    @cached_property
    def transcribed(self) -> bool:
        """A corpus that only says who speaks when has no utterances."""
        return self.supplied or self.corpus.has_text()

    @property
    def whole(self) -> Corpus:
        """With the clips that the config leaves out."""
        return replace(self.corpus, ids=None, sample=None, landmarks=None, speakers=None, except_speakers=())


def corpus_entry(name: str, given: Mapping[str, Any], results: Path, shards: int, where: str) -> CorpusEntry:
    format = given.get("format", name)
    if format not in formats():
        advice = "" if "format" in given else " For your own videos, add `format: folder`."
        raise UserError(f"{where}: {unknown('corpus format', format, formats())}{advice}")
    kind = format_named(format)
    common = schema()["$defs"]["corpus"]["properties"]
    # The whole config was checked against the common keys' rules already; here they only give names and defaults.
    known = {key: {"default": rule["default"]} if "default" in rule else {} for key, rule in common.items()}
    values = with_defaults(given, known | dict(kind.settings), where)
    if ("root" in values) == ("generate" in values):
        raise UserError(f"{where}: name either a `root`, the folder with the corpus, or `generate` for a demo corpus.")
    if values["download"] and (kind.zenodo is None or "generate" in values):
        raise UserError(f"{where}: this corpus has no open download. docs/corpora.md says how to get it.")
    if kind.sensor and (stray := [key for key in ("cropped", "landmarks", "faces", "active_speaker") if key in given]):
        raise UserError(f"{where}: {kind.title} holds a sensor's events and no video, so it takes no `{stray[0]}`.")
    root = Path(values["root"]).expanduser() if "root" in values else results / "corpora" / name
    corpus = Corpus(
        format,
        root,
        {key: values[key] for key in kind.settings if key in values},
        ids=listed_ids(values["ids"], root) if "ids" in values else None,
        sample=int(values["sample"]) if "sample" in values else None,
        seed=values["seed"],
        cropped=values["cropped"],
        landmarks=_path(values["landmarks"], root) if "landmarks" in values else None,
        speakers=tuple(map(str, values["speakers"])) if "speakers" in values else None,
        except_speakers=tuple(map(str, values.get("except_speakers", ()))),
    )
    generate = with_defaults(values["generate"], demo.SETTINGS, f"{where}.generate") if "generate" in values else None
    label = str(values.get("label", title_of(name)))
    for key in ("faces", "active_speaker"):
        if values.get(key) and corpus.cropped:
            raise UserError(f"{where}: `cropped` videos show only a mouth, so `{key}` has no face to find.")
    if values.get("speaker_detection") and kind.labels is None:
        raise UserError(f"{where}: {kind.title} has no labels of who speaks when, which `speaker_detection` needs.")
    detect = values.get("speaker_detection", generate is None and not corpus.has_text())
    return CorpusEntry(
        label,
        corpus,
        int(values.get("shards", shards)),
        generate,
        values["download"],
        _face_pipeline(values.get("faces", {}), f"{where}.faces"),
        _switched(values.get("active_speaker", False), weights=speakers.WEIGHTS),
        _switched(detect, weights=speakers.AVA_WEIGHTS, framing="box"),
    )


def _face_pipeline(given: str | Mapping[str, str], where: str) -> FacePipeline:
    settings = {"pipeline": given} if isinstance(given, str) else dict(given)
    try:
        return FacePipeline(settings.pop("pipeline", "mediapipe"), **settings)
    except UserError as error:
        raise UserError(f"{where}: {error}") from None


def _switched(given: bool | Mapping[str, str], **defaults: str) -> dict[str, str] | None:
    """An option that is off, on, or on with settings."""
    return None if given is False else defaults | ({} if given is True else dict(given))


def listed_ids(ids: str | list[str], root: Path) -> Path | tuple[str, ...]:
    return _path(ids, root) if isinstance(ids, str) else tuple(ids)


def _path(text: str, root: Path) -> Path:
    return Path(text.replace("{root}", str(root))).expanduser()


def title_of(name: str) -> str:
    return formats()[name].title if name in formats() and name not in ("folder", "auto_avsr") else name
