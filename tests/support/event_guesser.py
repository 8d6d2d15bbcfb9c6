"""A model of events as a plug-in: its sentence and its speaker embedding follow from a clip's bytes."""

from pathlib import Path

import numpy as np

from avsrbench import Hypothesis, Recognizer
from avsrbench.events.flow import optical_flow
from avsrbench.recognizers.plugins import GROUP

WORDS = ["bin lay place set", "blue green red white", "at by in with", "f s t z", "two three nine", "now please again"]


class EventGuesser(Recognizer):
    modalities = ("vo",)
    reads_events = True
    speaker_threshold = 0.5

    def decode(self, clips):
        return [guess(clip) for clip in clips]


def guess(clip):
    assert clip.video is None
    assert clip.flow is None or np.array_equal(clip.flow, optical_flow(clip.lips)), "the flow is not that of the lips"
    content = bytes.fromhex(clip.digest())
    words = [choices[byte % len(choices)] for choices, byte in zip(map(str.split, WORDS), content, strict=False)]
    return Hypothesis(" ".join(words), speaker=[byte / 256 for byte in content[:4]])


def install(folder, monkeypatch):
    """As the family `event_guesser`, for this process and those that it starts."""
    metadata = folder / "event_guesser-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: event-guesser\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[{GROUP}]\nevent_guesser = {__name__}:EventGuesser\n")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", f"{folder}:{Path(__file__).parents[2]}")
