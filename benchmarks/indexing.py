"""Times the listing of full-size corpora, made of empty videos. Run: python benchmarks/indexing.py"""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from avsrbench.corpora import Corpus
from avsrbench.corpora.grid import GRAMMAR

Files = Iterator[tuple[str, str]]

CODES = ["".join(code) for code in itertools.product(*GRAMMAR)]


def grid() -> Files:
    for number, code in enumerate(CODES[:33_000]):
        yield f"s{number // 1000 + 1}/{code}.mpg", ""


def lombard_grid() -> Files:
    for number, code in enumerate(CODES[:5390]):
        for kind, suffix in (("audio", "wav"), ("front", "mov"), ("side", "mov")):
            yield f"lombardgrid/{kind}/s{number // 100 + 2}_l_{code}.{suffix}", ""


def tcd_timit() -> Files:
    readers = {f"volunteers/{n:02}{'MF'[n % 2]}": range(n * 19, n * 19 + 98) for n in range(1, 60)}
    readers |= {f"lipspeakers/Lipspkr{n + 1}": range(n * 377, n * 377 + 377) for n in range(3)}
    for reader, sentences in readers.items():
        for number in sentences:
            yield f"{reader}/Clips/straightcam/si{number}.txt", "".join(f"{n} {n + 1} word\n" for n in range(9))
            yield from ((f"{reader}/Clips/{camera}/si{number}.mp4", "") for camera in ("straightcam", "30degcam"))


def roomreader() -> Files:
    for meeting in range(1, 31):
        people = [f"P{meeting * 4 + n:03}" for n in range(4)]
        yield from ((f"video/S{meeting:02}_{person}_Ann.mp4", "") for person in people)
        rows = (f"{p}_Ann_Check\t{p}\t\t\t{n}000\t\t\t{n}900\t\t\t900\t$Um yes\n" for p in people for n in range(86))
        yield f"annotations/transcriptions_txt/S{meeting:02}.txt", "".join(rows)


def lrs3() -> Files:
    for number in range(32_000):
        yield f"test/video{number // 8}/{number % 8:05}.mp4", ""
        yield f"test/video{number // 8}/{number % 8:05}.txt", "Text:  WE LEFT EARLY\nConf:  4\n"


def main() -> None:
    print("| Corpus | Files | Clips | CPU seconds | Wall seconds |\n|---|--:|--:|--:|--:|")
    for layout in (grid, lombard_grid, tcd_timit, roomreader, lrs3):
        with TemporaryDirectory() as root:
            files = dict(layout())
            for name, content in files.items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(content)
            cpu, wall = time.process_time(), time.perf_counter()
            clips = Corpus(layout.__name__, Path(root)).utterances()
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
            print(f"| `{layout.__name__}` | {len(files):,} | {len(clips):,} | {cpu:.2f} | {wall:.2f} |")


if __name__ == "__main__":
    main()
