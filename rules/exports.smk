rule export_tokenizer:
    """Fetch Auto-AVSR's SentencePiece model and its list of units."""
    output:
        paths.export_tokenizer(),
    log:
        paths.log("export_tokenizer"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("export_tokenizer"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule export_media:
    """Write the clips of one shard as mp4 and wav files."""
    input:
        jobs.inputs("export_media"),
    output:
        paths.exported_media("{corpus}", "{shard}")[0],
        directory(paths.exported_media("{corpus}", "{shard}")[1]),
    log:
        paths.log("export_media", "{corpus}", "{shard}"),
    conda:
        "../envs/avsrbench.yaml"
    resources:
        mem_mb=2000,
    params:
        **jobs.params("export_media"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule auto_avsr_list:
    """List a corpus's exported clips for Auto-AVSR's official code."""
    input:
        jobs.inputs("auto_avsr_list"),
    output:
        paths.exported_list("auto_avsr", "{corpus}", "{split}"),
    log:
        paths.log("auto_avsr_list", "{corpus}", "{split}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("auto_avsr_list"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule av_hubert_list:
    """List a corpus's exported clips for AV-HuBERT's official code."""
    input:
        jobs.inputs("av_hubert_list"),
    output:
        paths.exported_list("av_hubert", "{corpus}", "{split}"),
    log:
        paths.log("av_hubert_list", "{corpus}", "{split}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("av_hubert_list"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


rule llama_avsr_list:
    """List a corpus's exported clips for Llama-AVSR's official code."""
    input:
        jobs.inputs("llama_avsr_list"),
    output:
        paths.exported_list("llama_avsr", "{corpus}", "{split}"),
    log:
        paths.log("llama_avsr_list", "{corpus}", "{split}"),
    localrule: True
    conda:
        "../envs/avsrbench.yaml"
    params:
        **jobs.params("llama_avsr_list"),
    shell:
        "{params.command} 2>&1 | tee {log:q}"


for target, files in jobs.export_targets().items():

    rule:
        name:
            target
        input:
            files,
        localrule: True
