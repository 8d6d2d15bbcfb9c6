"""Everything that a cell can show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from avsrbench.reporting.catalog import NotAvailableError

if TYPE_CHECKING:
    from avsrbench.reporting.selection import Selection

EDITS = ("substitutions", "deletions", "insertions")


@dataclass(frozen=True)
class Measure:
    label: str
    formula: str
    # What it needs: a model's `scores`, the record of its `decoding`, a `corpus`'s manifest, or only the `config`.
    about: Literal["scores", "decoding", "corpus", "config"]
    decimals: int = 0
    compute: Callable[["Selection"], float | str] | None = None
    rate: tuple[tuple[str, ...], str] | None = None  # the columns of errors and of length, for a rate with an interval


def _rate(label: str, errors: tuple[str, ...], length: str = "words") -> Measure:
    formula = f"100 x ({' + '.join(errors)}) / reference {length}, each summed over the utterances"
    return Measure(label, formula, "scores", decimals=2, rate=(errors, length))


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
        "Device",
        "the devices used",
        "decoding",
        0,
        lambda rows: ", ".join(sorted({run["device"] for run in rows.runs})),
    ),
    "speech": Measure("Condition", "the corpus's description", "config"),
    "training_hours": Measure("Training hours", "as stated in the config", "config"),
    "quoted": Measure("Published", "as printed in the paper", "config", 2),
    "note": Measure("Note", "as written in the declaration", "config"),
}
