"""Times event generation on one core: frames to events against v2e's emulator, and the whole stage against the clock.

    python benchmarks/events.py VIDEO... --v2e CHECKOUT

CHECKOUT is github.com/SensorsINI/v2e. Both sides get the same 128 x 64 lip crops, already interpolated to 500 Hz, and
use the sensor's rule with a threshold of 0.2. v2e's noise, leak and low-pass filter are off. Times are CPU seconds,
the least of three runs, summed over the videos.
"""

import argparse
import logging
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import MagicMock

import h5py
import numpy as np
import torch

from avsrbench.crops.cropper import Cropper
from avsrbench.events import FACTORS, FRAME_MICROSECONDS, STEP_RATE, Settings
from avsrbench.events.files import write_events
from avsrbench.events.flow import optical_flow
from avsrbench.events.interpolation import interpolate
from avsrbench.events.lip_crop import LipCropper
from avsrbench.events.rules import EPSILON
from avsrbench.events.simulation import PAIRS_AT_ONCE, events_of_steps, simulate
from avsrbench.records import FRAME_RATE, Utterance

SENSOR = Settings("sensor")
TARGET = 5
# v2e imports these for its windows and its other file formats. The emulator calls none of them.
UNUSED = "screeninfo", "easygui", "tkinter", "numba", "engineering_notation", "dv_processing"


def timed(work, *arguments):
    times = []
    for _ in range(3):
        started = time.process_time()
        result = work(*arguments)
        times.append(time.process_time() - started)
    return result, min(times)


def our_count(settings, frames):
    steps = PAIRS_AT_ONCE * np.prod(FACTORS)
    parts = (frames[first : first + steps + 1] for first in range(0, len(frames) - 1, steps))
    return sum(len(part.t) for part in events_of_steps(parts, settings, len(frames) * FRAME_MICROSECONDS))


def v2e_count(frames):
    from v2ecore.emulator import EventEmulator

    threshold = SENSOR.threshold
    emulator = EventEmulator(threshold, threshold, sigma_thres=0, leak_rate_hz=0, device="cpu")
    parts = (emulator.generate_events(frame, number / STEP_RATE) for number, frame in enumerate(frames))
    return sum(len(part) for part in parts if part is not None)


def write(events):
    with tempfile.TemporaryDirectory() as folder, h5py.File(Path(folder, "events.h5"), "w") as file:
        write_events(file, events)


def measure(video, cropper, lip_cropper):
    utterance, row = Utterance(video.stem, "", "", video), {}
    landmarks, row["tracking"] = timed(lambda: cropper(utterance).landmarks.read())
    lips, row["lip crop"] = timed(lambda: lip_cropper(utterance, landmarks).read())
    flow, row["flow"] = timed(optical_flow, lips)
    events, row["interpolation and Eq. 1"] = timed(simulate, lips, Settings(), flow)
    _, row["writing"] = timed(write, events)
    stage = dict(row)
    frames = interpolate(torch.tensor(lips).float(), torch.tensor(flow))
    frames[0] += 0.01  # a pixel that returns to its very first level is a tie, which v2e leaves to rounding
    # With the epsilon added, v2e's logarithm is the same as ours above 12 grey levels.
    theirs, row["v2e"] = timed(v2e_count, (frames + EPSILON).numpy())
    ours, row["sensor"] = timed(partial(our_count, SENSOR), frames)
    _, row["adjacent"] = timed(partial(our_count, Settings()), frames)
    return stage, row | {"theirs": theirs, "ours": ours, "seconds": len(lips) / FRAME_RATE}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO", help="a few seconds of a talking face")
    parser.add_argument("--v2e", type=Path, required=True, metavar="CHECKOUT")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.v2e))
    sys.modules.update({name: MagicMock() for name in UNUSED})
    logging.getLogger("v2ecore").setLevel(logging.ERROR)  # it warns of every step without an event
    torch.set_num_threads(1)
    with closing(Cropper()) as cropper, closing(LipCropper()) as lip_cropper:
        stages, rows = zip(*(measure(video, cropper, lip_cropper) for video in arguments.videos), strict=True)
    total = {name: sum(row[name] for row in rows) for name in rows[0]}
    ratio, whole = total["v2e"] / total["sensor"], sum(total[name] for name in stages[0])
    print(f"Frames to events, for {total['seconds']:.1f} s of video:")
    print(f"  v2e        {total['v2e']:.3f} s, {total['theirs']:,} events")
    print(f"  avsrbench  {total['sensor']:.3f} s, {total['ours']:,} events: {ratio:.1f}x (target {TARGET}x)")
    print(f"  by Eq. 1   {total['adjacent']:.3f} s")
    print(f"The whole stage: {whole:.3f} s, {total['seconds'] / whole:.1f}x real time (target 1x)")
    for name in stages[0]:
        print(f"  {name:<24} {total[name]:.3f} s")
    agree = abs(total["ours"] - total["theirs"]) <= total["theirs"] / 1000
    return 0 if ratio >= TARGET and whole < total["seconds"] and agree else 1


if __name__ == "__main__":
    sys.exit(main())
