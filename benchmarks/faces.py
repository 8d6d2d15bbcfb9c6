"""The face pipelines on the same clips, and listing AVA at its real size: on one core, in CPU time.

python benchmarks/faces.py GRID_FOLDER [--dlib DETECTOR LANDMARKS] [--fan DETECTOR LANDMARKS]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from avsrbench.corpora import Corpus
from avsrbench.corpora.ava import SILENT, SPEAKING
from avsrbench.crops.cropper import Cropper
from avsrbench.faces.pipelines import FacePipeline
from avsrbench.records import Utterance


def crop(pipeline, clips, seconds):
    cropper = Cropper(faces=pipeline)
    cropper.load()
    started = time.process_time()
    frames = sum(len(cropper(Utterance("", "", "", clip, span=(0, seconds))).video) for clip in clips)
    print(f"{pipeline.name}: {1000 * (time.process_time() - started) / frames:.1f} ms a frame, over {frames} frames")


def write_ava(root, split, films):
    """Each film has 243 restless faces of 96 frames, half of which speak and have a transcript."""
    walks = 0.3 + np.random.default_rng(0).normal(0, 0.003, (243, 96)).cumsum(axis=1)
    labels = "".join(
        f"FILM,{900 + 3.7 * face + frame / 25:.2f},{x:.6f},0.2,{x + 0.2:.6f},0.6,"
        f"{SPEAKING if face % 2 else SILENT},FILM_0900_1800:{face}\n"
        for (face, frame), x in np.ndenumerate(walks)
    )
    (root / split).mkdir()
    names = [f"{split}{number}" for number in range(films)]
    for name in names:
        (root / split / f"{name}-activespeaker.csv").write_text(labels.replace("FILM", name))
        (root / f"{name}.mp4").touch()
    rows = (f"{name}_0900_1800:{face},some words\n" for name in names for face in range(1, len(walks), 2))
    (root / "transcripts.csv").write_text("".join(["entity_id,text\n", *rows]))


def list_ava(split, films):
    with tempfile.TemporaryDirectory() as scratch:
        write_ava(Path(scratch), split, films)
        corpus = Corpus("ava", Path(scratch), {"split": split})
        started = time.process_time()
        rows = sum(len(track.times) for track in corpus.labelled_tracks())
        read = time.process_time()
        count = len(corpus.utterances())
        listed = time.process_time()
    print(f"AVA {split}: {rows:,} label rows in {read - started:.1f} s; {count:,} utterances in {listed - read:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid", type=Path, help="a folder with original GRID clips")
    for name in ("dlib", "fan"):
        parser.add_argument(f"--{name}", nargs=2, metavar=("DETECTOR", "LANDMARKS"), help="the files of weights")
    options = parser.parse_args()
    torch.set_num_threads(1)
    clips = sorted(options.grid.rglob("*.mpg"))[-4:]
    crop(FacePipeline(), clips, 3)
    if options.dlib:
        crop(FacePipeline("retinaface_dlib", *options.dlib), clips, 3)
    if options.fan:
        crop(FacePipeline("retinaface_fan", *options.fan), clips[:1], 0.4)
    list_ava("val", 33)
    list_ava("train", 120)


if __name__ == "__main__":
    main()
