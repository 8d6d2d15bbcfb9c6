"""Times scoring, tables, audit and report at the paper's size. Run: python benchmarks/tables.py [FOLDER] [--more]

The corpora are empty files in their real layouts. Crops, manifests and hypotheses are generated, with their records;
everything after them runs as a user would run it. --more adds verify, the bundle and the HTML report.
"""

import argparse
import json
import os
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py
import indexing
import numpy as np
from measuring import measure

from avsrbench.config import parse_config
from avsrbench.config.files import PROJECT
from avsrbench.crops.sharding import raw_files, relative
from avsrbench.crops.shards import ARRAYS, FORMAT
from avsrbench.decoding.hypotheses import write_hypotheses
from avsrbench.provenance import Draft, digest, environment, produce, sha256
from avsrbench.records import SAMPLES_PER_FRAME, Utterance
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("a", "ee", "i", "oo", "u") for c in ("d", "n", "ll", "st")]
ERROR_RATES = {"vo": 0.55, "ao": 0.12, "av": 0.1}


def lrs(split: str, clips: int) -> indexing.Files:
    chance = random.Random(split)
    for number in range(clips):
        stem = f"{split}/{6000000 + number // 6}/{number % 6:05}"
        yield f"{stem}.mp4", ""
        yield f"{stem}.txt", f"Text:  {' '.join(chance.choices(WORDS, k=chance.randint(3, 16))).upper()}\n"


def write_project() -> dict:
    corpora = {name: getattr(indexing, name)() for name in ("grid", "lombard_grid", "tcd_timit", "roomreader")}
    corpora |= {"lrs2": [*lrs("main", 1243)], "lrs3": lrs("test", 1321)}
    corpora["lrs2"].append(("test.txt", "".join(f"{name[5:-4]}\n" for name, _ in corpora["lrs2"][::2])))
    for corpus, files in corpora.items():
        for name, content in files:
            Path("data", corpus, name).parent.mkdir(parents=True, exist_ok=True)
            Path("data", corpus, name).write_text(content)
    with Path("model.pth").open("wb") as checkpoint:
        checkpoint.truncate(50 << 20)
    model = {"family": "auto_avsr", "checkpoint": "model.pth", "tokenizer": "model.pth"}
    models = dict.fromkeys(("auto_avsr", "av_hubert", "llama_avsr"), model) | {"other": model | {"modalities": ["vo"]}}
    roots = {name: {"root": f"data/{name}"} for name in corpora}
    # The videos are empty, so the figure of example frames names a corpus that is not here.
    no_pictures = {"samples": {"rows": [{"corpus": "folder"}], "columns": [{"measure": "utterances"}]}}
    return {"results": "results", "shards": 4, "corpora": roots, "models": models, "figures": no_pictures}


def write_shard(draft: Draft, utterances: list[Utterance], root: Path) -> None:
    """Every clip points at the same grey frames."""
    empty = sha256(utterances[0].video)
    shape = {"frames": 75, "samples": 75 * SAMPLES_PER_FRAME, "quality": {"method": "mesh"}}
    clips = [{"id": u.id, "sources": {relative(p, root): empty for p in raw_files(u)}, **shape} for u in utterances]
    with h5py.File(draft.path, "w") as file:
        file.attrs.update(FORMAT)
        file["clips"] = json.dumps(clips)
        for name, (kind, row) in ARRAYS.items():
            file[name] = np.full((shape["samples" if name == "audio" else "frames"], *row), 120, kind)
    draft.sources = {name: checksum for clip in clips for name, checksum in clip["sources"].items()}
    draft.facts = {"root": str(root), "clips": len(clips)}


def misheard(text: str, rate: float, chance: random.Random) -> str:
    return " ".join(
        word if chance.random() > rate else " ".join(chance.choices(WORDS, k=chance.choice((0, 1, 1, 1, 2))))
        for word in text.split()
    )


def write_guesses(draft: Draft, utterances: list[Utterance], rate: float, seed: str) -> None:
    chance, rows = random.Random(seed), []
    for item in utterances:
        said = misheard(item.text, rate, chance)
        rows.append({"id": item.id, "text": said.upper(), "tokens": [1000] * 8, "score": -1.5, "run": 0})
    run = {"device": "generated", "parameters": 10**8, "seconds": 60.0, "clip_seconds": 900.0, "peak_memory": 10**9}
    write_hypotheses(draft.path, [run | environment()], rows)


def generate(plan: Plan) -> None:
    def stand_in(step: str, write: Callable[..., None], *arguments: object, **wildcards: str) -> None:
        with produce(STEPS[step](plan, **wildcards).recipe(), plan.paths.results) as draft:
            write(draft, *arguments)

    stand_in("face_models", lambda draft: draft.path.write_text("{}"))
    for name, model in plan.config.models.items():
        for modality in model.variants:
            run_job(plan, "model_files", model=name, modality=modality)
    for corpus, entry in plan.config.corpora.items():
        for shard in plan.shard_names(corpus):
            stand_in("crop", write_shard, plan.in_shard(corpus, shard), entry.corpus.root, corpus=corpus, shard=shard)
        run_job(plan, "manifest", corpus=corpus)
    for run in plan.catalog.scores:
        for shard in plan.shard_names(run.corpus):
            arguments = plan.in_shard(run.corpus, shard), ERROR_RATES[run.modality], digest(run, shard)
            stand_in("decode", write_guesses, *arguments, **run._asdict(), shard=shard)


def show(label: str, *arguments: object) -> None:
    cost = measure("-m", *arguments)
    print(f"| {label} | {cost.cpu:.2f} | {cost.wall:.2f} | {cost.peak / 1e9:.2f} |", flush=True)


def main(more: bool) -> None:
    if not Path("config.yaml").exists():
        config = write_project()
        plan = Plan(parse_config(config))
        generate(plan)
        Path("config.yaml").write_text(json.dumps(config))
    plan = Plan(parse_config(json.loads(Path("config.yaml").read_text())))
    utterances = sum(len(plan.utterances(corpus)) for corpus in plan.config.corpora)
    print(f"{utterances:,} utterances, {sum(len(m.variants) for m in plan.config.models.values())} model-modalities\n")
    print("| Task | CPU seconds | Wall seconds | Peak GB |\n|---|--:|--:|--:|")
    config = ("--configfile", "config.yaml")

    def workflow(label: str, *arguments: str) -> None:
        show(label, "snakemake", *arguments, "--snakefile", PROJECT / "Snakefile", "--cores", 2, *config)

    workflow("Scoring and all tables", *(f"table_{name}" for name in plan.fillable("table")), "--forcerun", "score")
    workflow("One table again", "table_angle", "--forcerun", plan.paths.table("angle")[0])
    for label, table, row, column in (
        ("a GRID cell", "grid", "auto_avsr", "VO"),
        ("a GRID difference", "grid", "auto_avsr", "Δ"),
        ("a timing over all corpora", "resources", "auto_avsr / VO", "RTF"),
    ):
        show(f"Audit of {label}", "avsrbench", "audit", table, "--row", row, "--column", column, *config)
    if more:
        show("Verify", "avsrbench", "verify", *config)
        workflow("Figures, HTML report and bundle", "html_report", "bundle")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="keeps the generated project for the next run")
    parser.add_argument("--more", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        folder.mkdir(exist_ok=True)
        os.chdir(folder)
        main(options.more)
