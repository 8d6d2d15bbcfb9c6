"""Times every feature through each of its interfaces, with start-up, on an input of usual size and on ten times that.

    python benchmarks/interfaces.py GRID LR_ASD_WEIGHTS [--only crop events] [--folder DIR]

The video is GRID's clips at 854 x 480 and 30 frames a second, in HEVC with 44.1 kHz AAC. The usual input is one clip of
4.4 s (with a second face for speakers), a corpus of 4 turns of a recording, or 3 files of 1,300 hypotheses. LipsFlow is
a `tiny` one, trained for 3 epochs in the row above it. A Snakemake row has two cores and reuses what earlier rows
made; that of the training also crops its own corpus. Peak memory is that of all processes together.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import ffmpeg
import imageio_ffmpeg
from measuring import Cost, measure
from tables import WORDS, misheard

from avsrbench.cli import COMMANDS
from avsrbench.config.files import PROJECT

SCALES = (1, 10)
CLIP_SECONDS, HYPOTHESES = 4.4, 1300
TURN_SECONDS = (1.7, 4.1, 2.3, 3.5)
WHISPER = "openai/whisper-tiny"
HELP_SECONDS = 0.3

_TRANSCRIBE = """
import sys, numpy
from avsrbench import Clip, load_recognizer
family, checkpoint, modality, stream = sys.argv[1:]
clip = Clip(**{stream: numpy.load("crops/clip.npz")[stream]})
load_recognizer(family, modality, checkpoint=checkpoint).transcribe([clip])
"""
_READ_EVENTS = """
from pathlib import Path
from avsrbench.events.bins import binned
from avsrbench.events.files import read_event_file
binned(read_event_file(Path("clip.h5")), rate=25)
"""


class Row(NamedTuple):
    feature: str
    interface: str
    arguments: tuple[object, ...]  # Python's
    needs: tuple[str, ...] = ()  # features whose files it reads
    makes: tuple[str, ...] = ()  # removed first, so that a second run does the work again


def rows(lr_asd: Path) -> Iterator[Row]:
    def command(feature, *arguments, **files):
        return Row(feature, "command", ("-m", "avsrbench", *arguments), **files)

    def target(feature, *arguments, config="videos", **files):
        options = ("--snakefile", PROJECT / "Snakefile", "--cores", 2, "--configfile", f"{config}.yaml")
        return Row(feature, "Snakemake", ("-m", "snakemake", *arguments, *options), **files)

    yield command("init", "init", "new", makes=("new",))
    yield command("check", "check", "--configfile", "videos.yaml", "--no-load")
    yield target("dry run", "table_overview", "--dry-run", "--forceall")
    yield command("crop", "crop", "clip.mov", "--out", "crops", "--format", "npz")
    yield target("crop", "contact_sheets", makes=("videos/crops",))
    yield command("events", "events", "clip.mov", "--out", "clip.h5")
    yield target("events", "events", needs=("crop",), makes=("videos/lips", "videos/events"))
    yield Row("events", "Python, reading", ("-c", _READ_EVENTS))
    yield command("speakers", "speakers", "scene/two.mov", "--out", "speakers", "--weights", lr_asd)
    yield target("speakers", "contact_sheets", config="scenes", makes=("scenes",))
    yield target("export", "export_av_hubert", needs=("crop",), makes=("videos/exports",))

    checkpoint = "videos/training/lipsflow/vo.safetensors"
    yield target("training", checkpoint, needs=("crop",), makes=("videos/training",))
    for name, family, weights, modality, stream, needs in (
        ("Whisper tiny", "whisper", WHISPER, "ao", "audio", ("crop",)),
        ("LipsFlow", "lipsflow", checkpoint, "vo", "video", ("crop", "events", "training")),
    ):
        feature, hypotheses = f"transcribe, {name}", f"videos/hypotheses/talk/{family}"
        yield command(
            feature,
            "transcribe",
            "clip.mov",
            "--model",
            family,
            "--checkpoint",
            weights,
            "--modality",
            modality,
            needs=needs,
        )
        yield target(feature, f"{hypotheses}/{modality}.clean/001-of-001.jsonl", makes=(hypotheses,))
        yield Row(feature, "Python", ("-c", _TRANSCRIBE, family, weights, modality, stream))

    scores = [f"texts/scores/lrs3/mine/{modality}.clean.json" for modality in ("vo", "ao", "av")]
    yield command("score", "score", "vo.txt", "--ref", "references.txt")
    yield target("score", *scores, config="texts", makes=("texts",))
    yield target("table", "table_lrs", config="texts", needs=("score",), makes=("texts/tables",))
    yield target("nothing to do", "table_lrs", config="texts", needs=("table",))
    yield target("bundle", "bundle", config="texts", needs=("table",), makes=("texts/bundle.zip",))
    texts = ("--configfile", "texts.yaml")
    yield command("audit", "audit", "lrs", "--row", "mine", "--column", "LRS3 / VO", *texts, needs=("table",))
    yield command("verify", "verify", *texts, needs=("table",))
    yield command("diff", "diff", "texts/bundle.zip", *texts, needs=("bundle",))
    yield command("rebuild", "rebuild", "texts/bundle.zip", "--out", "rebuilt", needs=("bundle",), makes=("rebuilt",))


def write_video(path: Path, clips: list[Path], seconds: float, listener: Path | None = None) -> None:
    """Twelve seconds are encoded, and looped if more is needed."""
    binary, piece = imageio_ffmpeg.get_ffmpeg_exe(), "piece.mov"
    sources = [ffmpeg.input(str(clip)) for clip in clips]
    joined = ffmpeg.concat(*(stream for one in sources for stream in (one.video, one.audio)), v=1, a=1).node
    picture = joined[0].filter("fps", 30).filter("scale", 600, 480).filter("pad", 854, 480, 90).filter("setsar", 1)
    if listener:
        still = ffmpeg.input(str(listener)).video.trim(start_frame=70, end_frame=71).setpts("PTS-STARTPTS")
        picture = picture.crop(180, 0, 674, 480).filter("pad", 854, 480).overlay(still.filter("scale", 420, 336), x=434)
    codec = {"vcodec": "libx265", "preset": "ultrafast", "ar": 44_100, "t": min(seconds, 12)}
    ffmpeg.output(picture, joined[1], piece, **codec).run(binary, quiet=True, overwrite_output=True)
    ffmpeg.input(piece, stream_loop=-1).output(str(path), c="copy", t=seconds).run(binary, quiet=True)


def write_project(grid: Path, lr_asd: Path, scale: int) -> None:
    chance, clips = random.Random(0), sorted(grid.glob("s1/*.mpg"))
    write_video(Path("clip.mov"), clips[:4], scale * CLIP_SECONDS)
    Path("scene").mkdir()
    write_video(Path("scene/two.mov"), clips[:4], scale * CLIP_SECONDS, listener=min(grid.glob("s2/*.mpg")))
    Path("scene/two.txt").write_text("any words")
    for corpus, sources in (("talk", clips[:4]), ("lesson", clips[-4:])):
        Path(corpus).mkdir()
        lines, start = ["video,start,end,text"], 0.0
        for seconds in TURN_SECONDS * scale:
            lines.append(f"all.mov,{start:.1f},{start + seconds:.1f},{' '.join(chance.choices(WORDS[:9], k=3))}")
            start += seconds + 0.2
        write_video(Path(corpus, "all.mov"), sources, start)
        Path(corpus, "transcripts.csv").write_text("\n".join(lines))

    said = {
        f"{n // 6}/{n % 6}": " ".join(chance.choices(WORDS, k=chance.randint(3, 16))) for n in range(scale * HYPOTHESES)
    }
    rates = {"vo": 0.5, "ao": 0.1, "av": 0.08}
    for name, rate in (rates | {"references": 0}).items():
        Path(f"{name}.txt").write_text("".join(f"{id}\t{misheard(text, rate, chance)}\n" for id, text in said.items()))

    talk, lesson, scene = ({"format": "folder", "root": root} for root in ("talk", "lesson", "scene"))
    train = {"data": lesson, "preset": "tiny", "epochs": 3}
    models = {
        "whisper": {"family": "whisper", "checkpoint": WHISPER},
        "lipsflow": {"family": "lipsflow", "train": train},
    }
    imported = {"model": "mine", "corpus": "lrs3", "references": "references.txt"}
    configs = {
        "videos": {"corpora": {"talk": talk}, "models": models},
        "scenes": {"corpora": {"scene": scene | {"active_speaker": {"weights": str(lr_asd)}}}},
        "texts": {"imports": [imported | {"modality": name, "hypotheses": f"{name}.txt"} for name in rates]},
    }
    for name, config in configs.items():
        Path(f"{name}.yaml").write_text(json.dumps({"results": name, "shards": 1} | config))


def run(row: Row, table: list[Row]) -> Cost:
    """In a project's folder, where `done` notes the features that have left their files."""
    for feature in row.needs:
        if not Path("done", feature).exists():
            for earlier in (one for one in table if one.feature == feature):
                run(earlier, table)
    for path in map(Path, row.makes):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    cost = measure(*row.arguments)
    if row == [one for one in table if one.feature == row.feature][-1]:
        Path("done").mkdir(exist_ok=True)
        Path("done", row.feature).touch()
    return cost


