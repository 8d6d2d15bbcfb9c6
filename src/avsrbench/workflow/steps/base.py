from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from avsrbench.provenance import Draft, Recipe
from avsrbench.workflow.plan import Plan


@dataclass
class Step(ABC):
    """One job. A subclass's own fields are the wildcards of its rule."""

    downloads: ClassVar[bool] = False  # all other steps run offline
    uses_gpu: ClassVar[bool] = False  # a cluster is asked for one
    alone: ClassVar[bool] = False  # no other job may run beside it on this machine

    plan: Plan

    def __post_init__(self) -> None:
        self.config, self.paths = self.plan.config, self.plan.paths

    @abstractmethod
    def recipe(self) -> Recipe: ...

    @abstractmethod
    def run(self, draft: Draft) -> None: ...

    def gpus(self) -> int:
        """How many it takes on a machine that has them."""
        return int(self.uses_gpu)

    def lost_files(self) -> list[Path]:
        """Files outside the results that the finished job's output vouches for, and that have gone since."""
        return []
