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
    threads: jobs.threads
    resources:
        **jobs.resources("decode"),
    params:
        **jobs.params("decode"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"
