"""Turn the lips in a video into the events that an event camera would give.

The talker's lips are cropped to 128 x 64 and held steady, 25 frames a second are interpolated to 500, and changes of
log brightness become events by one of two rules:

  adjacent  Eq. 1 of LipsFlow: one event where a pixel differs from 2 ms before by more than the threshold
  sensor    as in a camera: one event for each whole threshold since the pixel's last event

FILE.h5 has the layout of DSEC: events/t (microseconds, sorted), events/x, events/y, events/p (1 brighter, 0 darker),
ms_to_idx and t_offset. FILE.provenance.json says how it was made. A video may last up to an hour. In a preview,
brighter is red and darker is blue.

  avsrbench events talk.mp4 --out talk.h5 --preview talk_events.mp4
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avsrbench import limits
from avsrbench.errors import UserError
from avsrbench.events import (
    DEFAULT_THRESHOLDS,
    EVENTS_VERSION,
    FRAME_MICROSECONDS,
    LIPS_VERSION,
    SETTINGS,
    Settings,
)
from avsrbench.records import FRAME_RATE, Clip, Events, Utterance

if TYPE_CHECKING:
    from avsrbench.media.spool import Spool

_FRAMES_FOR_A_MODEL = 4 * FRAME_RATE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = ", ".join(f"{threshold} for {rule}" for rule, threshold in DEFAULT_THRESHOLDS.items())
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.h5", help="the event file to write")
    parser.add_argument(
        "--preview", type=Path, metavar="FILE", help="also draw the lips with their events: a .mp4, or a .png strip"
    )
    parser.add_argument("--rule", choices=DEFAULT_THRESHOLDS, help="when a pixel fires; see above (default: adjacent)")
    parser.add_argument(
        "--threshold", type=float, metavar="X", help=f"the lower, the more events (default: {defaults})"
    )
    parser.add_argument(
        "--checkpoint",
        type=Path,
        metavar="FILE",
        help="a trained LipsFlow model, whose learned thresholds, rate and resolution are used instead",
    )
    parser.add_argument(
        "--rife",
        type=Path,
        metavar="FILE",
        help="interpolate with RIFE: the flownet.pkl of Practical-RIFE 4.25 or 4.25.lite (default: classical flow)",
    )
    parser.add_argument("--cropped", action="store_true", help="the video shows only the mouth already")
    parser.add_argument("--device", help="for RIFE and the model, such as cpu or cuda:1 (default: a GPU, if any)")


def run(options: argparse.Namespace) -> None:
    _check(options)
    from avsrbench.crops.writer import create_unbuffered
    from avsrbench.events.files import write_events
    from avsrbench.events.preview import write_preview
    from avsrbench.provenance import Recipe, produce

    _check_video(options.video)
    facts, events_of = _simulator(options)
    lips, quality = _lips(options.video, options.cropped)
    inputs, outputs = _paths(options, "video", "checkpoint", "rife"), _paths(options, "out", "preview")
    settings = facts | {"lips_version": LIPS_VERSION, "cropped": options.cropped}
    with produce(Recipe("events", EVENTS_VERSION, settings, inputs, outputs)) as draft:
        with create_unbuffered(draft.paths[0]) as file:
            count = write_events(file, events_of(lips), facts)
            if options.preview:
                write_preview(draft.paths[1], lips, file)
        draft.facts = {"events": count, "frames": len(lips), "quality": quality}
    remarks = [
        f"{options.out}: {count:,} events in {len(lips) / FRAME_RATE:.2f} s",
        "rule {rule}, threshold {threshold}".format(**facts),
        f"interpolated {'by RIFE' if options.rife else 'along classical flow'}",
        quality["interpolated_share"] and f"no face in {quality['interpolated_share']:.0%} of the frames",
        quality["other_faces"] and "other faces in view (see `avsrbench speakers`)",
        quality["damage"],
        None if count else "nothing changed by as much as the threshold",
    ]
    print(", ".join(filter(None, remarks)))


def _paths(options: argparse.Namespace, *names: str) -> list[Path]:
    return [path for name in names if (path := getattr(options, name))]


def _check(options: argparse.Namespace) -> None:
    if options.checkpoint and (options.rule or options.threshold is not None):
        raise UserError("--checkpoint brings its own rule and thresholds. Leave out --rule and --threshold.")
    least, most = SETTINGS["threshold"]["minimum"], SETTINGS["threshold"]["maximum"]
    if options.threshold is not None and not least <= options.threshold <= most:
        raise UserError(f"--threshold is {options.threshold}; expected {least} to {most}.")
    read = {path.resolve() for path in _paths(options, "video", "checkpoint", "rife")}
    for name, suffixes in {"out": (".h5", ".hdf5"), "preview": (".mp4", ".png")}.items():
        for path in _paths(options, name):
            if path.suffix.lower() not in suffixes or path.is_dir():
                raise UserError(f"--{name} is {path}; expected a file whose name ends in {' or '.join(suffixes)}.")
            if path.resolve() in read:
                raise UserError(f"--{name} would replace {path}, which is an input. Choose another name.")


def _check_video(path: Path) -> None:
    from avsrbench.media.video import VideoReader

    with closing(VideoReader(path)) as reader:
        reader.longest = limits.EVENT_SECONDS
        reader.check_length(reader.first_time(), None)


def _simulator(options: argparse.Namespace) -> tuple[dict[str, Any], Callable[["Spool"], Iterator[Events]]]:
    """Weights are loaded here, so that a wrong file is reported before the video is tracked."""
    from avsrbench.events.simulation import load_rife, simulate_parts
    from avsrbench.networks.devices import choose_device
    from avsrbench.progress import progress

    settings = Settings(options.rule or "adjacent", options.threshold, options.rife)
    device = choose_device(options.device)
    if not options.checkpoint:
        if options.rife:
            load_rife(options.rife, device)
        return settings.facts(), lambda lips: simulate_parts(lips, settings, device=device)
    from avsrbench.recognizers.lipsflow.learned import learned_events

    events_of = learned_events(options.checkpoint, device, options.rife)

    def parts(lips: "Spool") -> Iterator[Events]:
        # A frame's thresholds depend only on it and the next, so parts that share a frame join without a seam.
        starts = range(0, len(lips) - 1, _FRAMES_FOR_A_MODEL)
        for first in progress(starts, len(starts), "Parts turned into events"):
            part = events_of(Clip(lips=lips.read(first, first + _FRAMES_FOR_A_MODEL + 1)))
            yield replace(part, t=part.t + first * FRAME_MICROSECONDS, microseconds=len(lips) * FRAME_MICROSECONDS)

    return settings.facts() | {"threshold": "learned"}, parts


def _lips(video: Path, cropped: bool) -> tuple["Spool", dict[str, Any]]:
    from avsrbench.crops.cropper import Cropper
    from avsrbench.crops.files import crop_file
    from avsrbench.events.lip_crop import LipCropper

    with closing(Cropper(longest=limits.EVENT_SECONDS)) as cropper:
        crop = crop_file(video, cropper, cropped)
    if len(crop.video) < 2:
        raise UserError(f"{video} has one frame at 25 a second, and events are changes between frames.")
    with closing(LipCropper()) as lip_cropper:
        return lip_cropper(Utterance(video.stem, "", "", video, cropped=cropped), crop.landmarks.read()), crop.quality
