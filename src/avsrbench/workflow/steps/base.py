from abc import ABC, abstractmethod
from dataclasses import dataclass

from avsrbench.provenance import Draft, Recipe
from avsrbench.workflow.plan import Plan


@dataclass
class Step(ABC):
    """One job. A subclass's own fields are the wildcards of its rule."""

    plan: Plan

    def __post_init__(self) -> None:
        self.config, self.paths = self.plan.config, self.plan.paths

    @abstractmethod
    def recipe(self) -> Recipe: ...

    @abstractmethod
    def run(self, draft: Draft) -> None: ...
