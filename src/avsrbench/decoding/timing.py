"""Latency: each clip on its own, after a warm-up, with the time from its raw file to the model's input kept apart."""

import os
import time
from collections.abc import Callable, Sequence
from typing import Any

from avsrbench.decoding.decoder import describe_run
from avsrbench.recognizers import Recognizer
from avsrbench.records import Clip, Utterance

_WARM_UPS = 2  # these load the face models and compile kernels


def time_clips(
    recognizer: Recognizer, utterances: Sequence[Utterance], read: Callable[[Utterance], Clip]
) -> tuple[dict[str, Any], dict[str, list[float]]]:
    """The run, as a decoding job records it, and each clip's `preprocessing_seconds` and `model_seconds`."""
    for utterance in utterances[-_WARM_UPS:]:
        recognizer.transcribe([read(utterance)])
    reading, decoding, clip_seconds = [], [], 0.0
    for utterance in utterances:
        if utterance.span:
            read(utterance)  # the sound of a long recording is read once for all its clips, and is not one clip's cost
        started = time.perf_counter()
        clip = read(utterance)
        ready = time.perf_counter()
        recognizer.transcribe([clip])  # returns text, so the device has finished
        decoding.append(time.perf_counter() - ready)
        reading.append(ready - started)
        clip_seconds += clip.seconds
    run = describe_run(recognizer) | {
        "threads": int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1),
        "seconds": sum(decoding),
        "clip_seconds": clip_seconds,
        "peak_memory": recognizer.peak_memory(),
    }
    return run, {"preprocessing_seconds": reading, "model_seconds": decoding}
