"""Times Auto-AVSR on video against the official code, in one run, on the same clips and weights.

    python benchmarks/auto_avsr.py CHECKOUT --parity DIR [--device cuda --clips 200]

CHECKOUT is the main branch of github.com/mpc001/auto_avsr. The weights are the `main_video` stand-ins that DIR
describes, or a real `--checkpoint` of that branch. On a CPU the time is that of one thread; on a GPU it is wall time.
Loading and a warm-up are not timed. The exit status is 1 if any best hypothesis differs.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import torch

from avsrbench import load_recognizer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.recognizers.auto_avsr_standins import standin_clip, standin_weights

TOKENS = "spm/unigram/unigram5000_units.txt"
VOCABULARY = 5049


def official_decoder(checkout, checkpoint, device):
    """The official network and search as its `test_step` calls them, without Lightning and torchvision."""
    sys.path.insert(0, str(checkout))
    from espnet.nets.batch_beam_search import BatchBeamSearch
    from espnet.nets.pytorch_backend.e2e_asr_conformer import E2E

    model = E2E(VOCABULARY, "video")
    model.load_state_dict(torch.load(checkpoint, map_location="cpu", weights_only=True, mmap=True))
    model.to(device).eval()
    search = BatchBeamSearch(
        model.scorers(),
        {"decoder": 0.9, "ctc": 0.1},
        beam_size=40,
        vocab_size=VOCABULARY,
        sos=model.sos,
        eos=model.eos,
        pre_beam_score_key="decoder",
    )

    @torch.inference_mode()
    def decode(clip):
        grey = torch.from_numpy(clip.video).to(device)[None, :, None, 4:92, 4:92] / 255 * (0.2989 + 0.587 + 0.114)
        encoded, _ = model.encoder(model.proj_encoder(model.frontend((grey - 0.421) / 0.165)), None)
        best = search(encoded[0])[0]
        return [token for token in best.yseq.tolist() if token != model.eos], float(best.score)

    return lambda clips: [decode(clip) for clip in clips]


def our_decoder(checkout, checkpoint, device):
    model = load_recognizer("auto_avsr", "vo", checkpoint=checkpoint, tokenizer=checkout / TOKENS, device=device)
    return lambda clips: [(best.tokens, best.score) for best in model.transcribe(clips)]


def timed(decode, clips, device):
    """Both decoders return Python values, so the device has finished when they return."""
    clock = time.process_time if device == "cpu" else time.perf_counter
    decode([standin_clip(0, 4)] if device == "cpu" else clips[:8])
    started = clock()
    results = decode(clips)
    return results, clock() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    weights = parser.add_mutually_exclusive_group(required=True)
    weights.add_argument("--parity", type=Path, metavar="DIR")
    weights.add_argument("--checkpoint", type=Path)
    parser.add_argument("--clips", type=int, default=8)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    if not (arguments.checkout / TOKENS).exists():
        parser.error(f"{arguments.checkout} is no checkout of auto_avsr: it lacks {TOKENS}")

    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = False  # float32 on both sides, so that hypotheses can be compared
    clips = [standin_clip(seed=1 + index, frames=50 + 7 * index % 51) for index in range(arguments.clips)]
    speech = sum(clip.seconds for clip in clips)
    print(f"{len(clips)} clips of 2 to 4 s, {speech:.1f} s in all, on {arguments.device}, torch {torch.__version__}")
    results, seconds = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = arguments.checkpoint or Path(folder, "main_video.pth")
        if arguments.parity:
            torch.save(standin_weights(arguments.parity, "main_video"), checkpoint)
        for name, load in (("avsrbench", our_decoder), ("official", official_decoder)):
            decode = load(arguments.checkout, checkpoint, arguments.device)
            results[name], seconds[name] = timed(decode, clips, arguments.device)
            print(f"{name:10} {seconds[name]:7.2f} s, real-time factor {seconds[name] / speech:.3f}", flush=True)

    pairs = list(zip(results["avsrbench"], results["official"], strict=True))
    same = sum(ours[0] == official[0] for ours, official in pairs)
    gap = max(abs(ours[1] - official[1]) for ours, official in pairs)
    print(f"{seconds['official'] / seconds['avsrbench']:.1f} times as fast")
    print(f"{same} of {len(clips)} best hypotheses are the same, and their scores differ by at most {gap:.1e}")
    return int(same != len(clips))


if __name__ == "__main__":
    sys.exit(main())
