"""Reads a video once for two consumers, the second of which lags."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice

from avsrbench.media.picture import Picture
from avsrbench.media.video import VideoReader

_PIXELS_IN_WAITING = 40 * 1920 * 1080  # pictures kept while their landmarks are unknown


class Replay:
    """Gives each picture twice: to the tracker, and again once its landmarks are settled.

    While a face is lost, that can be any time later. If too many pictures wait, they are decoded again instead.
    """

    latest: Picture

    def __init__(self, reader: VideoReader, start: float, end: float | None, least_waiting: int) -> None:
        self._reader, self._span, self._least_waiting = reader, (start, end), least_waiting
        self._waiting: deque[Picture] | None = deque()
        self._given = 0
        self._again = self._decoded_again()

    def ahead(self) -> Iterator[Picture]:
        for picture in self._reader.pictures(*self._span):
            self.latest = picture
            if self._waiting is not None:
                self._waiting.append(picture)
                if len(self._waiting) > max(self._least_waiting, _PIXELS_IN_WAITING / (picture.width * picture.height)):
                    self._waiting = None
            yield picture

    def behind(self) -> Picture:
        picture = next(self._again) if self._waiting is None else self._waiting.popleft()
        self._given += 1
        return picture

    def close(self) -> None:
        self._again.close()

    def _decoded_again(self) -> Generator[Picture, None, None]:
        with closing(VideoReader(self._reader.path)) as reader:
            reader.degradation = self._reader.degradation
            yield from islice(reader.pictures(*self._span), self._given, None)
