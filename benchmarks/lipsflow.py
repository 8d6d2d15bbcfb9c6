"""Times LipsFlow's two-step flow decoder against its 50-step diffusion decoder, and one clip from lips to tokens.

    python benchmarks/lipsflow.py [--preset compact] [--device cuda --precision bfloat16]

The weights are random, the vocabulary has the size of BERT's, and the clip has 3 s and 6 tokens. A decoder's time runs
from V to tokens: alignment, sampling and the search of the vocabulary. On a CPU the time is that of one thread; on a
GPU it is wall time. Each figure is a median after a warm-up.
"""

import argparse
import statistics
import time
from dataclasses import replace

import cv2
import numpy as np
import torch

from avsrbench import Clip
from avsrbench.events.flow import optical_flow
from avsrbench.recognizers.lipsflow.inputs import Reader
from avsrbench.recognizers.lipsflow.network import Design, Network
from avsrbench.recognizers.lipsflow.paths import Diffusion
from avsrbench.recognizers.lipsflow.presets import PRESETS

TOKENS, BERT_WIDTH, SENTENCE = 29_524, 768, 6


def medians(works, device, repeats):
    """In milliseconds. The works take turns, so that a change of load hits them alike. Each returns Python values."""
    clock, times = time.process_time if device == "cpu" else time.perf_counter, []
    for work in works * (repeats + 1):
        started = clock()
        work()
        times.append(1000 * (clock() - started))
    return [statistics.median(times[len(works) + index :: len(works)]) for index in range(len(works))]


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="compact")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", choices=["float32", "bfloat16"], default="float32")
    arguments = parser.parse_args()
    device, sizes = arguments.device, PRESETS[arguments.preset].sizes
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    network = Network(Design(sizes, "events", "flow", [""] * TOKENS, 100, BERT_WIDTH, 40))
    network.lexicon.tie(torch.randn(TOKENS, BERT_WIDTH))
    network.length.classes.bias[SENTENCE] = 100
    network.to(device).eval()
    print(f"{arguments.preset}: {sum(map(torch.numel, network.parameters())) / 1e6:.1f} M parameters, on {device}")

    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (80, 128), np.uint8), (0, 0), 2)
    bare = Clip(
        lips=np.array([texture[top : top + 64] for top in np.rint(8 + 8 * np.sin(np.arange(75) / 3)).astype(int)])
    )
    clip, read = replace(bare, flow=optical_flow(bare.lips)), Reader(sizes, "events", device)
    flow = network.decoder.path

    def encode(clip):
        return network.encode(network.front_end.streams([read(clip)]))

    def decode(encoded, path=flow):
        network.decoder.path = path
        return network.generate(encoded, [0]).tolist()

    with torch.autocast(torch.device(device).type, torch.bfloat16, enabled=arguments.precision == "bfloat16"):
        encoded = encode(clip)
        two, fifty = medians([lambda: decode(encoded), lambda: decode(encoded, Diffusion())], device, 9)
        print(f"flow, 2 steps {two:.1f} ms; diffusion, 50 steps {fifty:.1f} ms: {fifty / two:.1f} times as fast")
        stored, whole = medians([lambda: decode(encode(clip)), lambda: decode(encode(bare))], device, 3)
        print(f"a clip of 3 s: {stored:.0f} ms from lips and stored flow, {whole:.0f} ms from lips alone")


if __name__ == "__main__":
    main()
