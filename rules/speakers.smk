rule detect:
    """Give each labelled face of one shard the probability that it speaks."""
    input:
        jobs.inputs("detect"),
    output:
        paths.speaking("{corpus}", "{shard}"),
    log:
        paths.log("detect", "{corpus}", "{shard}"),
    conda:
        "../envs/avsrbench.yaml"
    threads: jobs.threads("detect")
    resources:
        **jobs.resources("detect"),
    params:
        **jobs.params("detect"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule score_detection:
    """Gather a corpus's speaker detection scores and labels."""
    input:
        jobs.inputs("score_detection"),
    output:
        paths.detection("{corpus}"),
    log:
        paths.log("score_detection", "{corpus}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("score_detection"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"
