rule lips:
    """Cut the lips of one shard from its raw video, and work out their optical flow."""
    input:
        jobs.inputs("lips"),
    output:
        paths.lips("{corpus}", "{shard}"),
    log:
        paths.log("lips", "{corpus}", "{shard}"),
    conda:
        "../envs/avsrbench.yaml"
    resources:
        **jobs.resources("lips"),
    params:
        **jobs.params("lips"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule event_weights:
    """Fetch and hash the weights of the frame interpolator."""
    input:
        jobs.inputs("event_weights"),
    output:
        paths.event_weights(),
    log:
        paths.log("event_weights"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("event_weights"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule event_shard:
    """Write the events of one shard in DSEC's layout."""
    input:
        jobs.inputs("events"),
    output:
        paths.events("{corpus}", "{shard}"),
    log:
        paths.log("events", "{corpus}", "{shard}"),
    conda:
        "../envs/avsrbench.yaml"
    resources:
        **jobs.resources("events"),
    params:
        **jobs.params("events"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule event_preview:
    """Draw a sample of a corpus's frames beside their events."""
    input:
        jobs.inputs("event_preview"),
    output:
        paths.event_preview("{corpus}"),
    log:
        paths.log("event_preview", "{corpus}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("event_preview"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule events:
    """The event files of every corpus, and a preview of each."""
    input:
        jobs.events,
    localrule: True
