rule speech:
    """Speak the demo's vocabulary with the Piper voices."""
    input:
        jobs.inputs("speech"),
    output:
        paths.speech(),
    log:
        paths.log("speech"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("speech"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule generate:
    """Draw and voice a demo corpus in its real layout."""
    input:
        jobs.inputs("generate"),
    output:
        directory(paths.generated("{corpus}")),
    log:
        paths.log("generate", "{corpus}"),
    wildcard_constraints:
        corpus=r"(?!speech\.npz)[^/]+",
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("generate"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule download_corpus:
    """Fetch an open corpus from Zenodo into its root."""
    input:
        jobs.inputs("download_corpus"),
    output:
        paths.downloaded("{corpus}"),
    log:
        paths.log("download_corpus", "{corpus}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("download_corpus"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"
