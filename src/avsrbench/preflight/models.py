"""Whether each model's files are there or will be fetched, and whether those at hand load."""

import pkgutil
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from avsrbench.config.models import Model
from avsrbench.downloads import is_remote
from avsrbench.errors import UserError
from avsrbench.preflight.survey import MISTAKES, Finding, Survey, fault
from avsrbench.provenance import read_record
from avsrbench.recognizers import family_named, resources
from avsrbench.records import Modality
from avsrbench.workflow.steps.files import ModelFiles, TrainingFiles, local_files


def check_models(survey: Survey, load: bool) -> Iterator[Finding]:
    for name, model in survey.config.models.items():
        found = {modality: _check_variant(survey, name, modality, load) for modality in model.variants}
        for finding, same in groupby(found, found.__getitem__):
            modalities = list(same)
            yield finding._replace(subject=f"{name} ({', '.join(modalities)})")
            if finding.status == "FAULT":
                survey.faulty_runs.update(
                    run for modality in modalities for run in survey.decoded_runs(model=name, modality=modality)
                )
        if "obtain" in model.stated and any(finding.status != "ok" for finding in found.values()):
            yield Finding("note", name, model.stated["obtain"])


def _check_variant(survey: Survey, name: str, modality: Modality, load: bool) -> Finding:
    model = survey.config.models[name]
    sources = model.variants[modality].sources
    if places := " and ".join(f"the {key} at {path}" for key, path in _missing(sources).items()):
        return Finding("FAULT", name, f"missing; put {places}")
    if model.training:
        return _check_training(survey, name, modality)
    try:
        _check_program(model, modality)
        files, waiting = files_at_hand(survey, name, modality)
        fetch = "a rule fetches " + " and ".join(
            f"the {key} from {'' if '://' in source else 'Hugging Face, '}{source.partition('#')[0]}"
            for key, source in waiting.items()
        )
        if load and "checkpoint" not in waiting:
            _load(model, modality, files, waiting)
    except MISTAKES as error:
        return fault(name, error)
    except Exception as error:  # a damaged file or a plug-in can raise anything, and the other checks must still run
        if resources.is_out_of_memory(error):
            return Finding("note", name, "its files are there, but this machine has too little memory to load it")
        return Finding("FAULT", name, f"it does not load: {type(error).__name__}: {error}")
    finally:
        resources.release_memory()
    if waiting:
        return Finding("later", name, fetch + (", and until then it cannot be loaded in full" if files else ""))
    if model.family == "command":
        return Finding("ok", name, "its program is there (not run)")
    return Finding("ok", name, "loads" if load else "its files are there (not loaded)")


def _check_training(survey: Survey, name: str, modality: Modality) -> Finding:
    owner = survey.config.models[name].trained_as[modality]
    try:
        TrainingFiles(survey.plan, owner, modality).recipe()
    except MISTAKES as error:
        return fault(name, error)
    shared = "" if owner == name else f", as {owner}"
    if survey.plan.checkpoint(name, modality).exists():
        return Finding("ok", name, f"an earlier run trained it{shared}")
    return Finding("later", name, f"a rule trains it{shared}")


def files_at_hand(survey: Survey, name: str, modality: Modality) -> tuple[dict[str, Path], dict[str, str]]:
    """The paths of a model's files that are on this machine, and the sources of those that are not yet."""
    model = survey.config.models[name]
    sources, fetched = dict(model.variants[modality].sources), _fetched(survey, name, modality)

    def local(key: str) -> Path | None:
        return fetched.get(key) if is_remote(sources[key]) else Path(sources[key]).expanduser()

    if "checkpoint" in sources and (checkpoint := local("checkpoint")):
        sources = {**family_named(model.family).default_files(checkpoint), **sources}
    files = {key: path for key in sources if (path := local(key))}
    return files, {key: source for key, source in sources.items() if key not in files}


def _fetched(survey: Survey, name: str, modality: Modality) -> dict[str, Path]:
    """What an earlier run fetched from the same sources."""
    model, listing = survey.config.models[name], survey.paths.model_files(name, modality)
    try:
        if read_record(listing)["settings"] != {"family": model.family, **model.variants[modality].sources}:
            return {}
        paths = ModelFiles(survey.plan, name, modality).local_paths()
    except (*MISTAKES, ValueError):
        return {}
    return {key: path for key, path in paths.items() if path.exists()}


def _missing(sources: Mapping[str, str]) -> dict[str, Path]:
    return {key: path.absolute() for key, path in local_files(sources).items() if not path.exists()}


def _check_program(model: Model, modality: Modality) -> None:
    if model.family == "command":
        variant = model.variants[modality]
        program = str(variant.settings["command"][0])
        if program == "{program}" and not is_remote(source := variant.sources.get("program", program)):
            program = str(Path(source).expanduser().absolute())
        if "{" not in program and not shutil.which(Path(program).expanduser() if program[:1] == "~" else program):
            raise UserError(f"Its `command` starts with {program}, which is no program that can be run here.")


def _load(model: Model, modality: Modality, files: Mapping[str, Path], waiting: Mapping[str, str]) -> None:
    """As far as it goes: a file that is still to be fetched gets a path that leads nowhere, and may fail there."""
    recognizer = pkgutil.resolve_name(family_named(model.family).recognizer)
    with tempfile.TemporaryDirectory() as nowhere:
        absent = {key: Path(nowhere, key) for key in waiting}
        try:
            recognizer(modality=modality, device=None, **files, **absent, **model.variants[modality].settings)
        except Exception as error:
            if nowhere not in str(error):
                raise
