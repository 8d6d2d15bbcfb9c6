"""What the Snakefile and its rules call."""

import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.utils import update_config

from avsrbench.config import parse_config
from avsrbench.config.files import DEMO_CONFIG, read_yaml
from avsrbench.errors import exit_on_user_error
from avsrbench.provenance import Recipe, atomic, digest
from avsrbench.textfiles import write_json
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS


class Jobs:
    """Answers Snakemake's questions from the same recipes that the jobs record as their provenance."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        """`config` is what Snakemake made of --configfile and --config. A user's file replaces the demo's."""
        with exit_on_user_error():
            for path in workflow.overwrite_configfiles:
                read_yaml(Path(path))  # Snakemake lets a repeated key pass
            given = {} if workflow.overwrite_configfiles else read_yaml(DEMO_CONFIG)
            update_config(given, config)
            self.plan = Plan(parse_config(given))
        self.paths = self.plan.paths
        self._saved_config = self.paths.config(digest(given, list(self.plan.config.models))[:16])
        self._python = (
            "python" if "conda" in map(str, workflow.deployment_settings.deployment_method) else sys.executable
        )

    def save_config(self) -> None:
        """Jobs read this copy, so that each can be run again by hand."""
        with atomic(self._saved_config) as path:
            write_json(path, self.plan.config.given)

    def inputs(self, step: str) -> Callable[[Any], list[str]]:
        def files(wildcards: Any) -> list[str]:
            recipe = self._recipe(step, wildcards)
            return [*map(str, recipe.inputs), *(ancient(str(path)) for path in recipe.after)]

        return files

    def params(self, step: str) -> dict[str, Callable[..., str]]:
        def command(wildcards: Any, output: Any) -> str:
            # Snakemake reruns nothing for a parameter that takes `output`, so paths here may change freely.
            pairs = [f"{name}={value}" for name, value in wildcards.items()]
            return shlex.join([self._python, "-m", "avsrbench.workflow", str(self._saved_config), step, *pairs])

        return {"trigger": lambda wildcards: self._recipe(step, wildcards).trigger, "command": command}

    def all_tables(self, wildcards: Any) -> list[Path]:
        with exit_on_user_error():
            tables = [path for name in self.plan.fillable("table") for path in self.paths.table(name)]
            figures = [path for name in self.plan.fillable("figure") for path in self.paths.figure(name)]
        return [*tables, *figures, *self.contact_sheets(wildcards)]

    def single_targets(self) -> dict[str, list[Path]]:
        config = self.plan.config
        tables = {f"table_{name}": self.paths.table(name) for name in config.tables}
        return tables | {f"figure_{name}": self.paths.figure(name) for name in config.figures}

    def contact_sheets(self, wildcards: Any) -> list[Path]:
        return [self.paths.contact_sheet(corpus) for corpus in self.plan.config.corpora]

    def _recipe(self, step: str, wildcards: Any) -> Recipe:
        names = dict(wildcards.items())
        with exit_on_user_error():
            return self.plan.once(("recipe", step, *names.values()), STEPS[step](self.plan, **names).recipe)
