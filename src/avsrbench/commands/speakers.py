"""Find who is speaking when in a meeting or a film, and cut a mouth clip for each turn.

DIR gets segments.csv (speaker, start, end, state), speakers.rttm, clips/<speaker>/ with turns.csv to list them, and
preview.mp4. With --model, which is given as for `avsrbench transcribe`, it gets transcript.txt, .srt and .vtt too:

  avsrbench speakers meeting.mp4 --out meeting --model whisper --checkpoint openai/whisper-small

Times are in seconds. A state is `active` (the source of the voice), `oral_motion` (lips that move without it) or
`silence`. A speaker is one face in one shot, so after a cut the same person has a new id. What an earlier run left in
DIR is replaced, and nothing else is.
"""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from avsrbench.commands.crop import add_face_arguments, chosen_pipeline
from avsrbench.commands.transcribe import add_model_arguments, load_model
from avsrbench.errors import UserError, counted, some_of
from avsrbench.records import FRAME_RATE, Utterance
from avsrbench.speakers import ACTIVE, ORAL_MOTION, SPEAKERS_VERSION, WEIGHTS, Thresholds

if TYPE_CHECKING:
    from avsrbench.recognizers import Recognizer
    from avsrbench.speakers.listings import Line
    from avsrbench.speakers.scene import Scene

_TRANSCRIPTS = ("transcript.txt", "transcript.srt", "transcript.vtt")
_TURNS_AT_ONCE = 8
_SPEAKERS_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual = Thresholds()
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument(
        "--format", choices=("mp4", "npz"), default="mp4", help="of the clips; npz is lossless (default: mp4)"
    )
    parser.add_argument("--no-preview", action="store_true", help="leave out preview.mp4")
    parser.add_argument(
        "--weights",
        default=os.environ.get("AVSRBENCH_LR_ASD") or WEIGHTS,
        metavar="FILE",
        help="those of the detector, LR-ASD: finetuning_TalkSet.model from github.com/Junhua-Liao/LR-ASD "
        "(default: $AVSRBENCH_LR_ASD, or else fetched once from there)",
    )
    parser.add_argument(
        "--min-score",
        type=float,
        default=usual.score,
        metavar="X",
        help="the LR-ASD score from which a face seems to speak; lower finds more speech (default: %(default)s)",
    )
    parser.add_argument(
        "--min-sync",
        type=float,
        default=usual.sync,
        metavar="R",
        help="the least correlation of lips and voice; -1 for a dubbed film (default: %(default)s)",
    )
    add_face_arguments(parser)
    add_model_arguments(parser, required=False)


def run(options: argparse.Namespace) -> None:
    from avsrbench.provenance import Recipe, produce
    from avsrbench.speakers import listings
    from avsrbench.speakers.folder import refuse_to_replace, remove
    from avsrbench.speakers.preview import writing_preview

    names = ["segments.csv", "speakers.rttm", "turns.csv", "clips"]
    names += ([] if options.no_preview else ["preview.mp4"]) + list(_TRANSCRIPTS if options.model else ())
    outputs = [options.out / name for name in names]
    refuse_to_replace(outputs, options.video)
    recognizer = _checked_model(options)
    weights = _weights(options.weights)
    settings = {key: str(value) if isinstance(value, Path) else value for key, value in vars(options).items()}
    del settings["run"]
    recipe = Recipe("speakers", SPEAKERS_VERSION, settings, [options.video, weights], outputs)
    with produce(recipe, options.out) as draft:
        paths, scene = dict(zip(names, draft.paths, strict=True)), _scene(options, weights)
        listings.write_segments(paths["segments.csv"], scene)
        listings.write_rttm(paths["speakers.rttm"], scene, options.video.stem)
        with nullcontext() if options.no_preview else writing_preview(paths["preview.mp4"], options.video, scene):
            lines, blank = _cut_turns(options, scene, recognizer, paths["clips"], paths["turns.csv"])
        for name in _TRANSCRIPTS if recognizer else ():
            listings.write_transcript(paths[name], lines)
        draft.facts = {"frames": scene.frames, "cuts": [round(scene.time(cut), 2) for cut in scene.cuts]}
        for stale in set(refuse_to_replace(outputs, options.video)) - set(outputs):
            remove(stale)
    print(*_summary(options, scene, blank), sep="\n")


def _checked_model(options: argparse.Namespace) -> "Recognizer | None":
    """Says what is wrong with the options or the video before anything slow is done."""
    from avsrbench.media.video import VideoReader

    if not -1 <= options.min_sync <= 1 or not -100 <= options.min_score <= 100:
        raise UserError("--min-sync lies between -1 and 1, and --min-score between -100 and 100.")
    with closing(VideoReader(options.video)) as reader:
        reader.first_time()
        has_sound = bool(reader.file.streams.audio)
    if not options.model:
        if options.modality or options.checkpoint or options.configfile or options.set:
            raise UserError("--modality, --checkpoint, --configfile and --set describe a model. Name it with --model.")
        return None
    recognizer = load_model(options)
    if recognizer.modality != "vo" and not has_sound:
        raise UserError(f"{options.video} has no sound, which the modality '{recognizer.modality}' needs.")
    return recognizer


