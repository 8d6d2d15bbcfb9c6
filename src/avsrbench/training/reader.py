"""Brings clips to the trainer: from memory while they fit, and otherwise read while earlier steps run."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from avsrbench.records import Clip
from avsrbench.training import Example
from avsrbench.training.task import Batch

BYTES_KEPT = 2 << 30  # by all processes of a training together
_BATCHES_AHEAD = 2
_MOST_THREADS = 8


class Reader:
    def __init__(self, prepared: Callable[[Clip], Clip], room: int) -> None:
        self._prepared, self._room = prepared, room
        self._kept: dict[Example, Clip] = {}
        self._lock = threading.Lock()

    def read(self, batches: Iterable[Sequence[Example]]) -> Iterator[Batch]:
        threads = ThreadPoolExecutor(min(_MOST_THREADS, torch.get_num_threads()), "reader")
        waiting: deque[tuple[Sequence[Example], list[Future[Clip]]]] = deque()
        try:
            for examples in batches:
                waiting.append((examples, [threads.submit(self._clip, example) for example in examples]))
                if len(waiting) > _BATCHES_AHEAD:
                    yield _batch(*waiting.popleft())
            while waiting:
                yield _batch(*waiting.popleft())
        finally:
            threads.shutdown(cancel_futures=True)

    @torch.no_grad()
    def _clip(self, example: Example) -> Clip:
        if example in self._kept:
            return self._kept[example]
        with self._lock:  # examples share their open files
            clip = example.load()
        clip = self._prepared(clip)
        with self._lock:
            # Nothing is ever replaced: each epoch reads every clip once, so no other choice would hit more often.
            if (size := _size(clip)) <= self._room:
                self._kept[example] = clip
                self._room -= size
        return clip


def _batch(examples: Sequence[Example], clips: Sequence[Future[Clip]]) -> Batch:
    texts, speakers = [example.text for example in examples], [example.speaker for example in examples]
    return Batch([clip.result() for clip in clips], texts, speakers)


def _size(value: object) -> int:
    """The bytes of all arrays in a record."""
    if isinstance(value, np.ndarray | torch.Tensor):
        return value.nbytes
    return sum(map(_size, value if isinstance(value, tuple) else getattr(value, "__dict__", {}).values()))
