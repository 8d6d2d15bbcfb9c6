"""What the checks report, and what they learn from each other."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from avsrbench.errors import UserError
from avsrbench.manifests import Row
from avsrbench.reporting.catalog import Run
from avsrbench.workflow.plan import Plan

MISTAKES = (UserError, OSError)


class Finding(NamedTuple):
    # Only a FAULT stops a run. `later` is for what a rule will make or fetch.
    status: Literal["ok", "later", "note", "FAULT"]
    subject: str
    text: str


def fault(subject: str, error: Exception) -> Finding:
    if isinstance(error, OSError) and error.filename:
        return Finding("FAULT", subject, f"{error.filename}: {error.strerror}")
    return Finding("FAULT", subject, str(error))


@dataclass
class Survey:
    plan: Plan
    rows: dict[str, list[Row]] = field(default_factory=dict)  # of each corpus at hand: its manifest, less the crops
    faulty_corpora: set[str] = field(default_factory=set)
    faulty_runs: set[Run] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.config, self.paths = self.plan.config, self.plan.paths

    def decoded_runs(self, **parts: str) -> list[Run]:
        """Those with the given corpus, model, modality or condition."""
        runs = (run for run in self.plan.catalog.scores if run not in self.config.imports)
        return [run for run in runs if parts.items() <= run._asdict().items()]
