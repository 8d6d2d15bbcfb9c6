rule score:
    """Count one model's errors on one corpus."""
    input:
        jobs.inputs("score"),
    output:
        paths.scores("{corpus}", "{model}", "{modality}", "{condition}"),
    log:
        paths.log("score", "{corpus}", "{model}", "{modality}.{condition}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("score"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule table:
    """Write a table as CSV, Markdown and LaTeX."""
    input:
        jobs.inputs("table"),
    output:
        report(paths.table("{name}"), caption="captions/table.rst", category="Tables", subcategory="{name}"),
    log:
        paths.log("table", "{name}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("table"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule figure:
    """Draw a figure, and write its points as CSV."""
    input:
        jobs.inputs("figure"),
    output:
        report(paths.figure("{name}"), caption="captions/figure.rst", category="Figures", subcategory="{name}"),
    log:
        paths.log("figure", "{name}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("figure"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


for target, files in jobs.single_targets().items():

    rule:
        name:
            target
        input:
            files,
        localrule: True
