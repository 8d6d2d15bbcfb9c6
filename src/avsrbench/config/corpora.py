"""The `corpora` section of a config."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from avsrbench import demo
from avsrbench.config.files import schema
from avsrbench.corpora import Corpus, format_named, formats
from avsrbench.errors import UserError, unknown
from avsrbench.schema import with_defaults


@dataclass(frozen=True)
class CorpusEntry:
    label: str
    corpus: Corpus
    shards: int
    generate: Mapping[str, Any] | None  # the demo generator's settings
    download: bool

    @property
    def supplied(self) -> bool:
        """Made by a job, so it may not exist yet when the run is planned."""
        return self.download or self.generate is not None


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
    root = Path(values["root"]).expanduser() if "root" in values else results / "corpora" / name

    def path(text: str) -> Path:
        return Path(text.replace("{root}", str(root))).expanduser()

    ids = values.get("ids")
    corpus = Corpus(
        format,
        root,
        {key: values[key] for key in kind.settings if key in values},
        ids=path(ids) if isinstance(ids, str) else None if ids is None else tuple(ids),
        sample=int(values["sample"]) if "sample" in values else None,
        seed=values["seed"],
        cropped=values["cropped"],
        landmarks=path(values["landmarks"]) if "landmarks" in values else None,
    )
    generate = with_defaults(values["generate"], demo.SETTINGS, f"{where}.generate") if "generate" in values else None
    label = str(values.get("label", title_of(name)))
    return CorpusEntry(label, corpus, int(values.get("shards", shards)), generate, values["download"])


def title_of(name: str) -> str:
    return formats()[name].title if name in formats() and name not in ("folder", "auto_avsr") else name
