rule decode:
    """Decode one shard with one model, modality and condition."""
    input:
        jobs.inputs("decode"),
    output:
        paths.hypotheses("{corpus}", "{model}", "{modality}", "{condition}", "{shard}"),
    log:
        paths.log("decode", "{corpus}", "{model}", "{modality}.{condition}", "{shard}"),
    conda:
        "../envs/avsrbench.yaml"
    threads: jobs.threads("decode")
    resources:
        **jobs.resources("decode"),
    params:
        **jobs.params("decode"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule time:
    """Time one model on a sample of a corpus, one clip at a time."""
    input:
        jobs.inputs("time"),
    output:
        paths.timing("{corpus}", "{model}", "{modality}"),
    log:
        paths.log("time", "{corpus}", "{model}", "{modality}"),
    conda:
        "../envs/avsrbench.yaml"
    threads: jobs.threads("time")
    resources:
        **jobs.resources("time"),
    params:
        **jobs.params("time"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"
