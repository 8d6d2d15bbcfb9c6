rule training_files:
    """Fetch and hash the files that a training starts from."""
    input:
        jobs.inputs("training_files"),
    output:
        paths.training_files("{model}", "{modality}"),
    log:
        paths.log("training_files", "{model}", "{modality}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("training_files"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule train:
    """Train one modality of a model."""
    input:
        jobs.inputs("train"),
    output:
        paths.trained("{model}", "{modality}"),
    log:
        paths.log("train", "{model}", "{modality}"),
    conda:
        "../envs/avsrbench.yaml"
    threads: jobs.threads("train")
    resources:
        **jobs.resources("train"),
    params:
        **jobs.params("train"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule model_files:
    """Fetch and hash a model's files."""
    input:
        jobs.inputs("model_files"),
    output:
        paths.model_files("{model}", "{modality}"),
    log:
        paths.log("model_files", "{model}", "{modality}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("model_files"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"
