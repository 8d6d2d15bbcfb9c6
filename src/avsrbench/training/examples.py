"""Splits examples into training and validation, and into batches. The order in which they are given does not matter."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from avsrbench.errors import UserError
from avsrbench.recognizers.base import batches_by_length
from avsrbench.records import stable_hash
from avsrbench.training import Example

_FRAMES_KEPT_IN_MEMORY = 100_000  # about a gigabyte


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


def batches(examples: Sequence[Example], frames: int, seed: int) -> list[list[Example]]:
    """Clips of like length together, in random order. Every seed gives equally many batches."""
    generator = random.Random(seed)
    shuffled = generator.sample(examples, len(examples))
    groups = list(batches_by_length([example.frames for example in shuffled], frames))
    generator.shuffle(groups)
    return [[shuffled[index] for index in group] for group in groups]


def loaded_once(examples: Sequence[Example]) -> Sequence[Example]:
    """If they all fit in memory; otherwise they are read again in every epoch."""
    if sum(example.frames for example in examples) > _FRAMES_KEPT_IN_MEMORY:
        return examples
    return [replace(example, load=cache(example.load)) for example in examples]
