"""Compares LR-ASD here with its authors' code, on the same face crops and sound: the scores, and the time they take.

python benchmarks/speakers_peer.py LR_ASD_CHECKOUT VIDEO...

The authors' code needs python_speech_features and SciPy.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import python_speech_features
import torch

from avsrbench.media.video import VideoReader
from avsrbench.records import FRAME_RATE, Utterance
from avsrbench.speakers.finder import SpeakerFinder
from avsrbench.speakers.lr_asd import load_lr_asd
from avsrbench.speakers.mfcc import OVERHANG, mfcc
from avsrbench.speakers.watching import Stretches, logits

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.lr_asd import made_up_inputs


def their_scorer(checkout, weights):
    sys.path.append(str(checkout))
    from loss import lossAV
    from model.Model import ASD_Model

    theirs = torch.nn.ModuleDict({"model": ASD_Model(), "lossAV": lossAV()}).eval()
    assert not theirs.load_state_dict(torch.load(weights, "cpu", weights_only=True), strict=False).missing_keys

    @torch.no_grad()
    def scores(faces, samples, piece):
        sound, video = torch.tensor(python_speech_features.mfcc(samples)).float(), torch.tensor(faces).float()
        pieces = zip(sound.split(4 * piece), video.split(piece), strict=True)
        return np.concatenate([theirs["lossAV"](theirs["model"](a[None], v[None])[0]) for a, v in pieces])

    return scores


def crops(finder, video):
    """The first seconds of each face."""
    scene = finder.scene(Utterance("", "", "", video))
    for track in scene.tracks:
        stretches, pictures = Stretches(track.boxes), VideoReader(video).pictures(scene.time(track.first))
        faces = next(filter(None, map(stretches.add, pictures))).faces
        yield faces, scene.sound.under(track.first, len(faces), after=OVERHANG)


def timed(function):
    started = time.process_time()
    return function(), time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--expected", action="store_true", help="also print what tests/speakers/test_lr_asd.py expects")
    options = parser.parse_args()
    torch.set_num_threads(1)
    weights = options.checkout / "weight/finetuning_TalkSet.model"
    ours, theirs, finder = load_lr_asd(weights, "cpu"), their_scorer(options.checkout, weights), SpeakerFinder(weights)
    rows = []
    for faces, samples in (crop for video in options.videos for crop in crops(finder, video)):
        mine, my_time = timed(lambda: logits(ours, faces, samples, [len(faces)])[:, 1])  # noqa: B023
        other, their_time = timed(lambda: theirs(faces, samples, len(faces)))  # noqa: B023
        my_mean, my_mean_time = timed(lambda: logits(ours, faces, samples)[:, 1])  # noqa: B023
        means, mean_time = timed(lambda: [theirs(faces, samples, n * FRAME_RATE) for n in range(1, 7)])  # noqa: B023
        features = np.abs(mfcc(samples, len(faces)) - python_speech_features.mfcc(samples)).max()
        agreeing = ((my_mean >= 0) == (np.mean(means, axis=0) >= 0)).sum()
        times = my_time, their_time, my_mean_time, mean_time
        rows.append([features, np.abs(mine - other).max(), len(faces), agreeing, *times])
    (features, scores), (frames, agreeing, *times) = np.max(rows, axis=0)[:2], np.sum(rows, axis=0)[2:]
    each = [f"{1000 * seconds / frames:.1f}" for seconds in times]
    print(f"{len(rows)} faces, {frames:.0f} frames. Largest difference: MFCCs {features:.1e}, scores {scores:.1e}.")
    print(f"One pass: {each[0]} ms a frame here, {each[1]} ms there.")
    print(f"Mean over pieces of 1 to 6 s: {each[2]} and {each[3]} ms, with the same sign in {agreeing / frames:.1%}.")
    if options.expected:
        faces, samples = made_up_inputs(30)
        print("THEIR_MFCCS =", python_speech_features.mfcc(samples)[50].round(3).tolist())
        print("THEIR_SCORES =", theirs(faces, samples, 30)[::3].astype(float).round(3).tolist())


if __name__ == "__main__":
    main()
