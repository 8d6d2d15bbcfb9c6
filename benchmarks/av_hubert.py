"""Times AV-HuBERT Large on video against the official code, in one run, on the same clips and weights.

    python benchmarks/av_hubert.py CHECKOUT --python PYTHON --parity DIR [--device cuda --clips 200]

CHECKOUT is github.com/facebookresearch/av_hubert, and PYTHON has its fairseq. The weights are the `large` stand-ins
that DIR describes. Both sides use beam 50, float32 and their own batching. On a CPU the time is that of one thread;
on a GPU it is wall time. Loading and a warm-up are not timed.
"""

import sys
import tempfile
from pathlib import Path

from two_environments import compare, frame_counts, parse_arguments

from avsrbench import Clip, load_recognizer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.recognizers.av_hubert_standins import parity_checkpoint, parity_clip

# On both sides. The official default is the length of a batch's longest clip, which would change hypotheses and work.
MAX_TOKENS = 50


def add_arguments(parser):
    parser.add_argument("--official-batch-frames", type=int, default=1000, help="its default; 1 for each clip alone")


def main():
    arguments = parse_arguments(__doc__, add_arguments)
    clips = [parity_clip(seed, frames, 640 * frames) for seed, frames in enumerate(frame_counts(arguments.clips))]
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = parity_checkpoint(arguments.parity, "large", Path(folder, "large.pt"))
        model = load_recognizer(
            "av_hubert", "vo", checkpoint=checkpoint, device=arguments.device, max_tokens=MAX_TOKENS
        )
        return compare(
            lambda clips: [best.tokens for best in model.transcribe([Clip(*clip) for clip in clips])],
            [(clip.video, clip.audio) for clip in clips],
            arguments,
            "av_hubert_peer.py",
            Path(folder),
            checkpoint=checkpoint,
            max_tokens=MAX_TOKENS,
            batch_frames=arguments.official_batch_frames,
        )


if __name__ == "__main__":
    sys.exit(main())
