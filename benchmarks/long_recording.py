"""Crops 300 turns of a recording of one hour in RoomReader's layout, and counts the frames that are decoded.

python benchmarks/long_recording.py TALKER_VIDEO
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import ffmpeg
import imageio_ffmpeg
import numpy as np

from avsrbench.config import parse_config
from avsrbench.crops.shards import Shards
from avsrbench.media.container import Container
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan

SECONDS, TURNS = 3600, 300


def write_meeting(root, talker):
    video = root / "video/individual_participants/individual_participants_individual_audio/S01/S01_P001_Ann.mp4"
    transcript = root / "annotations/transcriptions_txt/S01.txt"
    for path in (video, transcript):
        path.parent.mkdir(parents=True)
    piece, binary = str(root / "piece.mov"), imageio_ffmpeg.get_ffmpeg_exe()
    picture = "scale=-2:720,pad=1280:720:(ow-iw)/2,setsar=1"
    ffmpeg.input(str(talker)).output(piece, vf=picture, ar=48000, preset="veryfast").run(binary, quiet=True)
    ffmpeg.input(piece, stream_loop=-1).output(str(video), c="copy", t=SECONDS).run(binary, quiet=True)
    lengths = np.random.default_rng(0).exponential(2200, TURNS).clip(200, 11_000).astype(int)

    def times(milliseconds):
        clock = time.strftime("%H:%M:%S", time.gmtime(milliseconds // 1000))
        return f"{clock}.{milliseconds % 1000:03}\t{milliseconds / 1000}\t{milliseconds}"

    starts = range(500, SECONDS * 1000, SECONDS * 1000 // TURNS)
    transcript.write_text(
        "".join(
            f"P001_Ann_Check\tP001\t{times(start)}\t{times(start + length)}\t{times(length)}\tyeah\n"
            for start, length in zip(starts, lengths.tolist(), strict=True)
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("talker", type=Path, help="a short video of a face, with sound; it is looped")
    decoded, decode = Counter(), Container.decode

    def counting(self, stream, packets):
        for frame in decode(self, stream, packets):
            if stream.type == "video":
                decoded[frame.pts] += 1
            yield frame

    Container.decode = counting
    with tempfile.TemporaryDirectory() as folder:
        write_meeting(Path(folder), parser.parse_args().talker)
        plan = Plan(
            parse_config({"results": f"{folder}/out", "shards": 1, "corpora": {"roomreader": {"root": folder}}})
        )
        started = time.process_time()
        run_job(plan, "crop", corpus="roomreader", shard=plan.shard_names("roomreader")[0])
        with Shards(plan.shard_files("roomreader")) as shards:
            clips = [entry.frames for entry in shards.readable() if entry.quality["method"] == "mesh"]
    print(
        f"{len(clips)} turns of {sum(clips):,} frames in {time.process_time() - started:.0f} CPU s and "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB. Of {SECONDS * 25:,} frames, "
        f"{len(decoded):,} were decoded, {sum(count > 1 for count in decoded.values())} of them more than once."
    )


if __name__ == "__main__":
    main()
