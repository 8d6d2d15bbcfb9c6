"""Writes a scene as text: tables, RTTM, a transcript and subtitles."""

import csv
import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avsrbench.speakers import ACTIVE, STATES
from avsrbench.speakers.scene import Scene, Segment

_WITHOUT_MARKUP = str.maketrans("<>{}", "‹›()")  # noqa: RUF001 (SubRip has tags, but no way to escape them)


class Line(NamedTuple):
    start: float
    end: float
    speaker: str
    text: str


def write_segments(path: Path, scene: Scene) -> None:
    _write_csv(path, (), ((segment, ()) for segment in scene.segments()), scene)


def write_turns(path: Path, scene: Scene, clips: Iterable[tuple[Segment, str]]) -> None:
    def details(turn: Segment, clip: str) -> tuple[object, ...]:
        track = turn.track
        inside = track.states[turn.rows] == turn.state
        return track.shot + 1, _mean(track.scores[turn.rows][inside]), _mean(track.sync[turn.rows][inside]), clip

    _write_csv(path, ("shot", "score", "sync", "clip"), ((turn, details(turn, clip)) for turn, clip in clips), scene)


def write_rttm(path: Path, scene: Scene, recording: str) -> None:
    name = re.sub(r"[\s\ud800-\udfff]", "_", recording)  # a space would start the next field
    with path.open("w", encoding="utf-8") as file:
        for track, first, stop, state in scene.segments():
            if state == ACTIVE:
                start, length = scene.time(first), scene.time(stop) - scene.time(first)
                file.write(f"SPEAKER {name} 1 {start:.3f} {length:.3f} <NA> <NA> {track.speaker} <NA> <NA>\n")


def write_transcript(path: Path, lines: Sequence[Line]) -> None:
    """Plain text, SubRip or WebVTT, by the suffix."""
    with path.open("w", encoding="utf-8") as file:
        file.write("WEBVTT\n\n" if path.suffix == ".vtt" else "")
        for number, (start, end, speaker, text) in enumerate((line for line in lines if line.text), 1):
            times = f"{_clock(start)} --> {_clock(end)}"
            if path.suffix == ".vtt":
                file.write(f"{times}\n<v {speaker}>{speaker}: {html.escape(text, quote=False)}\n\n")
            elif path.suffix == ".srt":
                file.write(f"{number}\n{times.replace('.', ',')}\n{speaker}: {text.translate(_WITHOUT_MARKUP)}\n\n")
            else:
                file.write(f"[{_clock(start)}] {speaker}: {text}\n")


def _write_csv(
    path: Path, columns: Sequence[str], rows: Iterable[tuple[Segment, Sequence[object]]], scene: Scene
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["speaker", "start", "end", "state", *columns])
        for (track, first, stop, state), more in rows:
            writer.writerow(
                [track.speaker, f"{scene.time(first):.2f}", f"{scene.time(stop):.2f}", STATES[state], *more]
            )


def _mean(values: np.ndarray) -> str:
    return "" if np.isnan(values).all() else f"{np.nanmean(values):.2f}"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(max(0, seconds) * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
