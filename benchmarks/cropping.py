"""Cropping beside Auto-AVSR's MediaPipe path: the same clips in turn, on one core, in CPU time.

python benchmarks/cropping.py GRID_FOLDER --peer AUTO_AVSR_CHECKOUT --peer-python PYTHON_WITH_MEDIAPIPE
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import ffmpeg
import imageio_ffmpeg
from measuring import measure

from avsrbench.crops.cropper import Cropper
from avsrbench.media.video import VideoReader
from avsrbench.records import Utterance


def run_ffmpeg(command):
    command.run(imageio_ffmpeg.get_ffmpeg_exe(), quiet=True)


def full_hd(clip, folder):
    path = folder / f"{clip.stem}.mp4"
    run_ffmpeg(ffmpeg.input(str(clip)).output(str(path), vf="scale=-2:1080,pad=1920:1080:(ow-iw)/2,setsar=1"))
    return path


def timed(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def decode(clip):
    with closing(VideoReader(clip)) as reader:
        for _ in reader.pictures(reader.first_time()):
            pass


def compare(label, clips, peer, rounds):
    cropper = Cropper()

    def theirs(clip):
        print(clip, file=peer.stdin, flush=True)
        count, seconds = peer.stdout.readline().split()
        return int(count), float(seconds)

    def ours(clip):
        cropper(Utterance("", "", "", clip))

    theirs(clips[-1]), ours(clips[-1])  # loading the models is not timed
    frames = peer_seconds = own_seconds = floor_seconds = 0
    for clip in clips * rounds:
        count, seconds = theirs(clip)
        frames, peer_seconds = frames + count, peer_seconds + seconds
        own_seconds += timed(ours, clip)
        floor_seconds += timed(decode, clip)
    print(
        f"{label}, {len(clips)} clips, ms a frame: Auto-AVSR {1000 * peer_seconds / frames:.2f} (video only), "
        f"avsrbench {1000 * own_seconds / frames:.2f} (with sound), "
        f"decoding alone {1000 * floor_seconds / frames:.2f}; {peer_seconds / own_seconds:.1f}x"
    )


def peak_memory(label, clip, repeats, folder):
    long = folder / f"long{clip.suffix}"
    run_ffmpeg(ffmpeg.input(str(clip), stream_loop=repeats - 1).output(str(long), c="copy").overwrite_output())
    cost = measure("-m", "avsrbench", "crop", long, "--out", folder, "--format", "npz")
    print(f"avsrbench crop, {label}, {repeats} clips end to end: {cost.peak / 1e6:.0f} MB at most")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid", type=Path, help="a folder with original GRID clips")
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--minutes", type=int, default=10, help="length of the video for peak memory; 0 skips it")
    options = parser.parse_args()
    clips = sorted(options.grid.rglob("*.mpg"))[-24:]
    with tempfile.TemporaryDirectory() as scratch:
        large = [full_hd(clip, Path(scratch)) for clip in clips[-3:]]
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        command = [options.peer_python, Path(__file__).with_name("cropping_peer.py"), options.peer]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, text=True, **pipes) as peer:
            compare("360x288", clips, peer, options.rounds)
            compare("1080p", large, peer, options.rounds)
        if options.minutes:
            peak_memory("360x288", clips[-1], 20 * options.minutes, Path(scratch))
            peak_memory("1080p", large[-1], 2 * options.minutes, Path(scratch))


if __name__ == "__main__":
    main()
