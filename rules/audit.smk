rule macros:
    """Write the LaTeX macros by which a manuscript cites any cell."""
    input:
        jobs.inputs("macros"),
    output:
        paths.macros(),
    log:
        paths.log("macros"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("macros"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule html_report:
    """Write the static site in which each cell opens its provenance and utterances."""
    input:
        jobs.inputs("html_report"),
    output:
        directory(paths.html_report()),
    log:
        paths.log("html_report"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("html_report"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule bundle:
    """Pack the hypotheses, references and provenance from which a reviewer rebuilds every table."""
    input:
        jobs.inputs("bundle"),
    output:
        paths.bundle(),
    log:
        paths.log("bundle"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("bundle"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"
