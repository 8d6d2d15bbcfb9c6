"""What the costly jobs ask of a cluster. The figures are generous estimates: a job that runs out goes on in a retry."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from avsrbench.corpora import format_named
from avsrbench.records import CROP_SIZE, FRAME_RATE, SAMPLE_RATE, Modality
from avsrbench.workflow.plan import Plan

THREADS_FOR_A_GPU = 4

_MINUTES_TO_START = 15  # to import and load a model from a busy file system
_SECONDS_TO_CROP_A_CLIP = 3  # five seconds of 1080p take about one
_SHARD_BYTES_PER_SECOND = FRAME_RATE * CROP_SIZE**2 + 2 * SAMPLE_RATE


@dataclass(frozen=True)
class Needs:
    gigabytes: int
    minutes: float

    def mem_mb(self, attempt: int) -> int:
        return 1000 * self.gigabytes * attempt

    def runtime(self, attempt: int) -> int:
        return math.ceil(_MINUTES_TO_START + self.minutes) * 2 ** (attempt - 1)


# To decode one minute of speech on a GPU. The memory is the host's, through which the checkpoint passes.
_DECODING = {
    "wav2vec2": Needs(6, 0.1),
    "whisper": Needs(12, 0.5),
    "auto_avsr": Needs(8, 1),
    "av_hubert": Needs(12, 1),
    "llama_avsr": Needs(48, 2),
}
_DECODING_BY_OTHERS = Needs(16, 1)
_TRAINING = Needs(16, 0.02)  # for one pass over one minute of speech


def crop(plan: Plan, corpus: str, shard: str) -> Needs:
    entry = plan.config.corpus(corpus)
    if entry.supplied:  # it may not be there yet
        clips = entry.download * (format_named(entry.corpus.format).paper_utterances or 0) / entry.shards
    else:
        clips = len(plan.in_shard(corpus, shard))
    return Needs(2, clips * _SECONDS_TO_CROP_A_CLIP / 60)


def train(plan: Plan, model: str, modality: Modality) -> Needs:
    entry = plan.config.models[model]
    assert entry.training and entry.training_corpus
    speech = sum(map(_minutes_of_speech, plan.shard_files(entry.training_corpus)))
    return Needs(_TRAINING.gigabytes, _TRAINING.minutes * speech * entry.training[modality]["epochs"])


def decode(plan: Plan, corpus: str, model: str, shard: str, **_: str) -> Needs:
    each = _DECODING.get(plan.config.models[model].family, _DECODING_BY_OTHERS)
    return Needs(each.gigabytes, each.minutes * _minutes_of_speech(plan.paths.shard(corpus, shard)))


NEEDS: dict[str, Callable[..., Needs]] = {"crop": crop, "train": train, "decode": decode}


def _minutes_of_speech(shard: Path) -> float:
    """Snakemake asks again once the shard has been made."""
    return shard.stat().st_size / _SHARD_BYTES_PER_SECOND / 60 if shard.exists() else 0
