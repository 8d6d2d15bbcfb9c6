"""Print the word error rate of a file of hypotheses, with its 95% interval.

HYP is AV-HuBERT's hypo-*.json, which holds its references, or a text file with --ref. Text files have either one
utterance on each line, in the same order, or an id and a text on each line. A folder in an id, as in video/00001,
is the speaker by which the interval resamples.
"""

import argparse
import json
from pathlib import Path

from avsrbench.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hypotheses", type=Path, metavar="HYP")
    parser.add_argument("--ref", type=Path, metavar="REF", help="the references")
    parser.add_argument(
        "--layout",
        choices=("auto", "lines", "ids"),
        default="auto",
        help="whether lines start with ids (default: auto)",
    )
    parser.add_argument("--spell-digits", action="store_true", help='count "B7" as "b seven", as on GRID')
    parser.add_argument("--json", action="store_true", help="print one JSON object, unrounded")


def run(options: argparse.Namespace) -> None:
    from avsrbench.reporting.measures import EDITS
    from avsrbench.scoring.files import read_transcripts
    from avsrbench.scoring.intervals import Counts, rate_interval
    from avsrbench.scoring.score import score_imported

    found = read_transcripts(options.hypotheses, options.ref, options.layout)
    sheet = score_imported(options.hypotheses, found, options.spell_digits)
    counts = Counts(sheet["id"], sheet["speaker"], sheet[EDITS[0]] + sheet[EDITS[1]] + sheet[EDITS[2]], sheet["words"])
    if not counts.lengths.any():
        raise UserError("The references hold no word, so there is no error rate.")
    interval = rate_interval(counts)
    by_speaker = interval and interval.by_speaker and len(set(counts.speakers)) < len(sheet)
    result = {
        "errors": int(counts.errors.sum()),
        "words": int(counts.lengths.sum()),
        "wer": counts.value,
        "ci_low": interval and interval.low,
        "ci_high": interval and interval.high,
        "resampled": "speakers" if by_speaker else "utterances",
        **{edit: int(sheet[edit].sum()) for edit in EDITS},
        "utterances": len(sheet),
        "empty_references": int((counts.lengths == 0).sum()),
    }
    if options.json:
        print(json.dumps(result))
        return
    for key, value in result.items():
        print(f"{key:17}{value:.2f}" if isinstance(value, float) else f"{key:17}{'none' if value is None else value}")
