from snakemake.utils import min_version

from avsrbench.workflow.snakefile import Jobs

min_version("9.27")

jobs = Jobs(workflow, config)
paths = jobs.paths


wildcard_constraints:
    corpus="[^/@]+",
    model="[^/]+",
    modality="vo|ao|av",
    condition="[^/]+",
    shard=r"\d+-of-\d+",
    name="[^/]+",
    use="faces|active_speaker|detection",


onstart:
    jobs.start()


rule all_tables:
    """Every table and figure that the config can fill, their LaTeX macros, and the contact sheets."""
    default_target: True
    input:
        jobs.all_tables,
        paths.macros(),
    localrule: True


rule downloads:
    """Everything that `all_tables` needs from the network. The rest of it runs offline."""
    input:
        jobs.downloads,
    localrule: True


rule misspelled:
    """Snakemake takes a target that is no rule for a file. This names the likely target instead."""
    input:
        jobs.refuse_target,
    output:
        "{target,(table|figure|export)_[^/.]+}",  # with a dot, it may be a file of the user
    localrule: True


include: "rules/corpora.smk"
include: "rules/crops.smk"
include: "rules/events.smk"
include: "rules/models.smk"
include: "rules/decoding.smk"
include: "rules/speakers.smk"
include: "rules/reporting.smk"
include: "rules/audit.smk"
include: "rules/exports.smk"
