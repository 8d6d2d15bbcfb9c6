"""What the Snakefile and its rules call."""

import shlex
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from snakemake.io import IOFile, ancient
from snakemake.settings.types import DeploymentMethod, RerunTrigger
from snakemake.utils import update_config

from avsrbench.config import parse_config
from avsrbench.config.files import default_config, read_yaml
from avsrbench.errors import UserError, exit_on_user_error, unknown
from avsrbench.provenance import PACKAGE, Recipe, atomic, digest, read_record
from avsrbench.textfiles import write_json
from avsrbench.workflow.claims import visible_gpus
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.resources import NEEDS, THREADS_FOR_A_GPU, Needs, training_threads
from avsrbench.workflow.steps import STEPS
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.exports import export_targets
from avsrbench.workflow.steps.files import TrainingFiles

_PACKAGE_LINKS = Path(".snakemake", "avsrbench", digest(PACKAGE)[:16])
_USUAL_JOB_RATE = 100, 1  # jobs and seconds: the default of --max-jobs-per-timespan


def _link_package() -> None:
    """A conda environment holds the libraries only. Its jobs import the very code that planned them, from here."""
    installed = metadata.distribution("avsrbench")
    _PACKAGE_LINKS.mkdir(parents=True, exist_ok=True)
    for folder in (PACKAGE, Path(str(installed.locate_file(f"avsrbench-{installed.version}.dist-info")))):
        if not (link := _PACKAGE_LINKS / folder.name).is_symlink():
            link.symlink_to(folder)


