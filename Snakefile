from snakemake.utils import min_version

from avsrbench.workflow.snakefile import Jobs

min_version("9.27")

jobs = Jobs(workflow, config)
paths = jobs.paths


wildcard_constraints:
    corpus="[^/]+",
    model="[^/]+",
    modality="vo|ao|av",
    condition="[^/]+",
    shard=r"\d+-of-\d+",
    name="[^/]+",


onstart:
    jobs.save_config()


rule all_tables:
    default_target: True
    """Every table and figure that the config can fill, and the contact sheets."""
    input:
        jobs.all_tables,
    localrule: True


include: "rules/corpora.smk"
include: "rules/crops.smk"
include: "rules/models.smk"
include: "rules/decoding.smk"
include: "rules/reporting.smk"
