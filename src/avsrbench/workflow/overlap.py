"""Keeps a model from being scored on clips that it was trained on."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from avsrbench.errors import UserError, some_of
from avsrbench.workflow.plan import Plan

if TYPE_CHECKING:
    from avsrbench.crops.shards import Entry


def clip_keys(plan: Plan, corpus: str, entry: "Entry") -> tuple[str, ...]:
    """A clip is known by its content, and in a published corpus also by its id, which survives re-encoding."""
    source = plan.config.corpus(corpus)
    published = source.corpus.format != "folder" and source.generate is None
    return (entry.origin, f"{source.corpus.format}:{entry.id}") if published else (entry.origin,)


def refuse_shared_files(plan: Plan, model: str, corpus: str) -> None:
    """Before a training is spent on it. Copies under other names are caught when decoding, by their keys."""

    def clips(name: str) -> dict[object, str]:
        return plan.once(("clips", name), lambda: {(str(u.video), u.span): u.id for u in plan.utterances(name)})

    names = plan.config.models[model].training_corpus or "", corpus
    if not any(plan.config.corpus(name).supplied for name in names):
        trained, scored = map(clips, names)
        refuse_seen(model, corpus, [id for clip, id in scored.items() if clip in trained])


def refuse_seen(model: str, corpus: str, ids: Collection[str]) -> None:
    if ids:
        raise UserError(
            f"{model} is trained on {len(ids)} of the clips of {corpus} ({some_of(ids, 3)}), so it cannot be scored on "
            "them. Give the training and the corpus `ids` that do not overlap, or limit the model's `corpora`."
        )
