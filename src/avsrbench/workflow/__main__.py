"""Runs one job, as every rule does: python -m avsrbench.workflow CONFIG STEP [WILDCARD=VALUE ...]"""

import json
import sys
from pathlib import Path

from avsrbench.config import parse_config
from avsrbench.errors import exit_on_user_error
from avsrbench.progress import show_progress
from avsrbench.provenance import produce
from avsrbench.textfiles import read_text
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS


def run_job(plan: Plan, name: str, /, **wildcards: str) -> None:
    step = STEPS[name](plan, **wildcards)
    with produce(step.recipe(), plan.paths.results) as draft:
        step.run(draft)


if __name__ == "__main__":
    config, name, *pairs = sys.argv[1:]
    show_progress()
    with exit_on_user_error():
        plan = Plan(parse_config(json.loads(read_text(Path(config)))))
        run_job(plan, name, **dict(pair.split("=", 1) for pair in pairs))