def _weights(source: str) -> Path:
    from avsrbench.downloads import is_address, obtain

    if not is_address(source):
        return Path(source).expanduser()
    try:
        return obtain(source)
    except UserError as error:
        raise UserError(f"{error} Or fetch LR-ASD's weights elsewhere, and name the file with --weights.") from None


def _scene(options: argparse.Namespace, weights: Path) -> "Scene":
    import torch

    from avsrbench.speakers.finder import SpeakerFinder

    thresholds, threads = Thresholds(options.min_score, options.min_sync), torch.get_num_threads()
    torch.set_num_threads(max(1, threads - 1))  # one core follows the lips meanwhile
    try:
        with closing(SpeakerFinder(weights, chosen_pipeline(options), options.device, thresholds)) as finder:
            return finder.scene(Utterance(options.video.stem, "", "", options.video))
    finally:
        torch.set_num_threads(threads)


def _cut_turns(
    options: argparse.Namespace, scene: "Scene", recognizer: "Recognizer | None", folder: Path, table: Path
) -> tuple[list["Line"], list[str]]:
    """Writes the clips and their table. Returns what the recogniser reads in each, and the clips that are blank."""
    from avsrbench.crops.cropper import Cropper
    from avsrbench.crops.files import save_mp4, save_npz
    from avsrbench.decoding.raw import ClipReader
    from avsrbench.progress import progress
    from avsrbench.speakers.listings import Line, write_turns
    from avsrbench.speakers.turns import as_utterance, turns

    found, names, waiting, lines, blank = turns(scene), [], [], [], []
    folder.mkdir()
    cropper = Cropper(faces=chosen_pipeline(options))
    reader = ClipReader(recognizer, cropper) if recognizer else None
    with closing(reader or cropper):
        for turn in progress(found, len(found), "Turns cut"):
            utterance = as_utterance(turn, scene, options.video)
            crop, path = cropper(utterance), folder / f"{utterance.id}.{options.format}"
            path.parent.mkdir(exist_ok=True)
            (save_npz if options.format == "npz" else save_mp4)(crop, path)
            names.append(path.relative_to(folder.parent).as_posix())
            if crop.quality["method"] == "no face":
                blank.append(names[-1])
            if recognizer and reader:
                waiting.append((turn, reader.of_crop(utterance, crop)))
                if len(waiting) == _TURNS_AT_ONCE or turn is found[-1]:
                    read = recognizer.transcribe([clip for _, clip in waiting])
                    for ((track, first, stop, _), _), best in zip(waiting, read, strict=True):
                        text = " ".join(best.text.split())
                        lines.append(Line(scene.time(first), scene.time(stop), track.speaker, text))
                    waiting.clear()
    write_turns(table, scene, zip(found, names, strict=True))
    return lines, blank


def _summary(options: argparse.Namespace, scene: "Scene", blank: list[str]) -> Iterator[str]:
    frames: Counter[tuple[str, int]] = Counter()
    for track, first, stop, state in scene.segments():
        frames[track.speaker, state] += stop - first
    speakers = list(dict.fromkeys(track.speaker for track in scene.tracks))
    talkers = [speaker for speaker in speakers if frames[speaker, ACTIVE]]
    yield (
        f"{options.video}: {scene.frames / FRAME_RATE:.1f} s, {counted(len(scene.cuts) + 1, 'shot')}, "
        f"{counted(len(speakers), 'face')}, {len(talkers)} speaking"
    )
    for speaker in speakers[:_SPEAKERS_LISTED]:
        active, motion = (frames[speaker, state] / FRAME_RATE for state in (ACTIVE, ORAL_MOTION))
        yield f"  {speaker}: active for {active:.1f} s, oral_motion for {motion:.1f} s"
    if len(speakers) > _SPEAKERS_LISTED:
        yield f"  and {len(speakers) - _SPEAKERS_LISTED} more"
    if not speakers:
        yield "No face was found, so there are no segments and no clips."
    elif scene.sound is None:
        yield "The video has no sound, so nobody is marked active. The clips show where lips move."
    elif not talkers:
        yield "No face speaks, so there are no clips."
    if (refused := sum(int(track.refused.sum()) for track in scene.tracks)) >= FRAME_RATE:
        yield (
            f"For {refused / FRAME_RATE:.1f} s, lips seem to speak but are out of step with the sound, so they get "
            "no clip and no text. If the video is dubbed, or its sound is late or noisy, add --min-sync=-1."
        )
    if blank:
        yield f"The mouth could not be followed in {some_of(blank)}. Such a clip is black, and has no lips to read."
    if scene.damage:
        yield f"Only what decodes was used: {scene.damage}."
    yield f"The results are in {options.out}."
