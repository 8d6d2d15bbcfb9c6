"""Model families. Each is a sub-package whose `__init__` defines `FAMILY` and imports no torch."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from avsrbench.downloads import obtain
from avsrbench.errors import UserError, unknown
from avsrbench.recognizers import plugins, resources
from avsrbench.recognizers.base import Family, Recognizer
from avsrbench.records import Modality
from avsrbench.schema import with_defaults

__all__ = ["Family", "Recognizer", "family_named", "load_recognizer", "obtain_files", "split_options"]


def load_recognizer(
    family: str, modality: Modality | None = None, *, device: str | None = None, **options: Any
) -> Recognizer:
    """Load a model. `options` are its `checkpoint`, its family's other files, and its decoding settings.

    The modality may be left out where the family has only one. The device is CUDA if there is one.
    """
    found = family_named(family)
    if modality is None and len(found.modalities) == 1:
        [modality] = found.modalities
    if modality not in found.modalities:
        given = f", not '{modality}'" if modality else "; say which"
        raise UserError(f"The family {family} has the modalities {', '.join(found.modalities)}{given}.")
    sources, settings = split_options(found, options, family)
    files = obtain_files(found, sources)
    try:
        return pkgutil.resolve_name(found.recognizer)(modality=modality, device=device, **files, **settings)
    except (MemoryError, RuntimeError) as error:
        if not resources.is_out_of_memory(error):
            raise
        raise UserError(f"The {family} model does not fit in memory. Lower its `precision`, or give it more.") from None


@cache
def families() -> dict[str, Family]:
    packages = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in packages}
    return {name: module.FAMILY for name, module in modules.items() if hasattr(module, "FAMILY")}


def family_named(name: str) -> Family:
    """One of this package's families, or else an installed plug-in."""
    if name in families():
        return families()[name]
    if name in (installed := plugins.installed()).names:
        return plugins.load_family(name)
    raise UserError(unknown("model family", name, {*families(), *installed.names}))


def split_options(family: Family, options: Mapping[str, Any], where: str) -> tuple[dict[str, str], dict[str, Any]]:
    """The sources of the model's files, and its checked settings with their defaults."""
    given = {
        name: fspath(value) if isinstance(value, PathLike) else value
        for name, value in options.items()
        if value is not None
    }
    settings = with_defaults(given, {**{name: {"type": "string"} for name in family.files}, **family.settings}, where)
    for name in family.required:
        if name in (*family.files, *family.settings) and name not in settings:
            raise UserError(f"{where}: name a `{name}`.")
    return {name: settings.pop(name) for name in family.files if name in settings}, settings


def obtain_files(family: Family, sources: Mapping[str, str]) -> dict[str, Path]:
    """Local paths of the model's files, fetching what is remote."""
    if "checkpoint" in sources:
        sources = {**family.default_files(obtain(sources["checkpoint"])), **sources}
    return {name: obtain(source, weights=name not in family.without_weights) for name, source in sources.items()}
