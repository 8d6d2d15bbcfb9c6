"""Times a dry run of config/paper.yaml over full-size corpora of empty files. Run: python benchmarks/planning.py"""

import itertools
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import indexing
from measuring import measure

from avsrbench.config import load_config
from avsrbench.config.files import PROJECT
from avsrbench.downloads import is_remote
from avsrbench.workflow.resources import NEEDS

PAPER = PROJECT / "config" / "paper.yaml"
PASSES = 3


def lrs2() -> indexing.Files:
    ids = [f"{number // 8}/{number % 8:05}" for number in range(1243)]
    yield "test.txt", "\n".join(ids)
    for name in ids:
        yield f"main/{name}.mp4", ""
        yield f"main/{name}.txt", "Text:  WE LEFT EARLY\nConf:  4\n"


def lrs3() -> indexing.Files:
    return itertools.islice(indexing.lrs3(), 2 * 1321)


def write_project() -> int:
    """In the working folder. Returns the number of clips."""
    config = load_config(PAPER)
    layouts = (indexing.grid, indexing.lombard_grid, indexing.tcd_timit, indexing.roomreader, lrs2, lrs3)
    files = {config.corpora[each.__name__].corpus.root / name: text for each in layouts for name, text in each()}
    variants = [variant for model in config.models.values() for variant in model.variants.values()]
    files |= {Path(source): "" for variant in variants for source in variant.sources.values() if not is_remote(source)}
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return sum(len(entry.corpus.utterances()) for entry in config.corpora.values())


def main() -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        clips = write_project()
        print("| Clips | Jobs | Of these, on the cluster | CPU seconds | Wall seconds |\n|--:|--:|--:|--:|--:|")
        for _ in range(PASSES):
            wall, cpu, _, plan = measure("-m", "avsrbench", "run", "all_tables", "--dry-run", "--configfile", PAPER)
            jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", plan, re.M)}
            submitted = sum(jobs.get(rule, 0) for rule in NEEDS)
            print(f"| {clips:,} | {jobs['total']:,} | {submitted:,} | {cpu:.1f} | {wall:.1f} |")


if __name__ == "__main__":
    main()
