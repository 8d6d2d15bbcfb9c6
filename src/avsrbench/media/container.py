"""Opens a media file, and decodes as much of it as can be decoded."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard

from avsrbench.errors import UnreadableError

LONGEST_GAP = 600  # seconds; a larger step in the timestamps is a new clock, not silence or a still picture
CLOCK_JUMP = "its timestamps jump"


class Container:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: str | None = None
        try:
            # Without the whitelist, a playlist saved under a video's name would be followed onto the network.
            self.file: InputContainer = av.open(
                f"file:{path}", container_options={"protocol_whitelist": "file"}, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            empty = path.is_file() and path.stat().st_size == 0
            reason = error.strerror if isinstance(error, OSError) else "it is not video or sound in a known format"
            raise UnreadableError(f"{path} cannot be read: {'it is empty' if empty else reason}.") from None
        self.start = (self.file.start_time or 0) / av.time_base

    def close(self) -> None:
        self.file.close()

    def packets(self, stream: Any) -> Iterator[av.Packet]:
        for other in self.file.streams:
            if other.index != stream.index:
                other.discard = Discard.all  # so that they are not even parsed
        try:
            yield from (packet for packet in self.file.demux(stream) if packet.size)
        except av.FFmpegError:
            self.damage = "the file is broken off"

    def decode(self, stream: Any, packets: Iterable[av.Packet]) -> Iterator[Any]:
        decoder = stream.codec_context
        if decoder is None:
            raise UnreadableError(f"{self.path} cannot be read: its {stream.type} codec is unknown.")
        decoder.thread_count = 1  # shards are the unit of parallel work
        damage = f"part of the {stream.type} is damaged"
        for packet in chain(packets, [None]):  # None drains the decoder
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                frames = None
            if frames is None or (packet is not None and packet.is_corrupt):
                self.damage = damage
            for frame in frames or ():
                if frame.is_corrupt:
                    self.damage = damage
                yield frame
