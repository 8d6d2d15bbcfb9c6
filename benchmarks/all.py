"""Runs every benchmark whose inputs are at hand, one after another, and prints each beside its goal.

    make benchmark [PEERS=DIR] [ONLY="cropping events"]

PEERS holds checkouts of auto_avsr, av_hubert, Llama-AVSR, v2e and LR-ASD. Where official code needs its own
environment, that is `.venv` in its checkout. Real clips and stand-in weights come from AVSRBENCH_TEST_DATA.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path


def benchmarks(peers, shared):
    """Each one's goal, script and arguments. Every Path among them must exist."""
    grid, parity = shared / "data/grid", shared / "parity"
    clips = [shared / f"data/grid_s1/s1/{code}.mp4" for code in ("bbaf2n", "bbaf3s", "bbal7s")]
    lr_asd = shared / "data/weights/lr_asd/finetuning_TalkSet.model"

    def official(name, checkout):
        return [name, peers / checkout, "--python", peers / checkout / ".venv/bin/python", "--parity", parity / name]

    return {
        "cropping": (
            "6x the official code at 360 x 288, and 3x at 1080p",
            ["cropping", grid, "--peer", peers / "auto_avsr", "--peer-python", peers / "auto_avsr/.venv/bin/python"],
        ),
        "long_recording": ("no frame decoded twice", ["long_recording", grid / "s1/bgwh8n.mpg"]),
        "faces": ("none; MediaPipe is the baseline", ["faces", grid]),
        "auto_avsr": ("7x the official code", ["auto_avsr", peers / "auto_avsr", "--parity", parity / "auto_avsr"]),
        "av_hubert": ("2x the official code, aiming at 2.5x", official("av_hubert", "av_hubert")),
        "llama_avsr": ("2x the official code", official("llama_avsr", "Llama-AVSR")),
        "events": ("5x v2e, and faster than real time", ["events", *clips, "--v2e", peers / "v2e"]),
        "lipsflow": ("20x the diffusion decoder", ["lipsflow"]),
        "lr_asd": ("2x its authors' code", ["speakers_peer", peers / "LR-ASD", *clips]),
        "speakers": ("faster than real time", ["speakers", grid, lr_asd, "cost", "--minutes", "1"]),
        "indexing": ("5 s for GRID", ["indexing"]),
        "planning": ("10 s", ["planning"]),
        "tables": ("all tables in 60 s, one in 10 s, and an audit in 1 s", ["tables"]),
        "interfaces": (
            "--help in 0.3 s, and ten times the input at no more than ten times the cost",
            ["interfaces", grid, lr_asd],
        ),
        "exports": ("faster than starting ffmpeg", ["exports", Path("results/demo/crops/grid/001-of-001.h5")]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--peers", type=Path, default="PEERS")
    arguments = parser.parse_args()
    known = benchmarks(arguments.peers, Path(os.environ.get("AVSRBENCH_TEST_DATA", "AVSRBENCH_TEST_DATA")))
    if unknown := set(arguments.only) - known.keys():
        parser.error(f"no benchmark is called {min(unknown)}; there are {', '.join(known)}")
    failed = []
    for name in arguments.only or known:
        goal, (script, *given) = known[name]
        print(f"\n## {name} (goal: {goal})", flush=True)
        if absent := [path for path in given if isinstance(path, Path) and not path.exists()]:
            print(f"Not measured: {absent[0]} does not exist.")
        elif subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py"), *given]).returncode:
            failed.append(name)
    return f"These failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
