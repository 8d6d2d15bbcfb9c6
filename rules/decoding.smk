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
    threads: max(1, (workflow.cores or 1) // 4)
    params:
        **jobs.params("decode"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"
