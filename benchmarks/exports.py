"""Times the encoding of a shard's clips, against starting ffmpeg for each.

python benchmarks/exports.py results/demo/crops/grid/001-of-001.h5
"""

import os
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

from avsrbench.crops.shards import Shards
from avsrbench.exports.media import write_grey_video
from avsrbench.media.write import write_video

WRITERS = {
    "in process, lossless": write_grey_video,
    "ffmpeg for each clip, lossless": partial(write_video, crf=0, preset="ultrafast", pix_fmt="yuvj420p"),
    "ffmpeg for each clip, CRF 17": write_video,
}


def cpu_seconds() -> float:
    """Of this process and of those that it started."""
    return sum(os.times()[:4])


if __name__ == "__main__":
    with Shards([Path(sys.argv[1])]) as shard:
        clips = [shard.frames(entry.id) for entry in islice(shard.readable(), 100)]
    print(f"{len(clips)} clips of {sum(map(len, clips)) / len(clips):.0f} frames")
    for name, write in WRITERS.items():
        with tempfile.TemporaryDirectory() as folder:
            paths, started = [Path(folder, f"{number}.mp4") for number in range(len(clips))], cpu_seconds()
            for path, clip in zip(paths, clips, strict=True):
                write(path, clip)
            seconds, size = cpu_seconds() - started, sum(path.stat().st_size for path in paths)
        print(f"{name:32}{1000 * seconds / len(clips):5.0f} ms{size / len(clips) / 1000:6.0f} kB a clip")
