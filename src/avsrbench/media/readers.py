"""Hands out video readers, so that the spans of one recording are decoded in one pass."""

from avsrbench import limits
from avsrbench.media.video import VideoReader
from avsrbench.records import Utterance


class Readers:
    def __init__(self, longest: float = limits.RECORDING_SECONDS) -> None:
        self.longest = longest
        self._readers: list[VideoReader] = []

    def open(self, utterance: Utterance) -> tuple[VideoReader, float, float | None]:
        """A reader that has not passed the utterance yet, with its start and end. Overlapping spans get one each."""
        span = utterance.span
        if span is None or (self._readers and self._readers[0].path != utterance.video):
            self.close()
        reader = next((reader for reader in self._readers if span and reader.position <= span[0]), None)
        if reader is None:
            reader = VideoReader(utterance.video)
            self._readers.append(reader)
        reader.degradation, reader.longest = utterance.degradation, self.longest
        start, end = span or (reader.first_time(), None)
        reader.check_length(start, end)
        return reader, start, end

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()
