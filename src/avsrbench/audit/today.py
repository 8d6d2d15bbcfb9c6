"""How today's code and config differ from what a job's record says."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from avsrbench.audit.changes import differences
from avsrbench.config import Config
from avsrbench.crops import CROP_VERSION
from avsrbench.crops.sharding import raw_files, relative
from avsrbench.demo import DEMO_VERSION
from avsrbench.errors import UserError, some_of
from avsrbench.events import LIPS_VERSION
from avsrbench.evidence.results import Job, Results, files_behind
from avsrbench.manifests import manifest_row, read_manifest
from avsrbench.provenance import PACKAGE, sha256
from avsrbench.recognizers import family_named
from avsrbench.records import Utterance
from avsrbench.reporting.stored import StoredCell, spec_at
from avsrbench.speakers import SPEAKERS_VERSION
from avsrbench.training import training_version
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS, wildcards_of

_VERSIONS = {
    "speech": DEMO_VERSION,
    "generate": DEMO_VERSION,
    "crop": CROP_VERSION,
    "lips": LIPS_VERSION,
    "detect": SPEAKERS_VERSION,
}
_QUICKLY_LISTED = 500  # clips


def code_changes(job: Job) -> Iterator[str]:
    for name, checksum in job.record.get("code_files", {}).items():
        if _source_today(name) != checksum:
            yield f"avsrbench/{name} has changed since the {job['stage']} step ran"
    today = _VERSIONS.get(job["stage"], job["code"])
    if job["stage"] in ("decode", "train"):
        family = job["settings"]["family"]
        try:
            today = family_named(family).version if job["stage"] == "decode" else training_version(family)
        except UserError:  # a plug-in that is not installed here
            return
    if today != job["code"]:
        yield f"the {job['stage']} step had version {job['code']}, and now has {today}"


@cache
def _source_today(name: str) -> str | None:
    return sha256(PACKAGE / name) if (PACKAGE / name).is_file() else None


class _Unlisted(Plan):
    """Gives each recipe without the cost of listing a corpus. Only its `raw_stamp` is wrong."""

    def utterances(self, corpus: str) -> list[Utterance]:
        return []


class ConfigCheck:
    def __init__(self, results: Results, config: Config, thorough: bool) -> None:
        self._results, self._config, self._thorough = results, config, thorough
        self._plan, self._unlisted = Plan(config), _Unlisted(config)
        self._listed: dict[str, bool] = {}

    @property
    def not_listed(self) -> list[str]:
        return [corpus for corpus, listed in self._listed.items() if not listed]

    def of_cell(self, cell: StoredCell) -> Iterator[str]:
        path = Path(self._results.tables[cell.address.table])
        try:
            layout = self._plan.layout(path.parent.name.removesuffix("s"), path.stem)
        except UserError as error:
            yield f"the config no longer gives this table: {error}"
            return
        spec, _ = spec_at(layout, cell.address)
        if "empty" in spec and "empty" not in cell.spec:
            yield f"the config no longer gives this cell: {spec['empty']}"
        elif files_behind(spec) != files_behind(cell.spec):
            yield f"the config would now compute it from {some_of(files_behind(spec)) or 'no file'}"
        elif "empty" not in spec and (changes := list(differences(cell.spec, spec))):
            yield f"the config now declares it otherwise ({some_of(changes, 3, '; ')})"

    def of_job(self, job: Job) -> Iterator[str]:
        if (wildcards := wildcards_of(job["stage"], job.output)) is None:
            return
        try:
            recipe = STEPS[job["stage"]](self._unlisted, **wildcards).recipe()
            inputs = list(map(self._plan.paths.name, recipe.inputs))
            settings = differences(job["settings"], recipe.settings)
            if changes := [change for change in settings if not change.startswith("condition_code")]:
                yield f"the config now gives other {job['stage']} settings ({'; '.join(changes)})"
            elif set(inputs) != set(job["inputs"]):
                yield f"the config would now make it from {some_of(inputs, 3) or 'imported files'}"
            elif job["stage"] == "decode" and len(recipe.raw_stamp) != len(job["sources"]):  # type: ignore[arg-type]
                yield "the config now gives other noise files"
            elif job["stage"] == "detect" and recipe.trigger != job["trigger"] and job["code"] == recipe.code:
                yield "the corpus now has other label files or films, or the config takes another part of it"
            if job["stage"] == "crop" and self._worth_listing(wildcards["corpus"]):
                yield from self._other_raw_files(job, **wildcards)
            corpus = self._config.models[wildcards["model"]].training_corpus if job["stage"] == "train" else None
            corpus = wildcards["corpus"] if job["stage"] == "manifest" else corpus
            if corpus and self._worth_listing(corpus):
                yield from self._other_utterances(corpus)
        except (LookupError, ValueError, AssertionError):  # how a step meets a name that the config lacks
            yield f"the config no longer asks for this {job['stage']} job"
        except UserError as error:
            yield f"the config cannot make it again: {error}"

    def _other_raw_files(self, job: Job, corpus: str, shard: str) -> Iterator[str]:
        root = self._config.corpus(corpus).corpus.root
        today = {relative(path, root): path for item in self._plan.in_shard(corpus, shard) for path in raw_files(item)}
        added = [name for name, path in today.items() if name not in job["sources"] and path.is_file()]
        dropped = [name for name in job["sources"] if name not in today]
        # A clip's reading stops at its first missing file, so the others were never recorded.
        broken = (item for item in self._plan.in_shard(corpus, shard) if added and not item.video.is_file())
        unread = {relative(path, root) for item in broken for path in raw_files(item)}
        for names, verb in (([name for name in added if name not in unread], "adds"), (dropped, "leaves out")):
            if names:
                yield f"the config now {verb} raw files of {corpus}: {some_of(names, 3)}"

    def _other_utterances(self, corpus: str) -> Iterator[str]:
        if not (path := self._plan.paths.manifest(corpus)).is_file():
            return

        def described(row: Mapping[str, Any]) -> list[Any]:
            return [row["speaker"], row["text"], row["attributes"], list(row["span"] or ()), row["shard"] is None]

        root = self._config.corpus(corpus).corpus.root
        then = {row["id"]: described(row) for row in read_manifest(path)}
        now = {
            item.id: described(manifest_row(item, root, None, None if item.excluded else ""))
            for item in self._plan.utterances(corpus)
        }
        if other := [id for id in {**then, **now} if then.get(id) != now.get(id)]:
            yield f"{corpus} now gives other utterances, transcripts or attributes: {some_of(other, 3)}"

    def _worth_listing(self, corpus: str) -> bool:
        """A quick check lists a large corpus only if its folders or its entry in the config have changed."""
        if corpus not in self._listed:
            shards = (self._results.job(self._plan.paths.name(path)) for path in self._plan.shard_files(corpus))
            jobs = [job for job in shards if job]
            small = sum(job["facts"]["clips"] for job in jobs) <= _QUICKLY_LISTED
            self._listed[corpus] = self._thorough or small or self._may_have_changed(corpus, jobs)
        return self._listed[corpus]

    def _may_have_changed(self, corpus: str, jobs: list[Job]) -> bool:
        if (manifest := self._results.job(self._plan.paths.name(self._plan.paths.manifest(corpus)))) is None:
            return True
        listed_at = datetime.fromisoformat(manifest["finished"]).timestamp() + 1  # it is rounded down
        selection = self._config.corpus(corpus).corpus
        folders = {Path(name) for name in {name.rpartition("/")[0] for job in jobs for name in job["sources"]}}
        watched = {selection.root / above for folder in folders for above in (folder, *folder.parents)}
        watched |= {selection.ids} if isinstance(selection.ids, Path) else set()
        if any(not path.exists() or path.stat().st_mtime > listed_at for path in watched):
            return True
        # Each run saves its config as it starts, so the one that listed the corpus is among these.
        saved = sorted((path.stat().st_mtime, path) for path in self._plan.paths.config("any").parent.glob("*.json"))
        since = saved[max(0, sum(time <= listed_at for time, _ in saved) - 1) :]
        section = "models" if corpus in self._config.training_corpora else "corpora"
        return not since or any(
            json.loads(p.read_bytes()).get(section) != self._config.given[section] for _, p in since
        )
