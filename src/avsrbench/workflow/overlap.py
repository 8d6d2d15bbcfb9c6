"""Keeps a model from being scored on clips that it was trained on."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from avsrbench.errors import UserError, some_of
from avsrbench.records import Modality, Utterance
from avsrbench.workflow.plan import Plan

if TYPE_CHECKING:
    from avsrbench.crops.shards import Entry


def clip_keys(plan: Plan, corpus: str, entry: "Entry") -> tuple[str, ...]:
    """A clip is known by its content, and in a published corpus also by its id, which survives re-encoding."""
    source = plan.config.corpus(corpus)
    published = source.corpus.format != "folder" and source.generate is None
    return (entry.origin, f"{source.corpus.format}:{entry.id}") if published else (entry.origin,)


def file_keys(item: Utterance, hears: bool) -> set[str]:
    """A clip is known by its files before it is cropped. Two camera views are one clip to a model that `hears`."""
    paths = (item.video, item.audio) if hears and item.audio else (item.video,)
    return {f"{os.path.abspath(path)}@{item.span}" for path in paths}  # noqa: PTH100 (a Path for each clip is slow)


def refuse_shared_files(plan: Plan, model: str, modality: Modality, corpus: str) -> None:
    """Before a training is spent on it. Copies under other names are caught when decoding, by their keys."""

    def clips(name: str) -> dict[str, str]:
        hears = modality != "vo"
        return plan.once(
            ("clips", name, str(hears)),
            lambda: {key: item.id for item in plan.utterances(name) for key in file_keys(item, hears)},
        )

    names = plan.config.models[model].training_corpus or "", corpus
    if not any(plan.config.corpus(name).supplied for name in names):
        trained, scored = map(clips, names)
        refuse_seen(model, corpus, sorted({scored[key] for key in scored.keys() & trained.keys()}))


def refuse_seen(model: str, corpus: str, ids: Collection[str]) -> None:
    if ids:
        raise UserError(
            f"{model} is trained on {len(ids)} of the clips of {corpus} ({some_of(ids, 3)}), so it cannot be scored on "
            "them. Give the training and the corpus `ids` that do not overlap, or limit the model's `corpora`."
        )
