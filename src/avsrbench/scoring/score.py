"""Scores a corpus's hypotheses, whether decoded here or imported."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from avsrbench import limits
from avsrbench.collector import collector_paused
from avsrbench.decoding.hypotheses import read_hypotheses
from avsrbench.errors import UserError
from avsrbench.scoring.counts import count_errors
from avsrbench.scoring.files import Transcripts, check_same_ids, speaker_of
from avsrbench.scoring.sheets import Sheet
from avsrbench.scoring.text import normalise
from avsrbench.scoring.visemes import count_viseme_errors
from avsrbench.trials import trial_counts

Rows = Sequence[Mapping[str, Any]]


@collector_paused()
def score_decoded(manifest: Rows, paths: Sequence[Path], spell_digits: bool) -> Sheet:
    """The manifest may hold only some of the clips that were decoded."""
    runs = []
    hypotheses: dict[str, Mapping[str, Any]] = {}
    for path in paths:
        own_runs, rows = read_hypotheses(path)
        for row in rows:
            limits.check_text(f"{path}: the hypothesis for {row['id']}", row.get("text", ""))
        runs += own_runs
        hypotheses |= {row["id"]: row for row in rows}
    check_same_ids(paths[0].parent, hypotheses, _scored_ids(manifest), allowed=hypotheses)
    return _score(manifest, hypotheses, spell_digits, runs)


@collector_paused()
def score_imported(
    path: Path, found: Transcripts, spell_digits: bool, manifest: Rows | None = None, unused: Collection[str] = ()
) -> Sheet:
    """Against the corpus where there is one and the file has ids. `unused` are ids that its selection leaves out."""
    if manifest is not None and found.has_ids:
        check_same_ids(path, found.hypotheses, _scored_ids(manifest), {*unused, *(row["id"] for row in manifest)})
    elif found.references is not None:
        manifest = [{"id": id, "speaker": speaker_of(id), "text": text} for id, text in found.references.items()]
    else:
        raise UserError(f"{path} holds no references. Name a file of them, or in a config, add the corpus.")
    return _score(manifest, {id: {"text": text} for id, text in found.hypotheses.items()}, spell_digits, [])


def _scored_ids(manifest: Rows) -> dict[str, None]:
    return dict.fromkeys(row["id"] for row in manifest if not row["excluded"])


def _score(
    manifest: Rows, hypotheses: Mapping[str, Mapping[str, Any]], spell_digits: bool, runs: list[dict[str, Any]]
) -> Sheet:
    sheet = Sheet.of_manifest(manifest)
    sheet.runs = runs
    found = [hypotheses.get(row["id"], {}) for row in manifest]
    excluded = [row.get("excluded") or best.get("excluded") for row, best in zip(manifest, found, strict=True)]

    def normalised(rows: Rows) -> list[str]:
        return ["" if out else normalise(row["text"], spell_digits) for row, out in zip(rows, excluded, strict=True)]

    references, texts = normalised(manifest), normalised(found)
    sheet.columns |= {"excluded": excluded, "reference": references, "hypothesis": texts}
    sheet.columns |= {flag: [int(best.get(flag, False)) for best in found] for flag in ("truncated", "repeats")}
    sheet.columns |= count_errors(references, texts) | count_viseme_errors(references, texts)
    embeddings = {n: best["speaker"] for n, best in enumerate(found) if "speaker" in best and not excluded[n]}
    if reason := _add_trials(sheet, embeddings):
        sheet.lacks["trials"] = reason
    return sheet


def _add_trials(sheet: Sheet, embeddings: Mapping[int, np.ndarray]) -> str | None:
    """Speaker verification, from the embedding of each row that has one. Returns why there is none, if so."""
    if not embeddings:
        return "the model makes no speaker embedding"
    places = sorted(embeddings, key=sheet.columns["id"].__getitem__)
    speakers = [sheet.columns["speaker"][place] for place in places]
    named = list(filter(None, speakers))
    if len(set(named)) == len(named):
        return "the corpus has no speaker ids, or no speaker with two clips"
    if len(set(named)) == 1:
        return "the corpus has one speaker"
    threshold = next((run.get("speaker_threshold") for run in sheet.runs), None)
    if threshold is None:
        return "the model has no speaker threshold, which takes two speakers among its validation clips"
    counts = np.zeros((2, len(sheet)), int)
    counts[:, places] = trial_counts(np.array([embeddings[place] for place in places]), speakers, threshold)
    sheet.columns["trials"], sheet.columns["trial_errors"] = counts.tolist()
    return None
