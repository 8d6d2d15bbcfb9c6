"""Measures `avsrbench speakers` on scenes composed from GRID talkers: how right it is, and its time and memory.

python benchmarks/speakers.py GRID WEIGHTS accuracy [--seeds 0 10] [--size 640 360]
python benchmarks/speakers.py GRID WEIGHTS conversation [--seeds 0 10]    # turns without pauses, and noise
python benchmarks/speakers.py GRID WEIGHTS cost [--minutes 1 60] [--size 1280 720] [--speaking 1.0]

Thresholds were chosen on seeds from 100 on.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import measure

from avsrbench.speakers import Thresholds

sys.path.append(str(Path(__file__).parents[1]))
from tests.support import scenes
from tests.support.videos import ffmpeg

TURNS = 20  # in the piece that is looped: a minute, nearly


def accuracy(options, folder):
    from avsrbench.records import Utterance
    from avsrbench.speakers.finder import SpeakerFinder
    from avsrbench.speakers.states import decide_states

    finder, total, by_lr_asd = SpeakerFinder(options.weights), scenes.Marks(), scenes.Marks()
    for seed in range(*options.seeds):
        shots = scenes.compose(options.grid, seed, tuple(options.size or (640, 360)))
        scene = finder.scene(Utterance("", "", "", scenes.film(folder / f"{seed}.mp4", shots)))
        print(
            f"Seed {seed}: cut found {scene.cuts == [shots[1].actors[0].first]}. {scenes.mark(scene, shots)}",
            flush=True,
        )
        scenes.mark(scene, shots, total)
        decide_states(scene.tracks, scene.sound, Thresholds(sync=-1))
        scenes.mark(scene, shots, by_lr_asd)
    print(f"All: {total}\nWithout the check of lips against voice: {by_lr_asd}")


def conversation(options, folder):
    from avsrbench.records import Utterance
    from avsrbench.speakers.finder import SpeakerFinder

    finder = SpeakerFinder(options.weights)
    for decibels in (None, 10):
        total = scenes.Marks()
        for seed in range(*options.seeds):
            random = np.random.default_rng(seed)
            names = random.permutation(list(scenes.talkers(options.grid)))[:3]
            shot = scenes.seated(options.grid, names, 5, tuple(options.size or (640, 360)), random)
            scenes.converse(shot, options.grid, random)
            if decibels is not None:
                shot.sound += random.normal(0, shot.sound.std() / 10 ** (decibels / 20), len(shot.sound))
            video = scenes.film(folder / f"{seed} {decibels}.mp4", [shot])
            scenes.mark(finder.scene(Utterance("", "", "", video)), [shot], total)
        print(f"{'Clean' if decibels is None else f'White noise at {decibels} dB'}: F1 {total.f1:.3f}", flush=True)


def cost(options, folder):
    random = np.random.default_rng(0)
    shot = scenes.seated(options.grid, ["s1", "s22"], TURNS, tuple(options.size or (1280, 720)), random)
    for number, turn in enumerate(np.linspace(0, TURNS, round(options.speaking * TURNS), endpoint=False, dtype=int)):
        actor = shot.actors[number % 2]
        scenes.take_turn(shot, turn, random.choice(scenes.talkers(options.grid)[actor.talker]), actor)
    for actor in shot.actors:  # there and back, so that the loop has no cut
        actor.centres = actor.centres[np.minimum(frames := np.arange(len(actor.centres)), frames[::-1])]
    piece = scenes.film(folder / "piece.mov", [shot], preset="veryfast", acodec="pcm_s16le")
    for minutes in options.minutes:
        video = ffmpeg("-stream_loop", -1, "-i", piece, "-t", 60 * minutes, "-c:v", "copy", folder / f"{minutes}.mp4")
        command = ["speakers", video, "--out", folder / f"out {minutes}", "--weights", options.weights]
        wall, cpu, peak, output = measure("-m", "avsrbench", *command)
        print(*(line for line in output.splitlines() if not line.endswith(" left")), sep="\n")
        seconds = 60 * minutes
        print(
            f"{minutes:g} min: {wall / seconds:.2f} s and {cpu / seconds:.2f} CPU s a second, {peak >> 20} MB",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid", type=Path, help="GRID clips of at least six talkers, in a folder each")
    parser.add_argument("weights", type=Path, help="LR-ASD's finetuning_TalkSet.model")
    parser.add_argument("measure", choices=("accuracy", "conversation", "cost"))
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 10), metavar=("FIRST", "STOP"))
    parser.add_argument("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--minutes", type=float, nargs="+", default=[1])
    parser.add_argument("--speaking", type=float, default=1, help="the share of the time in which someone has a turn")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"accuracy": accuracy, "conversation": conversation, "cost": cost}[options.measure](options, Path(folder))


if __name__ == "__main__":
    main()
