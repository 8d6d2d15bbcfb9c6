"""Splits examples into training and validation, and into batches. The order in which they are given does not matter."""

import random
from collections.abc import Sequence

from avsrbench.errors import UserError
from avsrbench.recognizers.base import batches_by_length
from avsrbench.records import stable_hash
from avsrbench.training import Example


def split(examples: Sequence[Example], validation_share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Training and validation examples. One that shares a key with a held-out one is held out too."""
    shuffled = sorted(examples, key=lambda example: stable_hash(seed, example.id, *example.keys))
    count = max(1, round(validation_share * len(shuffled)))
    held_out = {key for example in shuffled[:count] for key in example.keys}
    training: list[Example] = []
    validation = shuffled[:count]
    for example in shuffled[count:]:
        (training if held_out.isdisjoint(example.keys) else validation).append(example)
    if not training:
        raise UserError(
            f"Of {len(examples)} clips, none is left to train on after the validation split. "
            "Give more clips, or a lower `validation_share`."
        )
    return training, validation


def batches(examples: Sequence[Example], frames: int | None, clips: int | None, seed: int) -> list[list[Example]]:
    """In random order, and equally many for every seed. A limit on frames puts clips of like length together."""
    generator = random.Random(seed)
    shuffled = generator.sample(examples, len(examples))
    if frames is None:
        assert clips, "a preset must give `batch_frames` or `batch_clips`"
        return [shuffled[start : start + clips] for start in range(0, len(shuffled), clips)]
    groups = list(batches_by_length([example.frames for example in shuffled], frames, clips))
    generator.shuffle(groups)
    return [[shuffled[index] for index in group] for group in groups]