def show(feature: str, interface: str, *costs: Cost) -> None:
    cells = [f"{cost.wall:.2f} | {cost.cpu:.2f} | {cost.peak / 1e6:.0f}" for cost in costs]
    print(f"| {feature} | {interface} | {' | '.join(cells)} |{' | | |' * (len(SCALES) - len(costs))}", flush=True)


def time_help() -> bool:
    """The best of three, since the first run may compile bytecode."""
    costs = {
        f"`{' '.join(['avsrbench', *name])}`": min(measure("-m", "avsrbench", *name, "--help") for _ in range(3))
        for name in ([], *([name] for name in COMMANDS))
    }
    slowest = max(costs, key=costs.__getitem__)
    show("help", "`avsrbench`", costs["`avsrbench`"])
    show("help", f"the slowest: {slowest}", costs[slowest])
    return costs[slowest].wall <= HELP_SECONDS


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("grid", type=Path, help="GRID's video, with at least eight clips in s1/ and one in s2/")
    parser.add_argument("weights", type=Path, help="LR-ASD's finetuning_TalkSet.model")
    parser.add_argument("--only", nargs="+", metavar="FEATURE", help="the start of a row's name")
    parser.add_argument("--folder", type=Path, help="keeps the inputs and results for the next run")
    options = parser.parse_args()
    grid, weights = options.grid.resolve(), options.weights.resolve()
    table, wanted = list(rows(weights)), tuple(options.only or [""])
    features = dict.fromkeys(["help", *(row.feature for row in table)])
    if unknown := [start for start in wanted if not any(name.startswith(start) for name in features)]:
        parser.error(f"no row starts with {unknown[0]}; there are: {'; '.join(features)}")

    print("| Feature | Interface | Wall s | CPU s | Peak MB | 10x: wall s | CPU s | Peak MB |\n|---|---|" + "--:|" * 6)
    quick = not "help".startswith(wanted) or time_help()
    with tempfile.TemporaryDirectory() as temporary:
        for row in (row for row in table if row.feature.startswith(wanted)):
            costs = []
            for scale in SCALES:
                (folder := Path(options.folder or temporary, f"{scale}x")).mkdir(parents=True, exist_ok=True)
                with chdir(folder):
                    if not Path("texts.yaml").exists():
                        write_project(grid, weights, scale)
                    costs.append(run(row, table))
            show(row.feature, row.interface, *costs)
    return None if quick else f"--help took longer than {HELP_SECONDS} s."


if __name__ == "__main__":
    sys.exit(main())
