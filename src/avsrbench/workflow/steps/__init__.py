"""The kinds of job. Each says what it is made from, which is all that Snakemake asks, and how it is run.

A step imports its stage only when it runs, so that planning loads no video, model or plotting library.
"""

from avsrbench.workflow.steps.audit import Bundle, HtmlReport, Macros
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.corpora import ContactSheet, Crop, DownloadCorpus, FaceModels, Generate, Manifest, Speech
from avsrbench.workflow.steps.exports import AutoAvsrList, AvHubertList, ExportMedia, ExportTokenizer, LlamaAvsrList
from avsrbench.workflow.steps.models import Decode, ModelFiles, Train
from avsrbench.workflow.steps.reports import Figure, Score, Table

STEPS: dict[str, type[Step]] = {
    "speech": Speech,
    "generate": Generate,
    "download_corpus": DownloadCorpus,
    "face_models": FaceModels,
    "crop": Crop,
    "manifest": Manifest,
    "contact_sheet": ContactSheet,
    "train": Train,
    "model_files": ModelFiles,
    "decode": Decode,
    "score": Score,
    "table": Table,
    "figure": Figure,
    "macros": Macros,
    "html_report": HtmlReport,
    "bundle": Bundle,
    "export_tokenizer": ExportTokenizer,
    "export_media": ExportMedia,
    "auto_avsr_list": AutoAvsrList,
    "av_hubert_list": AvHubertList,
    "llama_avsr_list": LlamaAvsrList,
}