class Jobs:
    """Answers Snakemake's questions from the same recipes that the jobs record as their provenance."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        """`config` is what Snakemake made of --configfile and --config. A user's file replaces the demo's."""
        with exit_on_user_error():
            for path in workflow.overwrite_configfiles:
                read_yaml(Path(path))  # Snakemake lets a repeated key pass
            given = {} if workflow.overwrite_configfiles else read_yaml(default_config())
            update_config(given, config)
            self.plan = Plan(parse_config(given), under_way=workflow.remote_exec)
        self._workflow = workflow
        self.paths = self.plan.paths
        self._saved_config = self.paths.config(digest(given, list(self.plan.config.models))[:16])
        if workflow.remote_exec:
            self._saved_config = workflow.overwrite_configfiles[0]
        self._in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        self._gpus = len(visible_gpus())
        if self._gpus and "local_gpu" not in workflow.global_resources:
            workflow.register_resource("local_gpu", self._gpus)

    def start(self) -> None:
        """Jobs read copies of the config and the listings, so the user may change either while they wait."""
        with exit_on_user_error():
            with atomic(self._saved_config) as path:
                write_json(path, self.plan.config.given)
            self.plan.save_listings()
            if self._in_conda:
                _link_package()
        # A cluster job starts Snakemake again, with these as its --configfile and --config.
        self._workflow.config_settings.configfiles = [self._saved_config.absolute()]
        self._workflow.config_settings.config_args = []
        # Under a rate limit, which no option lifts, each finished job leaves a timer that has all waiting jobs looked
        # at again every second. In a long run that fills a core, so only a limit of the user's own is kept.
        scheduler = self._workflow.scheduler
        if (limit := scheduler.job_rate_limiter) and (limit.max_jobs, limit.timespan) == _USUAL_JOB_RATE:
            scheduler.job_rate_limiter = None

    def inputs(self, step: str) -> Callable[[Any], list[str]]:
        def files(wildcards: Any) -> list[str]:
            try:
                recipe = self._recipe(step, wildcards)
                if self._is_stale(step, wildcards):
                    self._workflow.dag.forcefiles.update(map(str, recipe.outputs))
            except Exception:  # Snakemake would drop the job, and call the results that it has up to date
                sys.exit(traceback.format_exc())
            return [*map(str, recipe.inputs), *(ancient(str(path)) for path in recipe.after)]

        return files

    def params(self, step: str) -> dict[str, Callable[..., str]]:
        def command(wildcards: Any, output: Any) -> str:
            # Snakemake reruns nothing for a parameter that takes `output`, so paths here may change freely.
            pairs = [f"{name}={value}" for name, value in wildcards.items()]
            python = ["env", f"PYTHONPATH={_PACKAGE_LINKS}", "python"] if self._in_conda else [sys.executable]
            return shlex.join([*python, "-m", "avsrbench.workflow", str(self._saved_config), step, *pairs])

        return {"trigger": lambda wildcards: self._recipe(step, wildcards).trigger, "command": command}

    def threads(self, step: str) -> Callable[[Any], int]:
        """Of a job that takes GPUs where there are some."""

        def count(wildcards: Any) -> int:
            gpus = self._step(step, wildcards).gpus()
            if self._on_cluster():
                return THREADS_FOR_A_GPU * gpus
            cores = self._workflow.cores
            each = max(1, min(THREADS_FOR_A_GPU, cores // self._gpus) if self._gpus else cores // 4)
            if step == "train" and not self._gpus:
                each = max(each, training_threads(self.plan, wildcards.model, cores))
            return cores if STEPS[step].alone else min(cores, each * gpus)

        return count

    def resources(self, step: str) -> dict[str, Callable[..., int]]:
        """Only a cluster holds a job to its memory and time."""

        def needs(wildcards: Any) -> Needs:
            with exit_on_user_error():
                return NEEDS[step](self.plan, **dict(wildcards.items()))

        resources: dict[str, Callable[..., int]] = {
            "mem_mb": lambda wildcards, attempt: needs(wildcards).mem_mb(attempt),
            "runtime": lambda wildcards, attempt: needs(wildcards).runtime(attempt),
        }

        def gpus(wildcards: Any) -> int:
            return self._step(step, wildcards).gpus()

        if STEPS[step].uses_gpu:
            resources["gpu"] = gpus
        if self._gpus:
            resources["local_gpu"] = lambda wildcards: 0 if self._on_cluster() else min(self._gpus, gpus(wildcards))
        return resources

    def downloads(self, wildcards: Any) -> list[Path]:
        config = self.plan.config
        corpora = (*self.plan.transcribed(), *config.training_corpora)
        crops = [self._recipe("crop", {"corpus": name, "shard": self.plan.shard_names(name)[0]}) for name in corpora]
        files = [path for recipe in crops for path in (*recipe.inputs, *recipe.after)]
        for name, model in config.models.items():
            for modality in model.variants:
                if not model.training:
                    files.append(self.paths.model_files(name, modality))
                elif (training := TrainingFiles(self.plan, model.trained_as[modality], modality)).sources():
                    files.append(training.output)
        files += [self.paths.weights(name, "detection") for name, entry in config.corpora.items() if entry.detection]
        return files + [self.paths.event_weights()] * ("rife" in config.events)

    def events(self, wildcards: Any) -> list[Path]:
        corpora = self.plan.transcribed()
        shards = [self.paths.events(corpus, shard) for corpus in corpora for shard in self.plan.shard_names(corpus)]
        return [*shards, *map(self.paths.event_preview, corpora)]

    def all_tables(self, wildcards: Any) -> list[Path]:
        with exit_on_user_error():
            tables = [path for name in self.plan.fillable("table") for path in self.paths.table(name)]
            figures = [path for name in self.plan.fillable("figure") for path in self.paths.figure(name)]
        return [*tables, *figures, *self.contact_sheets(wildcards)]

    def single_targets(self) -> dict[str, list[Path]]:
        config = self.plan.config
        tables = {f"table_{name}": self.paths.table(name) for name in config.tables}
        return tables | {f"figure_{name}": self.paths.figure(name) for name in config.figures}

    def refuse_target(self, wildcards: Any) -> None:
        with exit_on_user_error():
            raise UserError(unknown("target", wildcards.target, [*self.single_targets(), *self.export_targets()]))

    def export_targets(self) -> dict[str, list[Path]]:
        return export_targets(self.plan)

    def contact_sheets(self, wildcards: Any) -> list[Path]:
        return [self.paths.contact_sheet(corpus) for corpus in self.plan.transcribed()]

    def _is_stale(self, step: str, wildcards: Any) -> bool:
        """For a reason that Snakemake cannot see: its own notes stay behind when the results folder is moved."""
        workflow, recipe = self._workflow, self._recipe(step, wildcards)
        output = recipe.outputs[0]
        if workflow.remote_exec or RerunTrigger.PARAMS not in workflow.rerun_triggers or not output.exists():
            return False
        with suppress(OSError, ValueError, UserError):  # a record that is lost is for `avsrbench verify` to report
            record = read_record(output)
            if record.get("trigger", recipe.trigger) != recipe.trigger:
                return workflow.persistence.params(IOFile(str(output))) in (None, [repr(recipe.trigger)])
            other_inputs = record.get("inputs", {}).keys() != set(map(self.paths.name, recipe.inputs))
            if other_inputs and RerunTrigger.INPUT in workflow.rerun_triggers:
                return True
            return bool(self._step(step, wildcards).lost_files())
        return False

    def _recipe(self, step: str, wildcards: Any) -> Recipe:
        key = ("recipe", step, *dict(wildcards.items()).values())
        with exit_on_user_error():
            return self.plan.once(key, lambda: self._step(step, wildcards).recipe())

    def _step(self, step: str, wildcards: Any) -> Step:
        return STEPS[step](self.plan, **dict(wildcards.items()))

    def _on_cluster(self) -> bool:
        return self._workflow.remote_exec or not self._workflow.local_exec
