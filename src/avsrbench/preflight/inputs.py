"""Whether training clips, imported hypotheses, noise and the exports' tokenizer fit the rest of the config."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from avsrbench import training
from avsrbench.config.conditions import draws_on_corpus, noise_files
from avsrbench.crops.shards import Entry, Shards
from avsrbench.decoding.conditions import read_noise
from avsrbench.errors import UserError, counted
from avsrbench.manifests import read_manifest
from avsrbench.preflight.models import files_at_hand
from avsrbench.preflight.survey import MISTAKES, Finding, Survey, fault
from avsrbench.reporting.catalog import Run
from avsrbench.scoring.files import read_transcripts
from avsrbench.scoring.score import score_imported
from avsrbench.workflow.overlap import clip_keys, file_keys, refuse_seen
from avsrbench.workflow.steps.corpora import ClipList
from avsrbench.workflow.steps.events import EventWeights
from avsrbench.workflow.steps.exports import ExportTokenizer


def check_overlap(survey: Survey) -> Iterator[Finding]:
    for name, model in survey.config.models.items():
        if not (seen := _seen_in_training(survey, name)):
            if model.training and model.training_corpus not in survey.faulty_corpora:
                yield Finding("later", name, "the run checks this, once the training clips are there")
            continue
        apart = []
        for corpus in filter(survey.rows.__contains__, survey.plan.corpora_of(name)):
            try:
                refuse_seen(name, corpus, [id for id, keys in _keys_by_id(survey, name, corpus).items() if keys & seen])
                apart.append(corpus)
            except UserError as error:
                survey.faulty_runs.update(survey.decoded_runs(model=name, corpus=corpus))
                yield fault(name, error)
        if apart:
            yield Finding("ok", name, f"trained on no clip of {', '.join(apart)}")


def _seen_in_training(survey: Survey, name: str) -> set[str]:
    model = survey.config.models[name]
    if corpus := model.training_corpus:
        return set().union(*_keys_by_id(survey, name, corpus).values()) if corpus in survey.rows else set()
    try:
        checkpoints = [files_at_hand(survey, name, modality)[0].get("checkpoint") for modality in model.variants]
        return set().union(*(training.trained_on(path) for path in checkpoints if path and path.is_file()))
    except MISTAKES:  # reported with the model
        return set()


def _keys_by_id(survey: Survey, model: str, corpus: str) -> dict[str, set[str]]:
    """A clip is known by its file and its published id; and once it is cropped, by its content."""
    plan, hears = survey.plan, set(survey.config.models[model].variants) != {"vo"}
    with Shards(path for path in plan.shard_files(corpus) if path.exists()) as shards:
        return {
            item.id: file_keys(item, hears)
            | set(filter(None, clip_keys(plan, corpus, shards.entries.get(item.id) or Entry(item.id, {}))))
            for item in plan.utterances(corpus)
            if not item.excluded
        }


def check_imports(survey: Survey) -> Iterator[Finding]:
    for run, entry in survey.config.imports.items():
        subject = f"{run.model} ({run.modality}) on {run.corpus}"
        try:
            yield _check_import(survey, run, entry, subject)
        except MISTAKES as error:
            survey.faulty_runs.add(run)
            yield fault(subject, error)


def _check_import(survey: Survey, run: Run, entry: Mapping[str, Any], subject: str) -> Finding:
    path = Path(entry["hypotheses"]).expanduser()
    references = Path(entry["references"]).expanduser() if "references" in entry else None
    found = read_transcripts(path, references, entry.get("layout", "auto"))
    hypotheses = f"{len(found.hypotheses):,} hypotheses"
    if references or run.corpus not in survey.plan.transcribed():
        score_imported(path, found, survey.plan.spells_digits(run.corpus))
        return Finding("ok", subject, f"{hypotheses}, each with its reference")
    if run.corpus not in survey.rows:
        if run.corpus in survey.faulty_corpora:
            survey.faulty_runs.add(run)
        return Finding("later", subject, f"{hypotheses}, which are matched once the corpus is there")
    # Only cropping tells which clips are unreadable, and so need no hypothesis.
    manifest = survey.paths.manifest(run.corpus)
    unreadable = {row["id"] for row in read_manifest(manifest) if row["unreadable"]} if manifest.exists() else set()
    rows = [row | {"excluded": "unreadable"} if row["id"] in unreadable else row for row in survey.rows[run.corpus]]
    whole = survey.config.corpus(run.corpus).whole.utterances()
    score_imported(path, found, survey.plan.spells_digits(run.corpus), rows, [item.id for item in whole])
    return Finding("ok", subject, f"{hypotheses}, which match the corpus")


def check_conditions(survey: Survey) -> Iterator[Finding]:
    by_subject: dict[str, list[Run]] = {}  # the SNRs of one noise are checked together
    for name, condition in survey.config.conditions.items():
        runs = [run for run in survey.decoded_runs(condition=name) if survey.plan.effect(run) or "ids" in condition]
        by_subject.setdefault(condition.get("series", name), []).extend(runs)
    for subject, affected in by_subject.items():
        try:
            yield _check_condition(survey, subject, affected)
        except MISTAKES as error:
            survey.faulty_runs.update(affected)
            yield fault(subject, error)


def _check_condition(survey: Survey, subject: str, runs: list[Run]) -> Finding:
    if not runs:
        return Finding("note", subject, "it changes nothing in the modalities of the models")
    if "ids" in survey.config.conditions[runs[0].condition]:
        return _check_clip_list(survey, subject, runs[0])
    for corpus in dict.fromkeys(run.corpus for run in runs if draws_on_corpus(survey.plan.effect(run))):
        if corpus in survey.rows and len({row["text"] for row in survey.rows[corpus] if not row["excluded"]}) < 2:
            raise UserError(f"It draws on clips with other words, and {corpus} has only one sentence.")
    files = {path for run in runs for path in noise_files(survey.plan.effect(run))}
    for path in sorted(files):
        read_noise(path)
    return Finding("ok", subject, f"{counted(len(files), 'noise file')} with sound" if files else "needs no files")


def _check_clip_list(survey: Survey, subject: str, run: Run) -> Finding:
    step = ClipList(survey.plan, run.corpus, run.condition)
    step.recipe()
    if run.corpus not in survey.rows:
        return Finding("later", subject, "its ids are matched once the corpus is there")
    return Finding("ok", subject, f"{counted(len(step.listed()), 'clip')} of {run.corpus}")


def check_events(survey: Survey) -> Iterator[Finding]:
    if "rife" in survey.config.events:
        try:
            EventWeights(survey.plan).recipe()
        except MISTAKES as error:
            yield fault("rife", error)


def check_exports(survey: Survey) -> Iterator[Finding]:
    if survey.config.given.get("exports"):
        try:
            ExportTokenizer(survey.plan).recipe()
        except MISTAKES as error:
            yield fault("tokenizer", error)
