"""Whether each corpus is there, and holds what the paper counted."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from avsrbench.config.corpora import CorpusEntry
from avsrbench.corpora import format_named
from avsrbench.crops.sharding import raw_files
from avsrbench.errors import UserError, counted, some_of
from avsrbench.manifests import Row, manifest_row
from avsrbench.preflight.survey import MISTAKES, Finding, Survey, fault
from avsrbench.workflow.steps.corpora import supplies
from avsrbench.workflow.steps.crops import weights_of
from avsrbench.workflow.steps.files import Weights


def check_results_folder(survey: Survey) -> Iterator[Finding]:
    results = survey.paths.results
    nearest = next(path for path in (results.absolute(), *results.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield Finding("FAULT", str(results), f"{nearest} is not a folder in which you may write.")


def check_corpora(survey: Survey) -> Iterator[Finding]:
    for name, entry in {**survey.config.corpora, **survey.config.training_corpora}.items():
        trained = [model for model, one in survey.config.models.items() if one.training_corpus == name]
        subject = f"training clips of {', '.join(trained)}" if trained else name
        try:
            yield from _check_corpus(survey, name, entry, subject)
        except MISTAKES as error:
            survey.faulty_corpora.add(name)
            survey.faulty_runs.update(run for model in trained for run in survey.decoded_runs(model=model))
            yield fault(subject, error)


def _check_corpus(survey: Survey, name: str, entry: CorpusEntry, subject: str) -> Iterator[Finding]:
    corpus = entry.corpus
    for files in (*weights_of(survey.plan, name), *[Weights(survey.plan, name, "detection")] * bool(entry.detection)):
        files.recipe()  # refuses a missing file or library
    if not all(path.exists() for path in supplies(survey.plan, name)):
        if isinstance(corpus.ids, Path) and not corpus.ids.is_relative_to(corpus.root) and not corpus.ids.is_file():
            raise UserError(f"Its list of ids, {corpus.ids}, is not a file.")
        yield Finding("later", subject, f"a rule {'downloads' if entry.download else 'generates'} it in {corpus.root}")
        return
    if entry.detection:
        yield _check_labels(survey, entry, subject)
    if not entry.transcribed:
        yield Finding("note", subject, "it has no transcripts, so no model decodes it")
        return
    rows = survey.rows[name] = [manifest_row(item, corpus.root, None, None) for item in survey.plan.utterances(name)]
    usable = [row for row in rows if not row["excluded"]]
    speakers = len({row["speaker"] for row in usable} - {""})
    kind = " of a sensor's events" * entry.sensor
    facts = [f"{counted(len(usable), 'clip')}{kind}, {counted(speakers, 'speaker') if speakers else 'no speaker ids'}"]
    published = _count_in_paper(entry)
    if published:
        facts.append("as in the paper" if published == len(usable) else f"the paper has {published:,} clips")
    yield Finding("ok" if usable and published in (None, len(usable)) else "note", subject, "; ".join(facts))
    if reasons := Counter(row["excluded"] for row in rows if row["excluded"]):
        listed = some_of([f"{reason} ({count:,})" for reason, count in reasons.most_common()], separator="; ")
        yield Finding("note", subject, f"{reasons.total():,} more excluded: {listed}")
    if corpus.format == "lombard_grid":
        yield Finding("ok", subject, _lombard_references(rows))
    yield from _check_files(survey, name, subject)


def _check_labels(survey: Survey, entry: CorpusEntry, subject: str) -> Finding:
    tracks, limit = entry.corpus.labelled_tracks(), survey.config.limits["max_unreadable"]
    text = f"{counted(len(tracks), 'labelled face track')} in {counted(len({track.film for track in tracks}), 'film')}"
    if not (absent := [track.film for track in tracks if track.video is None]):
        return Finding("ok", subject, text)
    text += f"; {len(absent):,} are in films that are absent: {some_of(dict.fromkeys(absent), 3)}"
    if len(absent) > limit * len(tracks):
        raise UserError(f"{text}. That is more than `max_unreadable` ({limit:g}) allows.")
    return Finding("note", subject, text)


def _check_files(survey: Survey, name: str, subject: str) -> Iterator[Finding]:
    """What a broken copy leaves, and shows without decoding."""
    utterances, limit = survey.plan.utterances(name), survey.config.limits["max_unreadable"]
    unusable = [item.id for item in utterances if not item.excluded and not all(map(_has_bytes, raw_files(item)))]
    text = f"{counted(len(unusable), 'clip')} with a file that is empty or may not be read: {some_of(unusable, 3)}"
    if len(unusable) > limit * len(utterances):
        raise UserError(f"{text}. That is more than `max_unreadable` ({limit:g}) allows.")
    if unusable:
        yield Finding("note", subject, text)


def _has_bytes(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.stat().st_size > 0


def _count_in_paper(entry: CorpusEntry) -> int | None:
    """None unless this is meant to be the paper's whole test set."""
    corpus = entry.corpus
    part = replace(corpus, landmarks=None) != entry.whole or corpus.settings.get("split", "test") != "test"
    return None if part or entry.generate is not None else format_named(corpus.format).paper_utterances


def _lombard_references(rows: Sequence[Row]) -> str:
    recordings = {row["id"].partition("/")[2]: row for row in rows}  # once, not for each view
    found = Counter((row["attributes"].get("reference"), bool(row["text"])) for row in recordings.values())
    notes = found["note", True] + found["note", False]
    return (
        f"references: {found['spoken', True]:,} from the code that was spoken instead of the prompt; "
        f"{found['note', True]:,} of {counted(notes, 'note')} resolved"
    )
