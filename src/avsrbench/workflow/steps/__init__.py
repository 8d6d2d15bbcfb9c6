"""The kinds of job. Each says what it is made from, which is all that Snakemake asks, and how it is run.

A step imports its stage only when it runs, so that planning loads no video, model or plotting library.
"""

import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from avsrbench.workflow.paths import Paths
from avsrbench.workflow.steps.audit import Bundle, HtmlReport, Macros
from avsrbench.workflow.steps.base import Step
from avsrbench.workflow.steps.corpora import ClipList, DownloadCorpus, Generate, Manifest, Speech
from avsrbench.workflow.steps.crops import ContactSheet, Crop, FaceModels
from avsrbench.workflow.steps.events import EventPreview, EventShard, EventWeights, Lips
from avsrbench.workflow.steps.exports import AutoAvsrList, AvHubertList, ExportMedia, ExportTokenizer, LlamaAvsrList
from avsrbench.workflow.steps.files import ModelFiles, TrainingFiles, Weights
from avsrbench.workflow.steps.models import Decode, Train
from avsrbench.workflow.steps.reports import Figure, Score, Table
from avsrbench.workflow.steps.speakers import Detect, ScoreDetection
from avsrbench.workflow.steps.timing import Time

STEPS: dict[str, type[Step]] = {
    "speech": Speech,
    "generate": Generate,
    "download_corpus": DownloadCorpus,
    "face_models": FaceModels,
    "weights": Weights,
    "crop": Crop,
    "manifest": Manifest,
    "clip_list": ClipList,
    "contact_sheet": ContactSheet,
    "lips": Lips,
    "event_weights": EventWeights,
    "events": EventShard,
    "event_preview": EventPreview,
    "training_files": TrainingFiles,
    "train": Train,
    "model_files": ModelFiles,
    "decode": Decode,
    "time": Time,
    "score": Score,
    "detect": Detect,
    "score_detection": ScoreDetection,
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

# Of the steps that lead to a table or an event file. Each is called with its step's wildcards.
_OUTPUTS: dict[str, Callable[..., Path | list[Path]]] = {
    "generate": Paths.generated,
    "weights": Paths.weights,
    "crop": Paths.shard,
    "manifest": Paths.manifest,
    "clip_list": Paths.clip_list,
    "lips": Paths.lips,
    "event_weights": Paths.event_weights,
    "events": Paths.events,
    "event_preview": Paths.event_preview,
    "training_files": Paths.training_files,
    "train": Paths.trained,
    "model_files": Paths.model_files,
    "decode": Paths.hypotheses,
    "time": Paths.timing,
    "score": Paths.scores,
    "detect": Paths.speaking,
    "score_detection": Paths.detection,
    "table": Paths.table,
    "figure": Paths.figure,
}


def wildcards_of(step: str, output: str) -> dict[str, str] | None:
    """Of the job whose first output this is, relative to the results. None if the step makes no such file."""
    if step not in _OUTPUTS:
        return None
    names = [field.name for field in fields(STEPS[step])][1:]
    paths = _OUTPUTS[step](Paths(Path()), *(f"<{name}>" for name in names))
    pattern = re.escape(str(paths[0] if isinstance(paths, list) else paths))
    match = re.fullmatch(re.sub(r"<\w+>", r"(?P\g<0>[^/@]+?)", pattern), output)
    return match.groupdict() if match else None
