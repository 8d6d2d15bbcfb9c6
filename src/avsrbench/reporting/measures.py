"""Everything that a cell can show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Literal

import numpy as np

from avsrbench.crops import GUESSED_TALKERS
from avsrbench.reporting.catalog import NotAvailableError
from avsrbench.scoring.intervals import Counts

if TYPE_CHECKING:
    from avsrbench.reporting.selection import Selection

EDITS = ("substitutions", "deletions", "insertions")

Column = Callable[["Selection"], np.ndarray]
_VISEME_RULES = (
    "Visemes: each word's first CMUdict pronunciation, in the 13 classes of Lee and Yook; "
    "a word that CMUdict lacks is spelled out."
)
_TRIAL_RULES = (
    "SpkVA: each clip against one of its own speaker and one of another, by the cosine of their embeddings, "
    "with the threshold fixed on validation; chance is 50."
)


@dataclass(frozen=True)
class Rate:
    """base + scale x a sum over the utterances / another. It has an interval."""

    counted: Column
    among: Column
    unit: str  # what `among` counts
    scale: float = 100
    base: float = 0

    def counts(self, rows: "Selection") -> Counts:
        among = self.among(rows)
        return Counts(rows.names("id"), rows.names("speaker"), self.counted(rows), among, self.scale, self.base)


@dataclass(frozen=True)
class Measure:
    label: str
    formula: str
    # What it needs: a model's `scores`, the record of its `decoding`, its `timing`, a `corpus`'s manifest,
    # a corpus's speaker `detection`, or only the `config`.
    about: Literal["scores", "decoding", "timing", "corpus", "detection", "config"]
    decimals: int = 0
    compute: Callable[["Selection"], float | str] | None = None
    rate: Rate | None = None
    rules: str = ""  # for the caption of any table that shows it


def _sum_of(*columns: str) -> Column:
    return lambda rows: np.sum([rows[name] for name in columns], 0)


def _rate(label: str, errors: tuple[str, ...], length: str = "words", rules: str = "") -> Measure:
    formula = f"100 x ({' + '.join(errors)}) / reference {length}, each summed over the utterances"
    return Measure(label, formula, "scores", 2, rate=Rate(_sum_of(*errors), _sum_of(length), length), rules=rules)


def _accuracy(label: str, wrong: Column, among: Column, unit: str, rules: str = "") -> Measure:
    formula = f"100 - 100 x wrong {unit} / {unit}, each summed over the utterances"
    return Measure(label, formula, "scores", 2, rate=Rate(wrong, among, unit, scale=-100, base=100), rules=rules)


def _single_words(rows: "Selection") -> np.ndarray:
    if (rows["words"] != 1).any():
        raise NotAvailableError("word accuracy is for corpora of single words")
    return rows["words"]


def _seconds(*columns: str) -> Column:
    return lambda rows: np.sum([_known(rows[name].tolist(), f"the {name.replace('_', ' ')}") for name in columns], 0)


def _latency(label: str, span: str, *columns: str) -> Measure:
    formula = f"the mean milliseconds from {span} to its text, one clip at a time, after warm-up"
    rate = Rate(_seconds(*columns), lambda rows: np.ones(rows.utterances), "clips", scale=1000)
    return Measure(label, formula, "timing", 1, rate=rate)


def _of_sources(label: str, formula: str, key: str) -> Measure:
    return Measure(label, formula, "decoding", 0, lambda rows: _listed(one.get(key, "audio") for one in rows.sources))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))


def _steps(rows: "Selection") -> int:
    if not (steps := [run["steps"] for run in rows.runs if run.get("steps")]):
        raise NotAvailableError("the decoder takes no fixed number of steps")
    return max(steps)


def _mean_average_precision(rows: "Selection") -> float:
    from avsrbench.scoring.detection import average_precision

    scores, speaking = (np.fromiter(chain.from_iterable(rows[name]), float) for name in ("scores", "speaking"))
    if not speaking.any():
        raise NotAvailableError("no face that was scored is labelled as speaking")
    return 100 * average_precision(scores, speaking.astype(bool))


def _known(values: list[float | None], what: str) -> list[float]:
    if not values or None in values:
        raise NotAvailableError(f"{what} is not known")
    return [value for value in values if value is not None]


def _of_runs(selection: "Selection", key: str) -> list[float]:
    return _known([run[key] for run in selection.runs], f"the model's {key.replace('_', ' ')}")


def _cropped_by(label: str, method: str) -> Measure:
    formula = f"the scored utterances whose crop method is '{method}'"
    return Measure(label, formula, "corpus", compute=lambda rows: int((rows["method"] == method).sum()))


MEASURES = {
    "wer": _rate("WER", EDITS),
    "cer": _rate("CER", ("character_errors",), "characters"),
    **{edit: _rate(edit.capitalize(), (edit,)) for edit in EDITS},
    "ver": _rate("VER", ("viseme_errors",), "visemes", _VISEME_RULES),
    "word_accuracy": _accuracy("Word accuracy", lambda rows: np.sign(_sum_of(*EDITS)(rows)), _single_words, "words"),
    "speaker_accuracy": _accuracy(
        "SpkVA", _sum_of("trial_errors"), lambda rows: rows.require("trials"), "trials", _TRIAL_RULES
    ),
    "latency": _latency("Latency (ms)", "a clip's stored input", "model_seconds"),
    "full_latency": _latency("With preprocessing (ms)", "a raw file", "preprocessing_seconds", "model_seconds"),
    "latency_rtf": Measure(
        "RTF",
        "seconds from the stored input to the text, one clip at a time / seconds of the clips, each summed",
        "timing",
        3,
        rate=Rate(_seconds("model_seconds"), _seconds("seconds"), "seconds", scale=1),
    ),
    "speed_up": Measure("Speed-up", "the latency of what it is against / its own", "timing", 1),
    "map": Measure(
        "mAP",
        "100 x the average precision of 'speaking and audible' over all labelled faces, as AVA defines it",
        "detection",
        2,
        _mean_average_precision,
    ),
    "tracks": Measure("Tracks", "the face tracks that are scored", "detection", 0, lambda rows: rows.utterances),
    "faces": Measure(
        "Faces", "the labelled faces, frame by frame", "detection", 0, lambda rows: sum(map(len, rows["speaking"]))
    ),
    "speaking_faces": Measure(
        "Speaking", "the faces labelled as speaking", "detection", 0, lambda rows: sum(map(sum, rows["speaking"]))
    ),
    "hours": Measure(
        "Hours",
        "the utterances' seconds, summed, / 3600",
        "corpus",
        2,
        lambda rows: sum(_known(rows["seconds"].tolist(), "the utterances' length")) / 3600,
    ),
    "utterances": Measure("Utterances", "the utterances that are scored", "corpus", 0, lambda rows: rows.utterances),
    "speakers": Measure("Speakers", "the distinct speakers", "corpus", 0, lambda rows: len(set(rows.names("speaker")))),
    "expected": Measure("Expected", "scored + excluded", "corpus", 0, lambda rows: rows.utterances + rows.excluded),
    "excluded": Measure("Excluded", "the utterances left out, with a reason", "corpus", 0, lambda rows: rows.excluded),
    "faceless": _cropped_by("Faceless", "no face"),
    "by_key_points": _cropped_by("By key points", "key points"),
    "damaged": Measure(
        "Damaged",
        "the scored utterances whose file is damaged, or ends before their span",
        "corpus",
        compute=lambda rows: int(rows["damage"].astype(bool).sum()),
    ),
    "face_lost": Measure(
        "Face mostly lost",
        "the scored utterances in which over half of the frames are interpolated",
        "corpus",
        compute=lambda rows: sum((share or 0) > 0.5 for share in rows["interpolated_share"]),
    ),
    "talker_guessed": Measure(
        "Talker guessed",
        "the scored utterances with several faces, of which none was found to speak",
        "corpus",
        compute=lambda rows: sum(talker in GUESSED_TALKERS for talker in rows["talker"]),
    ),
    "empty_references": Measure(
        "Empty references", "the references without a word", "scores", 0, lambda rows: int((rows["words"] == 0).sum())
    ),
    "truncated": Measure(
        "Truncated", "the hypotheses that reached the length limit", "scores", 0, lambda rows: rows.total("truncated")
    ),
    "repeats": Measure(
        "Repeating", "the hypotheses that repeat themselves", "scores", 0, lambda rows: rows.total("repeats")
    ),
    "parameters": Measure(
        "Parameters (M)", "parameters / 10^6", "decoding", 1, lambda rows: max(_of_runs(rows, "parameters")) / 1e6
    ),
    "peak_memory": Measure(
        "Peak memory (GB)",
        "the most bytes that any decoding job held / 10^9",
        "decoding",
        2,
        lambda rows: max(_of_runs(rows, "peak_memory")) / 1e9,
    ),
    "real_time_factor": Measure(
        "RTF",
        "seconds spent decoding / seconds of the clips decoded, each summed; loading is left out",
        "decoding",
        4,
        lambda rows: sum(_of_runs(rows, "seconds")) / sum(_of_runs(rows, "clip_seconds")),
    ),
    "device": Measure(
        "Device", "the devices used", "decoding", 0, lambda rows: _listed(r["device"] for r in rows.runs)
    ),
    "steps": Measure("Steps", "how often the decoder runs for one clip", "decoding", 0, _steps),
    "input": _of_sources("Input", "what the model read", "input"),
    "model": _of_sources("Model", "the model's name in the config", "model"),
    "speech": Measure("Condition", "the corpus's description", "config"),
    "training_hours": Measure("Training hours", "as stated in the config", "config"),
    "quoted": Measure("Published", "as printed in the paper", "config", 2),
    "note": Measure("Note", "as written in the declaration", "config"),
}
