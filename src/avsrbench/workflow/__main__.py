"""Runs one job, as every rule does: python -m avsrbench.workflow CONFIG STEP [WILDCARD=VALUE ...]"""

import errno
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from avsrbench.collector import spare_old_objects
from avsrbench.config import parse_config
from avsrbench.errors import exit_on_user_error
from avsrbench.progress import show_progress
from avsrbench.provenance import UNFINISHED, clear_unfinished, produce, record_path
from avsrbench.textfiles import read_text
from avsrbench.workflow.claims import claim_gpus, claim_output
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS

_OFFLINE = {"HF_HUB_OFFLINE": "1", "PIP_NO_INDEX": "1"}
# HDF5 and torch wrap the system's error in their own, and torch drops its text.
_NO_SPACE = re.compile(
    "|".join(map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)))
    + r"|PytorchStreamWriter failed writing|inline_container.* unexpected pos"
)


def run_job(plan: Plan, name: str, /, **wildcards: str) -> None:
    step = STEPS[name](plan, **wildcards)
    recipe = step.recipe()
    first = recipe.outputs[0]
    with claim_output(plan.paths.lock(first)):
        for output in (*recipe.outputs, record_path(first)):
            clear_unfinished(output)
        for folder in [*plan.paths.progress(first).rglob(f"{UNFINISHED}*")]:
            shutil.rmtree(folder)
        with produce(recipe, plan.paths.results) as draft:
            step.run(draft)


@contextmanager
def exit_if_disk_full(results: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not _NO_SPACE.search(str(cause)):
            cause = cause.__context__
        if cause is None:
            raise
        print(
            f"avsrbench: The disk or quota is full. Free some space for {results} (and in TMPDIR and the cache), and "
            "run again: finished work is kept.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(1)  # files that are still open would each fail again on closing, with a traceback


if __name__ == "__main__":
    config, name, *pairs = sys.argv[1:]
    spare_old_objects()
    show_progress()
    with exit_on_user_error():
        if not STEPS[name].downloads:
            os.environ.update(_OFFLINE)
        plan = Plan(parse_config(json.loads(read_text(Path(config)))), under_way=True)
        results, wildcards = plan.paths.results, dict(pair.split("=", 1) for pair in pairs)
        with exit_if_disk_full(results), claim_gpus(results, STEPS[name](plan, **wildcards).gpus()):
            run_job(plan, name, **wildcards)
