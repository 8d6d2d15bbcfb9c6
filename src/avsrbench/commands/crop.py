"""Make 96 x 96 grey mouth crops at 25 fps, with 16 kHz mono sound, from any videos.

  avsrbench crop clips/*.mpg --out crops

Each becomes DIR/<stem>.mp4. With --format npz it becomes DIR/<stem>.npz, which holds `video` (T x 96 x 96, uint8) and
`audio` (640 T, int16; silence if the video has no sound).
A video that cannot be used gets a message, the others are still cropped, and the exit status is 1.
"""

import argparse
import logging
import sys
from collections import Counter
from pathlib import Path

from avsrbench import limits
from avsrbench.crops import DEFAULT_STRIDE
from avsrbench.errors import UserError, some_of
from avsrbench.faces.pipelines import PIPELINES, FacePipeline

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the crops")
    parser.add_argument("--format", choices=("mp4", "npz"), default="mp4", help="npz is lossless (default: mp4)")
    parser.add_argument("--cropped", action="store_true", help="the videos show only the mouth already")
    parser.add_argument(
        "--stride",
        type=int,
        choices=range(1, 26),
        default=DEFAULT_STRIDE,
        metavar="N",
        help="find landmarks at least on every Nth frame, and follow them in between (default: %(default)s)",
    )
    add_face_arguments(parser)


def add_face_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--faces",
        choices=PIPELINES,
        default=PIPELINES[0],
        help="how faces are found; the other two are those of the papers, and far slower (default: %(default)s)",
    )
    parser.add_argument("--detector-weights", metavar="FILE", help="RetinaFace's, in place of the published ones")
    parser.add_argument("--landmark-weights", metavar="FILE", help="dlib's or FAN's, in place of the published ones")


def chosen_pipeline(options: argparse.Namespace) -> FacePipeline:
    pipeline = FacePipeline(options.faces, options.detector_weights, options.landmark_weights)
    pipeline.require()
    return pipeline


def run(options: argparse.Namespace) -> None:
    from avsrbench.crops.cropper import Cropper
    from avsrbench.crops.files import crop_file, save_mp4, save_npz
    from avsrbench.progress import progress
    from avsrbench.provenance import atomic

    outputs = {video: options.out / f"{video.stem}.{options.format}" for video in options.videos}
    if shared := [output for output, count in Counter(outputs.values()).items() if count > 1]:
        raise UserError(f"Several videos would be written to {some_of(shared)}. Crop them into separate folders.")
    originals = {video.resolve() for video in outputs}
    if replaced := [output for output in outputs.values() if output.resolve() in originals]:
        raise UserError(f"The crop would replace the video {some_of(replaced)}. Choose another --out.")
    cropper, failures = Cropper(options.stride, chosen_pipeline(options), limits.RECORDING_SECONDS), 0
    if not options.cropped:
        cropper.load()
    for video, output in progress(outputs.items(), len(outputs), "Videos cropped"):
        try:
            crop = crop_file(video, cropper, options.cropped)
        except UserError as error:
            log.error("avsrbench: %s", error)
            failures += 1
            continue
        with atomic(output) as path:
            (save_npz if options.format == "npz" else save_mp4)(crop, path)
        quality = crop.quality
        remarks = {
            f"no face in {quality['interpolated_share']:.0%} of them": quality["interpolated_share"],
            f"{quality['key_point_share']:.0%} placed by key points": quality["key_point_share"],
            "other faces in view": quality["other_faces"],
            "no sound": not len(crop.audio),
            quality["damage"]: quality["damage"],
        }
        print(", ".join([f"{output}: {len(crop.video)} frames", *(text for text, holds in remarks.items() if holds)]))
    if failures:
        sys.exit(1)
