"""Says what a run of a config would meet, without running a job, downloading or writing anything."""

from collections.abc import Iterator

from avsrbench.preflight.corpora import check_corpora, check_results_folder
from avsrbench.preflight.inputs import check_conditions, check_events, check_exports, check_imports, check_overlap
from avsrbench.preflight.models import check_models
from avsrbench.preflight.survey import Finding, Survey
from avsrbench.preflight.tables import check_tables
from avsrbench.workflow.plan import Plan


def findings(plan: Plan, load: bool = True) -> Iterator[tuple[str, Finding]]:
    """Each with its heading, as soon as it is known. Tables come last, because they depend on the rest."""
    survey = Survey(plan)
    sections = {
        "Results": check_results_folder(survey),
        "Corpora": check_corpora(survey),
        "Models": check_models(survey, load),
        "Training overlap": check_overlap(survey),
        "Imports": check_imports(survey),
        "Conditions": check_conditions(survey),
        "Events": check_events(survey),
        "Exports": check_exports(survey),
        "Tables": check_tables(survey, "table"),
        "Figures": check_tables(survey, "figure"),
    }
    return ((heading, finding) for heading, section in sections.items() for finding in section)
