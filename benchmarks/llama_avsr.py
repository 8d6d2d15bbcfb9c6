"""Times Llama-AVSR against the official code, in one run, on the same clips and weights.

    python benchmarks/llama_avsr.py CHECKOUT --python PYTHON --parity DIR [--device cuda --clips 200]

CHECKOUT is github.com/umbertocappellazzo/Llama-AVSR, and PYTHON has its fairseq and transformers. The encoders are the
stand-ins that DIR describes. The Llama has the proportions of Llama-3.1-8B, at a `--width` and depth that fit one
core. Both sides use 15 beams, 32 tokens, no sampling and float32. On a CPU the time is that of one thread; on a GPU it
is wall time. Loading and a warm-up are not timed.
"""

import json
import sys
import tempfile
from pathlib import Path

import torch
from two_environments import compare, frame_counts, parse_arguments

from avsrbench import Clip, load_recognizer
from avsrbench.recognizers.llama_avsr.recognizer import PROMPTS

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.recognizers.auto_avsr_standins import SmallWeights, standin_clip, standin_weights
from tests.recognizers.llama_avsr_standins import add_llama, write_base_model

VARIANTS = {"ao": "audio", "vo": "video", "av": "audiovisual"}


def add_arguments(parser):
    parser.add_argument("--modality", choices=VARIANTS, default="av")
    parser.add_argument("--width", type=int, default=1024, help="a multiple of 512")
    parser.add_argument("--layers", type=int, default=8)


def write_model(arguments, llama, folder):
    width = arguments.width
    weights = SmallWeights(standin_weights(arguments.parity, f"tiny_{VARIANTS[arguments.modality]}"))
    for stream in ("audio", "video"):
        if f"{stream}_proj.0.bias" in weights:
            weights.linear(f"{stream}_proj.2", width, len(weights[f"{stream}_proj.0.bias"]))
    add_llama(weights, width, llama["intermediate_size"], arguments.layers, llama["vocab_size"], rank=width // 64)
    torch.save(dict(weights), folder / "model.pth")
    return {
        "checkpoint": folder / "model.pth",
        "tokenizer": write_base_model(folder / "llama", llama, llama["vocab_size"]),
    }


def main():
    arguments = parse_arguments(__doc__, add_arguments)
    sizes = json.loads((arguments.parity / "tiny_config.json").read_text())
    sizes["llama"] |= {
        "hidden_size": arguments.width,
        "intermediate_size": arguments.width * 7 // 2,
        "num_hidden_layers": arguments.layers,
        "num_attention_heads": arguments.width // 128,
        "num_key_value_heads": arguments.width // 512,
        "vocab_size": 1000 * arguments.layers,
    }
    clips = [standin_clip(seed, frames) for seed, frames in enumerate(frame_counts(arguments.clips))]
    with tempfile.TemporaryDirectory() as folder:
        files = write_model(arguments, sizes["llama"], Path(folder))
        heads = sizes["whisper_encoder"]["encoder_attention_heads"]
        model = load_recognizer(
            "llama_avsr", arguments.modality, device=arguments.device, max_tokens=32, whisper_heads=heads, **files
        )
        return compare(
            lambda clips: [best.tokens for best in model.transcribe([Clip(*clip) for clip in clips])],
            [(clip.video, clip.audio) for clip in clips],
            arguments,
            "llama_avsr_peer.py",
            Path(folder),
            modality=VARIANTS[arguments.modality],
            prompt=PROMPTS[arguments.modality],
            stacking={stream: branch.projector.stacking for stream, branch in model.branches.items()},
            sizes=sizes,
            **files,
        )


if __name__ == "__main__":
    sys.exit(main())
