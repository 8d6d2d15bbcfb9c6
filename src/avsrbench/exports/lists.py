"""The three official list formats. Each writer also marks the clips that its official code cannot take as they are."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from avsrbench.exports.clips import ExportedClip, listed
from avsrbench.exports.names import plain_path
from avsrbench.records import FRAME_RATE, SAMPLES_PER_FRAME

if TYPE_CHECKING:
    from avsrbench.exports.tokens import Tokenizer

_AV_HUBERT_MOST_FRAMES = 500
_LLAMA_FEWEST_FRAMES = 3  # the published video model stacks this many, and drops the rest before its encoder
_WHISPER_MOST_FRAMES = 30 * FRAME_RATE


def write_auto_avsr(path: Path, clips: Sequence[ExportedClip], dataset: str, tokenizer: "Tokenizer") -> None:
    lines = []
    for clip in listed(clips):
        tokens = tokenizer.encode(clip.text)
        if tokenizer.unknown in tokens:
            clip.notes.append("its text has characters that the tokenizer lacks, which become <unk>")
        lines.append(f"{dataset},{clip.video},{clip.frames},{' '.join(map(str, tokens))}")
    _write_lines(path, lines)


def write_llama_avsr(path: Path, clips: Sequence[ExportedClip], dataset: str) -> None:
    """The fourth field, for Auto-AVSR's token ids, is never read."""
    for clip in listed(clips):
        if clip.frames < _LLAMA_FEWEST_FRAMES:
            clip.left_out = f"it has under {_LLAMA_FEWEST_FRAMES} frames, of which the official loader keeps none"
        elif clip.frames > _WHISPER_MOST_FRAMES:
            clip.notes.append("the official code hears only its first 30 s")
    _write_lines(path, (f"{dataset},{clip.video},{clip.frames},,{clip.text}" for clip in listed(clips)))


def write_av_hubert(table: Path, words: Path, clips: Sequence[ExportedClip], media: Path) -> None:
    """`media` is absolute, because the loader does not join the table's root to the paths of sound files."""
    lines = ["/"]
    for clip in listed(clips):
        id = clip.id
        if ":" in id or not id.isprintable() or id != id.strip():
            id = plain_path(id)
            clip.notes.append("the list cannot hold its id, so it goes by the name of its video")
        if clip.frames > _AV_HUBERT_MOST_FRAMES:
            clip.notes.append(f"the official loader skips it, as it has over {_AV_HUBERT_MOST_FRAMES} frames")
        video = media / str(clip.video)
        lines.append(f"{id}\t{video}\t{video.with_suffix('.wav')}\t{clip.frames}\t{clip.frames * SAMPLES_PER_FRAME}")
    _write_lines(table, lines)
    _write_lines(words, _safe_from_overreading(clip.text for clip in listed(clips)))


def _safe_from_overreading(texts: Iterable[str]) -> Iterator[str]:
    """AV-HuBERT reads as many characters as a line has bytes. After one with accents, it must find only spaces."""
    excess = 0
    for text in texts:
        yield " " * excess + text
        excess = len(text.encode()) - len(text)


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
