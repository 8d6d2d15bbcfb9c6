"""Times a recogniser against official code that runs in another Python. That side needs only NumPy and torch."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch


def parse_arguments(description, add_own_arguments):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--python", type=Path, required=True, help="of the environment in which the checkout runs")
    parser.add_argument("--parity", type=Path, required=True, metavar="DIR")
    parser.add_argument("--clips", type=int, default=8)
    parser.add_argument("--device", default="cpu")
    add_own_arguments(parser)
    arguments = parser.parse_args()
    for path in (arguments.checkout, arguments.python, arguments.parity):
        if not path.exists():
            parser.error(f"{path} does not exist")
    return arguments


def frame_counts(clips):
    """From 2 to 4 s."""
    return [50 + 7 * index % 51 for index in range(clips)]


def timed(decode, clips, device):
    """`decode` returns Python values, so the device has finished when it returns."""
    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = False  # float32 on both sides, so that hypotheses can be compared
    clock = time.process_time if device == "cpu" else time.perf_counter
    decode([(video[:4], audio[:2560]) for video, audio in clips[:1]] if device == "cpu" else clips[:8])
    started = clock()
    return {"tokens": decode(clips), "seconds": clock() - started}


def compare(decode, clips, arguments, peer, folder, **job):
    """Time `decode` here, then the script `peer` with `job`. The exit status is 1 if any best hypothesis differs."""
    speech = sum(len(video) for video, _ in clips) / 25
    print(f"{len(clips)} clips, {speech:.1f} s in all, on {arguments.device}, torch {torch.__version__}")
    ours = timed(decode, clips, arguments.device)
    print(f"avsrbench {ours['seconds']:7.2f} s, real-time factor {ours['seconds'] / speech:.3f}", flush=True)

    np.savez(folder / "clips.npz", *(stream for clip in clips for stream in clip))
    job |= {"checkout": arguments.checkout.resolve(), "device": arguments.device}
    (folder / "job.json").write_text(json.dumps(job, default=str))
    command = [arguments.python, Path(__file__).with_name(peer), folder]
    subprocess.run(command, check=True, stdout=sys.stderr, env=os.environ | {"OMP_NUM_THREADS": "1"})
    official = json.loads((folder / "result.json").read_text())

    same = sum(one == other for one, other in zip(ours["tokens"], official["tokens"], strict=True))
    print(f"official  {official['seconds']:7.2f} s, real-time factor {official['seconds'] / speech:.3f}")
    print(f"{official['seconds'] / ours['seconds']:.2f} times as fast")
    print(f"{same} of {len(clips)} best hypotheses are the same; their tokens: {list(map(len, ours['tokens']))}")
    return int(same != len(clips))


def serve(load_decoder):
    """The official side: `load_decoder(folder, **job)` gives a function from (video, audio) pairs to tokens."""
    folder = Path(sys.argv[1])
    job, streams = json.loads((folder / "job.json").read_text()), list(np.load(folder / "clips.npz").values())
    sys.path[0] = job.pop("checkout")  # in place of this folder, whose av_hubert.py would hide the checkout's
    with torch.no_grad():
        result = timed(load_decoder(folder, **job), list(zip(streams[::2], streams[1::2], strict=True)), job["device"])
    (folder / "result.json").write_text(json.dumps(result))
