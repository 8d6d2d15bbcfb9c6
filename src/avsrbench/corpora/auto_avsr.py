"""Any corpus that is already cropped to the mouth, as Auto-AVSR's preparation scripts leave it."""

import re
from collections.abc import Iterator
from pathlib import Path

from avsrbench.corpora.base import NO_TRANSCRIPT, VIDEO_ABSENT, CorpusFormat
from avsrbench.corpora.transcripts import read_transcript
from avsrbench.corpora.walk import is_file
from avsrbench.errors import UserError, some_of
from avsrbench.records import Utterance
from avsrbench.textfiles import read_text
from avsrbench.units import read_units

_LABELS = re.compile(r"(\w.*)_transcript_lengths_seg\d+s\.csv")
_ROW = re.compile(r"(?P<dataset>[^,]+),(?P<path>.*[^/.]),\d+,(?P<tokens>[\d ]*)")


def label_files(root: Path, dataset: str | None = None) -> dict[Path, str]:
    """Each list under `root`, with its name, which is `<dataset>_<split>`."""
    names = {path: match[1] for path in sorted(root.glob("labels/*.csv")) if (match := _LABELS.fullmatch(path.name))}
    return {path: name for path, name in names.items() if dataset is None or name.startswith(f"{dataset}_")}


def read(root: Path, split: str = "test", dataset: str | None = None, units: str | None = None) -> Iterator[Utterance]:
    if not (available := label_files(root)):
        return
    wanted = [path for path, name in label_files(root, dataset).items() if name.endswith(f"_{split}")]
    if len(wanted) != 1:
        raise UserError(
            f"`dataset` and `split` must choose one list in {root / 'labels'}, but {dataset or '*'}_{split} fits "
            f"{len(wanted)}. It holds {some_of([path.name for path in available], 10)}."
        )
    pieces = (
        None if units is None else {str(id): piece for id, piece in read_units(root / Path(units).expanduser()).items()}
    )
    for number, line in enumerate(map(str.strip, read_text(wanted[0]).splitlines()), 1):
        if row := _ROW.fullmatch(line):
            yield _utterance(root, row, pieces, f"{wanted[0]}, line {number}")
        elif line:
            raise UserError(f"{wanted[0]}, line {number}: expected dataset,path,frames,token ids, with no header.")


def _utterance(root: Path, row: re.Match[str], pieces: dict[str, str] | None, where: str) -> Utterance:
    video = root / row["dataset"] / row["path"]
    top, _, rest = row["path"].removesuffix(video.suffix).partition("/")
    if pieces is None:
        transcript = root / row["dataset"] / top.replace("_video", "_text") / f"{rest}.txt"
        text, fault = read_transcript(transcript if is_file(transcript) else None)
        if fault == NO_TRANSCRIPT:
            fault = "it has no text file, and `units` is not set to decode its token ids"
    else:
        try:
            text = "".join(pieces[token] for token in row["tokens"].split()).replace("\u2581", " ").strip()
        except KeyError as error:
            raise UserError(f"{where}: the token id {error} is not in the file that `units` names.") from None
        fault = None if text else NO_TRANSCRIPT
    # These are the ids of the raw corpus, so that hypotheses decoded from either fit both.
    name = rest if rest and "_video" in top else row["path"].removesuffix(video.suffix)
    name = name.removeprefix("main/") if row["dataset"] == "lrs2" else name
    audio = video.with_suffix(".wav")
    return Utterance(
        id=name,
        speaker=name.split("/")[-2:][0],
        text=text,
        video=video,
        audio=audio if is_file(audio) else None,
        cropped=True,
        excluded=fault if is_file(video) else VIDEO_ABSENT,
    )


FORMAT = CorpusFormat(
    title="Pre-cropped",
    condition="Mouth crops",
    layout="Auto-AVSR's labels/<dataset>_<split>_transcript_lengths_seg16s.csv, with the videos under <dataset>",
    read=read,
    settings={
        "split": {"type": "string", "default": "test", "description": "The list of clips to use."},
        "dataset": {"type": "string", "description": "Needed where the root holds more than one."},
        "units": {
            "type": "string",
            "description": "A file such as unigram5000_units.txt, from the root: take the text from the token ids.",
        },
    },
)
