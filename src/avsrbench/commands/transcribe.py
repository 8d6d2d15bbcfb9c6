"""Print one line of text for each video, sound file, .npz crop, or file of events (.npy or .h5).

The model is one of a config (--configfile), a family with its --checkpoint, or a checkpoint that avsrbench trained:

  avsrbench transcribe clip.mpg --model auto_avsr_small --modality vo --configfile config/grid_talker.yaml
  avsrbench transcribe talk.wav --model whisper --checkpoint openai/whisper-small --set beam=5

A file that cannot be used gets a message and an empty line, and the exit status is 1.
"""

import argparse
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avsrbench.commands.crop import add_face_arguments, chosen_pipeline
from avsrbench.errors import UserError, unknown

if TYPE_CHECKING:
    from avsrbench.recognizers import Recognizer
    from avsrbench.records import Clip

log = logging.getLogger(__name__)

_SECONDS_AT_ONCE = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    add_model_arguments(parser)
    parser.add_argument("--cropped", action="store_true", help="the videos show only the mouth already")
    add_face_arguments(parser)


def add_model_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "--model",
        required=required,
        metavar="NAME",
        help="a model of the config, a checkpoint trained here, or a family such as whisper, auto_avsr or av_hubert",
    )
    parser.add_argument(
        "--modality", choices=("vo", "ao", "av"), help="video, audio or both; needed if the model has several"
    )
    parser.add_argument("--configfile", type=Path, help="the config that names the model (default: the demo's)")
    parser.add_argument("--checkpoint", help="a family's weights: a path, an address or a Hugging Face name")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting or file of the model"
    )
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: CUDA if there is one)")


def run(options: argparse.Namespace) -> None:
    recognizer, failed = load_model(options), False
    for clips in _groups(options, recognizer):
        found = iter(recognizer.transcribe([clip for clip in clips if clip]))
        print(*(" ".join(next(found).text.split()) if clip else "" for clip in clips), sep="\n", flush=True)
        failed |= not all(clips)
    if failed:
        sys.exit(1)


def _groups(options: argparse.Namespace, recognizer: "Recognizer") -> Iterator[list["Clip | None"]]:
    """Enough clips at a time to fill batches, and few enough to hold."""
    from avsrbench.crops.cropper import Cropper
    from avsrbench.decoding.raw import ClipReader

    reader, seconds = ClipReader(recognizer, Cropper(faces=chosen_pipeline(options))), 0.0
    clips: list[Clip | None] = []
    for path in options.files:
        try:
            clip = reader.of_file(path, options.cropped)
            recognizer.check_length(clip, path)
            clips.append(clip)
            seconds += clip.seconds
        except UserError as error:
            log.error("avsrbench: %s", error)
            clips.append(None)
        if seconds > _SECONDS_AT_ONCE:
            yield clips
            clips, seconds = [], 0
    if clips:
        yield clips


def load_model(options: argparse.Namespace) -> "Recognizer":
    import yaml

    from avsrbench.recognizers import load_recognizer

    family, modality, settings = _described(options)
    for pair in options.set:
        key, equals, value = pair.partition("=")
        try:
            settings[key] = yaml.safe_load(value)
        except yaml.YAMLError:
            equals = ""
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not '{pair}'.")
    settings |= {"checkpoint": options.checkpoint} if options.checkpoint else {}
    return load_recognizer(family, modality, device=options.device, **settings)


def _described(options: argparse.Namespace) -> tuple[str, Any, dict[str, Any]]:
    """The model's family, modality and options."""
    from avsrbench.config import load_config
    from avsrbench.networks.trained import read_description
    from avsrbench.recognizers import families, family_named
    from avsrbench.workflow.plan import Plan
    from avsrbench.workflow.steps.files import ModelFiles

    name, modality = options.model, options.modality
    if Path(name).is_file() and (description := read_description(Path(name))):
        return description["family"], modality or description["modality"], {"checkpoint": name}
    config = load_config(options.configfile)
    if name in families() and (name not in config.models or (options.checkpoint and not options.configfile)):
        if "checkpoint" in family_named(name).required and not options.checkpoint and not options.set:
            raise UserError(f"{name} is a family of models. Name its weights with --checkpoint.")
        return name, modality, {}
    if name not in config.models:
        raise UserError(unknown("model", name, [*config.models, *families()]))
    model = config.models[name]
    if modality is None and len(model.variants) == 1:
        [modality] = model.variants
    if modality not in model.variants:
        raise UserError(f"{name} has the modalities {', '.join(model.variants)}. Choose one with --modality.")
    sources = ModelFiles(Plan(config), name, modality).sources()
    if model.training and not options.checkpoint and not Path(sources["checkpoint"]).exists():
        raise UserError(f"{name} is not trained yet. Run the workflow with this config first.")
    return model.family, modality, {**sources, **model.variants[modality].settings}
