"""What the costly jobs ask of a cluster. The figures are generous estimates: a job that runs out goes on in a retry."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from avsrbench.corpora import format_named
from avsrbench.recognizers import family_named
from avsrbench.records import CROP_SIZE, FRAME_RATE, SAMPLE_RATE, Modality
from avsrbench.workflow.plan import Plan

THREADS_FOR_A_GPU = 4
_THREADS_FOR_A_LONE_TRAINING = 8  # at most; the other cores stay free for the other jobs

_MINUTES_TO_START = 15  # to import and load a model from a busy file system
_SECONDS_TO_CROP_A_CLIP = 3  # five seconds of 1080p take about one
_SHARD_BYTES_PER_SECOND = FRAME_RATE * CROP_SIZE**2 + 2 * SAMPLE_RATE
_SENSOR_BYTES_PER_SECOND = 45_000  # 5,000 events
_SECONDS_TO_TIME_A_CLIP = 30
_BY_ACTIVE_SPEAKER, _BY_RETINAFACE = 4, 60  # times as long as the plain crop, on one core
_MINUTES_TO_DETECT = 600  # AVA's validation films have eight hours of labels
_EVENT_MINUTES, _RIFE_MINUTES = 2, 60  # for one minute of speech, on one core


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
_TRAINING_ON_EVENTS = Needs(16, 0.1)


def crop(plan: Plan, corpus: str, shard: str) -> Needs:
    entry = plan.config.corpus(corpus)
    slower = _BY_RETINAFACE if entry.faces.on_gpu else _BY_ACTIVE_SPEAKER if entry.active_speaker else 1
    return Needs(2 if slower == 1 else 4, slower * lips(plan, corpus, shard).minutes)


def lips(plan: Plan, corpus: str, shard: str) -> Needs:
    return Needs(2, _clips(plan, corpus, shard) * _SECONDS_TO_CROP_A_CLIP / 60)


def detect(plan: Plan, corpus: str, shard: str) -> Needs:
    return Needs(8, _MINUTES_TO_DETECT / plan.config.corpus(corpus).shards)


def events(plan: Plan, corpus: str, shard: str) -> Needs:
    by_rife = plan.config.events.keys() & {"rife", "model"}
    return Needs(4, _minutes_of_speech(plan, corpus, shard) * (_RIFE_MINUTES if by_rife else _EVENT_MINUTES))


def train(plan: Plan, model: str, modality: Modality) -> Needs:
    entry = plan.config.models[model]
    assert entry.training and entry.training_corpus
    corpus, settings = entry.training_corpus, entry.training[modality]
    speech = sum(_minutes_of_speech(plan, corpus, shard) for shard in plan.shard_names(corpus))
    epochs = sum(value for name, value in settings.items() if name.endswith("epochs"))  # of every stage
    each = _TRAINING_ON_EVENTS if family_named(entry.family).reads_events else _TRAINING
    return Needs(each.gigabytes * settings["gpus"], each.minutes * speech * epochs / settings["gpus"])


def decode(plan: Plan, corpus: str, model: str, shard: str, **_: str) -> Needs:
    each = _DECODING.get(plan.config.models[model].family, _DECODING_BY_OTHERS)
    return Needs(each.gigabytes, each.minutes * _minutes_of_speech(plan, corpus, shard))


def time(plan: Plan, model: str, **_: str) -> Needs:
    each = _DECODING.get(plan.config.models[model].family, _DECODING_BY_OTHERS)
    return Needs(each.gigabytes, plan.config.timing_clips * _SECONDS_TO_TIME_A_CLIP / 60)


NEEDS: dict[str, Callable[..., Needs]] = {
    "crop": crop,
    "lips": lips,
    "detect": detect,
    "events": events,
    "train": train,
    "decode": decode,
    "time": time,
}


def training_threads(plan: Plan, model: str, cores: int) -> int:
    """Without a GPU, the trainings of a config share the cores.

    Which of them are finished does not count, since other threads give slightly other weights.
    """
    models = plan.config.models
    asked = [one for one in models.values() if models[model].stated.get("by_name") or not one.stated.get("by_name")]
    trainings = {training for one in asked for training in one.trained_as.items()}
    return max(1, min(_THREADS_FOR_A_LONE_TRAINING, cores // len(trainings)))


def _clips(plan: Plan, corpus: str, shard: str) -> float:
    entry = plan.config.corpus(corpus)
    if entry.supplied:  # it may not be there yet
        return entry.download * (format_named(entry.corpus.format).paper_utterances or 0) / entry.shards
    return len(plan.in_shard(corpus, shard))


def _minutes_of_speech(plan: Plan, corpus: str, shard: str) -> float:
    """Snakemake asks again once the shard has been made."""
    path = plan.paths.shard(corpus, shard)
    rate = _SENSOR_BYTES_PER_SECOND if plan.config.corpus(corpus).sensor else _SHARD_BYTES_PER_SECOND
    return path.stat().st_size / rate / 60 if path.exists() else 0
