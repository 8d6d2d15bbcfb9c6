"""Compares two results folders: the cells that moved, and what differs behind them."""

from collections.abc import Iterator
from typing import Any

from avsrbench.audit.changes import differences
from avsrbench.errors import some_of
from avsrbench.evidence.recompute import differing_fields
from avsrbench.evidence.results import Job, Results, files_behind
from avsrbench.reporting.stored import StoredCell

FORMAT = {"format": "avsrbench diff", "version": 1}
_OUTPUTS = {"manifest": "transcripts or attributes", "decode": "hypotheses or timings", "time": "timings"}


def compare(first: Results, second: Results) -> dict[str, Any]:
    before, after = first.every_cell(), second.every_cell()
    jobs = [{job.output: job for job in results.chain(results.tables.values())} for results in (first, second)]
    reasons = {name: list(_reasons(job, jobs[1][name])) for name, job in jobs[0].items() if name in jobs[1]}
    causes: dict[str, list[str]] = {}
    for output, own in reasons.items():
        for reason in own:
            causes.setdefault(reason, []).append(output)

    def moved(old: StoredCell, new: StoredCell) -> dict[str, Any]:
        chain = second.chain(files_behind(new.spec))
        own = [*differences(old.spec, new.spec, "cell"), *(one for job in chain for one in reasons.get(job.output, []))]
        own += reasons.get(second.tables[new.address.table], [])
        a, b = old.cell, new.cell
        return {
            **old.address._asdict(),
            "a": a.value,
            "b": b.value,
            "change": b.value - a.value if isinstance(a.value, float) and isinstance(b.value, float) else None,
            "printed": [a.printed, b.printed],
            "fields": differing_fields(old, new),
            "causes": list(dict.fromkeys(own)),
        }

    shared = [(cell, after[address]) for address, cell in before.items() if address in after]
    return {
        **FORMAT,
        "compared": len(shared),
        "moved": [moved(old, new) for old, new in shared if set(differing_fields(old, new)) - {"note"}],
        "only_in_a": [address._asdict() for address in before if address not in after],
        "only_in_b": [address._asdict() for address in after if address not in before],
        "causes": causes,
        "environment": list(differences(_environment([*jobs[0].values()]), _environment([*jobs[1].values()]))),
    }


def _reasons(old: Job, new: Job) -> Iterator[str]:
    """What differs in this job itself, and not merely because an earlier one's output does."""
    stage = new["stage"]
    own = [] if old["code"] == new["code"] else [f"{stage} code: {old['code']} -> {new['code']}"]
    if stage in ("table", "figure"):  # their settings are compared cell by cell
        yield from own
        return
    own += [f"{stage} setting {change}" for change in differences(old["settings"], new["settings"])]
    if set(old["inputs"]) != set(new["inputs"]):
        own.append(f"{stage} inputs: {some_of(old['inputs'], 3)} -> {some_of(new['inputs'], 3)}")
    if sorted(old["sources"].values()) != sorted(new["sources"].values()):  # a file that only moved is the same
        kept = set(old["sources"].values()) & set(new["sources"].values())
        names = {name: None for job in (old, new) for name, checksum in job["sources"].items() if checksum not in kept}
        own.append(f"{stage} read other files or content: {some_of(names, 3)}")
    if old["facts"].get("transcripts") != new["facts"].get("transcripts"):
        own.append(f"{stage} read other transcripts")
    lists_paths = stage.endswith(("_files", "weights"))  # which differ between two projects
    if not own and old["inputs"] == new["inputs"] and old["outputs"] != new["outputs"] and not lists_paths:
        own.append(f"{stage} gave other {_OUTPUTS.get(stage, 'output')} from the same inputs")
    yield from own


def _environment(jobs: list[Job]) -> dict[str, Any]:
    libraries = {name for job in jobs for name in job["versions"]}
    values = {key: {job.record.get(key) for job in jobs} for key in ("commit", "uncommitted_hash")}
    values |= {name: {job["versions"].get(name) for job in jobs} for name in sorted(libraries)}
    return {name: ", ".join(sorted(filter(None, found))) or None for name, found in values.items()}
