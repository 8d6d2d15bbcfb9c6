rule face_models:
    """Fetch the face detector and face mesh into the user's cache."""
    input:
        jobs.inputs("face_models"),
    output:
        paths.face_models(),
    log:
        paths.log("face_models"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("face_models"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule weights:
    """Fetch and hash the weights of a corpus's face pipeline or speaker detector."""
    input:
        jobs.inputs("weights"),
    output:
        paths.weights("{corpus}", "{use}"),
    log:
        paths.log("weights", "{corpus}", "{use}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("weights"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule crop:
    """Track the faces and crop the mouths of one shard."""
    input:
        jobs.inputs("crop"),
    output:
        paths.shard("{corpus}", "{shard}"),
    log:
        paths.log("crop", "{corpus}", "{shard}"),
    conda:
        "../envs/avsrbench.yaml"
    resources:
        **jobs.resources("crop"),
    params:
        **jobs.params("crop"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule manifest:
    """List a corpus's utterances, and stop if too many are unreadable or faceless."""
    input:
        jobs.inputs("manifest"),
    output:
        paths.manifest("{corpus}"),
    log:
        paths.log("manifest", "{corpus}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("manifest"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule clip_list:
    """List the utterances that a condition names."""
    input:
        jobs.inputs("clip_list"),
    output:
        paths.clip_list("{corpus}", "{condition}"),
    log:
        paths.log("clip_list", "{corpus}", "{condition}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("clip_list"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule contact_sheet:
    """Draw a sample of a corpus's crops."""
    input:
        jobs.inputs("contact_sheet"),
    output:
        paths.contact_sheet("{corpus}"),
    log:
        paths.log("contact_sheet", "{corpus}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("contact_sheet"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule contact_sheets:
    """Crop every corpus, and draw its contact sheet."""
    input:
        jobs.contact_sheets,
    localrule: True
