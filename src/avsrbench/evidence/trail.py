"""Gathers from the records how a cell was made."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from avsrbench.errors import counted, some_of
from avsrbench.evidence.recompute import UNREADABLE
from avsrbench.evidence.results import Job, Results
from avsrbench.reporting.layout import Spec
from avsrbench.reporting.measures import MEASURES
from avsrbench.textfiles import read_text

Section = tuple[str, list[str]]  # a heading and its lines
_ENVIRONMENT = ("commit", "uncommitted", "uncommitted_hash", "versions", "slurm_job")


def formula(spec: Spec) -> str:
    if "empty" in spec:
        return f"none: {spec['empty']}"
    if "difference" in spec:
        first, second = map(formula, spec["difference"])
        parts = f"each is {first}" if first == second else f"A is {first}, and B is {second}"
        return f"{'|A - B|' if spec['absolute'] else 'A - B'}, where {parts}"
    if "ratio" in spec:
        return f"A / B, where each is {formula(spec['ratio'][0])}"
    measure = MEASURES[spec["measure"]]
    return (MEASURES["quoted"] if "value" in spec and measure.about != "config" else measure).formula


def part_title(part: Spec) -> str:
    """Its model, modality, condition, corpora and filters."""
    sources = part.get("sources", [])
    if not sources:
        return f"stated as {part.get('value')}"
    run = [sources[0][key] for key in ("model", "modality", "condition") if key in sources[0]]
    filters = f", where {_settings(part['where'])}" if part["where"] else ""
    return f"{' '.join(run) or 'the clips'} on {' + '.join(source['corpus'] for source in sources)}{filters}"


def job_summary(job: Job) -> dict[str, Any]:
    own = {key: job[key] for key in ("stage", "code", "finished")}
    return {"output": job.output, **own, **{key: job.record.get(key) for key in _ENVIRONMENT}}


def trail(results: Results, file: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Of a sheet or a manifest. `runs` are the processes that decoded or timed it."""
    whole, direct = results.chain([file]), results.chain([file], without="train")

    def of(stage: str, jobs: list[Job] = direct) -> list[Job]:
        return [job for job in jobs if job["stage"] == stage]

    def merged(stage: str, key: str) -> dict[str, Any]:
        return {name: value for job in of(stage) for name, value in job[key].items()}

    models: dict[str, Any] = {}
    for job in [*of("model_files"), *of("event_weights"), *of("weights")]:
        with suppress(*UNREADABLE):  # the check of the chain reports it
            models |= json.loads(read_text(results.folder / job.output))["files"]
    return {
        "file": file,
        "text": {key: value for key, value in merged("score", "settings").items() if key in ("spell_digits", "layout")},
        "references": merged("manifest", "outputs") | merged("clip_list", "outputs") | merged("clip_list", "sources"),
        "hypotheses": merged("decode", "outputs"),
        "imported": merged("score", "sources"),
        "model_files": models,
        "training": [{"settings": job["settings"], **job["facts"]} for job in of("train", whole)],
        "decoding": merged("decode", "settings"),
        "timing": merged("time", "settings"),
        "detection": merged("detect", "settings"),
        "labels": merged("detect", "sources") | merged("score_detection", "sources"),
        "lips": merged("lips", "outputs"),
        "noise_files": merged("decode", "sources"),
        "runs": runs,
        "crop_settings": merged("crop", "settings"),
        "crops": merged("crop", "outputs"),
        "raw_root": merged("crop", "facts").get("root"),
        "raw_files": merged("crop", "sources"),
        "jobs": list(map(job_summary, whole)),
    }


def sections(trail: Mapping[str, Any], shown: int | None) -> list[Section]:
    """For people. Of each list of files, the first `shown`."""

    def files(checksums: Mapping[str, str]) -> list[str]:
        lines = [f"{name}  sha256 {checksum}" for name, checksum in islice(checksums.items(), shown)]
        return lines + [f"and {len(checksums) - len(lines):,} more"] * (len(checksums) > len(lines))

    root = [f"{len(trail['raw_files']):,} under {trail['raw_root']}"] if trail["raw_root"] else []
    decoded = trail["runs"] if trail["hypotheses"] else []
    found = {
        "Text rules": [_settings(trail["text"])],
        "References": files(trail["references"]),
        "Hypotheses": files(trail["hypotheses"]),
        "Imported": files(trail["imported"]),
        "Model": [f"{role}: {file['path']}  sha256 {file['sha256']}" for role, file in trail["model_files"].items()],
        "Training": list(map(_settings, trail["training"])),
        "Decoding": [_settings(trail["decoding"]), *dict.fromkeys(map(_of_model, trail["runs"]))],
        "Timing": [_settings(trail["timing"])],
        "Detection": [_settings(trail["detection"]), *files(trail["labels"])],
        "Noise": files(trail["noise_files"]),
        "Devices": list(_devices(trail["runs"])),
        "Crops": [_settings(trail["crop_settings"]), *files(trail["crops"])],
        "Lips": files(trail["lips"]),
        "Raw files": [*root, *files(trail["raw_files"])],
        "Code": list(code_lines([*trail["jobs"], *({"stage": "decode", **run} for run in decoded)], shown)),
    }
    return [(heading, list(filter(None, lines))) for heading, lines in found.items() if any(lines)]


def code_lines(jobs: list[dict[str, Any]], shown: int | None) -> Iterator[str]:
    """Jobs that ran the same code share a line."""
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for job in jobs:
        groups.setdefault((job["commit"], job.get("uncommitted_hash"), *job["uncommitted"]), []).append(job)
    for (commit, checksum, *changed), own in groups.items():
        names = some_of(changed, shown or len(changed))
        state = f"uncommitted changes {checksum or '(no hash)'} in {names}" if changed else "no uncommitted changes"
        yield f"{', '.join(dict.fromkeys(job['stage'] for job in own))}: commit {commit or 'unknown'}, {state}"
    versions = {f"{name} {version}" for job in jobs for name, version in job["versions"].items()}
    yield f"versions: {', '.join(sorted(versions))}"
    slurm = dict.fromkeys(f"{job['slurm_job']} ({job['stage']})" for job in jobs if job["slurm_job"])
    yield f"SLURM jobs: {some_of(slurm, 4 * shown if shown else len(slurm)) or 'none'}"


def _of_model(run: Mapping[str, Any]) -> str:
    """What its checkpoint fixed."""
    return _settings({key: run[key] for key in ("steps", "speaker_threshold") if run.get(key) is not None})


def _devices(runs: list[dict[str, Any]]) -> Iterator[str]:
    for device, count in Counter(run["device"] for run in runs).items():
        own = [run for run in runs if run["device"] == device and "clip_seconds" in run]
        seconds, heard = (sum(run[key] for run in own) for key in ("seconds", "clip_seconds"))
        memory = max((run["peak_memory"] or 0 for run in own), default=0) / 1e9
        work = f", {seconds:,.2f} s for {heard:,.2f} s of clips, {memory:.2f} GB" if own else ""
        yield f"{device}: {counted(count, 'run')}{work}"


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} ({_settings(value)})" if isinstance(value, Mapping) else f"{name} {value}"
        for name, value in values.items()
    )
