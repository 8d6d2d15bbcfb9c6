"""Model families of other packages. One is imported only when it is named."""

import inspect
from importlib.metadata import EntryPoints, entry_points

from avsrbench.errors import UserError, some_of
from avsrbench.recognizers.base import Family, Recognizer
from avsrbench.records import MODALITIES

GROUP = "avsrbench.recognizers"


def installed() -> EntryPoints:
    return entry_points(group=GROUP)


def load_family(name: str) -> Family:
    """The family that a registered class describes in its attributes."""
    entry, *rivals = installed().select(name=name)
    if rivals:
        classes = some_of([found.value for found in (entry, *rivals)])
        raise UserError(f"Several packages register the model family '{name}' ({classes}). Uninstall all but one.")
    where = f"The plug-in '{name}' ({entry.value})"
    try:
        recognizer = entry.load()
    except Exception as error:  # another package's import can raise anything
        raise UserError(f"{where} could not be imported: {type(error).__name__}: {error}") from None
    if not (inspect.isclass(recognizer) and issubclass(recognizer, Recognizer)) or inspect.isabstract(recognizer):
        raise UserError(f"{where} must be a subclass of avsrbench.Recognizer that defines `decode`.")
    modalities = tuple(getattr(recognizer, "modalities", ()))
    if not modalities or not set(modalities) <= set(MODALITIES):
        raise UserError(f"{where} must list its `modalities`, some of {MODALITIES}.")
    return Family(
        # A new release decodes again. So does a new `version`, which an editable install can change without one.
        version=f"{entry.dist.version if entry.dist else ''}/{getattr(recognizer, 'version', 1)}",
        modalities=modalities,
        recognizer=f"{entry.module}:{entry.attr}",
        settings=getattr(recognizer, "settings", {}),
        files=tuple(getattr(recognizer, "files", ())),
        reads_events=recognizer.reads_events,
    )
