"""Opens the pictures and sound of utterances, so that a recording with many of them is decoded once."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from avsrbench import limits
from avsrbench.media.audio import Soundtrack, read_soundtrack
from avsrbench.media.container import CLOCK_JUMP, LONGEST_GAP
from avsrbench.media.readers import Readers
from avsrbench.media.spool import Spool
from avsrbench.records import SAMPLE_RATE, Utterance


class Recordings(Readers):
    """Give it the utterances of one recording in order of time."""

    def __init__(self, longest: float = limits.RECORDING_SECONDS) -> None:
        super().__init__(longest)
        self._sound: tuple[Path, Soundtrack | None] | None = None

    def soundtrack(self, path: Path) -> Soundtrack | None:
        if self._sound is None or self._sound[0] != path:
            self._sound = path, read_soundtrack(path)
        return self._sound[1]

    def sound(self, utterance: Utterance, start: float, end: float | None) -> tuple[Spool, int, str | None]:
        """The utterance's samples, how many of them come before the first frame, and any damage to them."""
        sound = self.soundtrack(utterance.audio or utterance.video)
        if sound is None:
            return Spool(np.int16), 0, None
        if end is not None:
            return sound.between(start, end), 0, sound.damage
        if abs(sound.start - start) > LONGEST_GAP:
            sound = replace(sound, start=start, damage=CLOCK_JUMP)
        if utterance.audio is not None:
            return sound.samples, 0, sound.damage
        return sound.between(min(start, sound.start)), max(0, round((start - sound.start) * SAMPLE_RATE)), sound.damage
