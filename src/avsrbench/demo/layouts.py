"""Writes each corpus as it lies on a user's disk: its folders, frame rate, codecs and quirks."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np

from avsrbench.corpora.ava import SILENT, SPEAKING
from avsrbench.corpora.grid import sentence
from avsrbench.demo.studio import Camera, Studio, Take, Talker, Word
from avsrbench.demo.voices import VOICE_RATE

_PROFILE_YAW = 70  # a drawn face that is turned further is not found reliably


def grid(root: Path, studio: Studio) -> None:
    codec = {"vcodec": "mpeg1video", "q:v": 3, "acodec": "mp2", "ar": 44_100, "ac": 2}
    camera = Camera((360, 288), codec=codec)
    talkers = cycle([Talker("s1", "male"), Talker("s2", "male"), Talker("s4", "female"), Talker("s7", "female")])
    for split, count in (("train", studio.count(88, least=2)), ("test", studio.count(12, least=2))):
        ids = []
        for talker in islice(talkers, count):
            code = studio.new_code()
            take = studio.say(talker, _text(code), start=studio.random.uniform(0.1, 0.3), seconds=3)
            ids.append(f"{talker.name}/{code}")
            studio.film(root / f"{ids[-1]}.mpg", take, camera)
            words = [Word("sil", 0, take.words[0].start), *take.words, Word("sil", take.words[-1].end, take.seconds)]
            _write(root / "alignments" / f"{ids[-1]}.align", _timed(words, 25_000), newline="\r\n")
        _write(root / f"{split}.txt", sorted(ids))


def lombard_grid(root: Path, studio: Studio) -> None:
    # Losing every 25th frame leaves an uneven rate near 24.
    codec = {"vf": "select='mod(n+1,25)'", "fps_mode": "vfr", "ar": 48_000}
    cameras = {"front": Camera((720, 480), codec=codec), "side": Camera((864, 480), yaw=_PROFILE_YAW, codec=codec)}
    talkers = [Talker("s2", "male"), Talker("s3", "female")]
    for number in range(studio.count(6, least=4)):
        talker, style, code = talkers[number // 2 % 2], "lp"[number % 2], studio.new_code()
        name = {2: f"{studio.new_code()}_WRONG_{code}", 3: f"{code}_WRONG_#{code}(distorted)"}.get(number, code)
        stem = f"{talker.name}_{style}_{name}"
        articulation, effort = (1.2, 1.8) if style == "l" else (1.0, 1.0)
        take = studio.say(talker._replace(articulation=articulation), _text(code), effort=effort)
        studio.record(root / "lombardgrid/audio" / f"{stem}.wav", take.sound)
        for view, camera in cameras.items():
            studio.film(root / "lombardgrid" / view / f"{stem}.mov", take, camera)


def tcd_timit(root: Path, studio: Studio) -> None:
    straight = Camera((1920, 1080), Fraction(30_000, 1001), codec={"ar": 48_000})
    prompts = [(f"sx{number + 10}", _text(studio.new_code(), 3)) for number in range(studio.count(3, least=2))]
    for group, talker, read in (
        ("lipspeakers", Talker("Lipspkr1", "female", 1.2), prompts[:-1]),
        ("volunteers", Talker("03F", "female", 0.8), prompts[:-1]),
        ("volunteers", Talker("01M", "male", 0.8), prompts[-1:]),
    ):
        clips = root / group / talker.name / "Clips"
        for name, text in read:
            take = studio.say(talker, text, start=0.08)
            studio.film(clips / "straightcam" / f"{name}.mp4", take, straight)
            studio.film(clips / "30degcam" / f"{name}.mp4", take, replace(straight, yaw=30))
            studio.record(clips / "straightcam" / f"{name}.wav", take.sound, 48_000)
            _write(clips / "straightcam" / f"{name.upper()}.txt", _timed(take.words, 10_000_000))


def roomreader(root: Path, studio: Studio) -> None:
    meeting = "S05"  # one whose pictures may be published
    talkers = [Talker("T001_Ada", "female"), Talker("P901_Ben", "male")]
    remarks = cycle(["#Yeah.", "$Um maybe?", "#Okay.", "Maybe $um two."])
    turns, rows, clock = [], [], 0.3
    for number in range(studio.count(8, least=4)):
        talker, long = talkers[number % 2], number % 8 in (0, 3, 5)
        written = f"{_text(studio.new_code()).capitalize()}." if long else next(remarks)
        spoken = " ".join(word.strip("#$.?") for word in written.lower().split())
        turns.append(studio.say(talker, spoken, start=clock + 0.05))
        end = max(turns[-1].seconds, clock + 2.1 if long else 0)
        rows += [_elan_row(talker, clock, end, written), _elan_row(talker, end, end + 0.1, "")]
        clock = end + 0.1
    _write(root / "annotations/transcriptions_txt" / f"{meeting}.txt", rows)

    takes = _whole_takes(talkers, turns, clock)
    everyone = np.sum([take.sound for take in takes], axis=0)
    studio.record(root / "audio/all_participants_audio" / f"{meeting}.wav", everyone, 48_000)
    videos, camera = root / "video/individual_participants", Camera((512, 288), 30, codec={"ar": 48_000})
    for take in takes:
        name = f"{meeting}/{meeting}_{take.talker.name}"
        studio.record(root / "audio/individual_participants_audio" / f"{name}.wav", take.sound, 48_000)
        studio.film(videos / "individual_participants_individual_audio" / f"{name}.mp4", take, camera)
        heard = replace(take, sound=everyone)
        studio.film(videos / "individual_participants_audio_all" / f"{name}_all.mp4", heard, camera)


def lrs2(root: Path, studio: Studio) -> None:
    for split, count in (("train", 6), ("test", 8)):
        sources = ["".join(map(str, studio.random.integers(1, 10, 19))) for _ in range(studio.count(count // 2))]
        ids = _broadcast(root / "mvlrs_v1/main", studio, sources, 160)
        _write(root / f"{split}.txt", [f"{name} NF" for name in ids] if split == "test" else ids)


def lrs3(root: Path, studio: Studio) -> None:
    letters = list("ABCDEFGHabcdefgh0123456789")
    for split, count in (("trainval", 6), ("test", 8)):
        sources = ["".join(studio.random.choice(letters, 11)) for _ in range(studio.count(count // 2))]
        _broadcast(root / split, studio, sources, 224)


def ava(root: Path, studio: Studio) -> None:
    film, camera = "-demoScene1", Camera((640, 360), Fraction(30_000, 1001))
    entities = {Talker("Ada", "female"): f"{film}_0000_0060:1", Talker("Ben", "male"): f"{film}_0000_0060:2"}
    turns, rows, clock = [], ["entity_id,start,end,speaker,text"], 0.2
    for talker in islice(cycle(entities), studio.count(6, least=2)):
        text = _text(studio.new_code())
        turns.append(studio.say(talker, text, start=clock + 0.1))
        rows.append(f"{entities[talker]},{clock:.2f},{turns[-1].seconds:.2f},{talker.name},{text}")
        clock = turns[-1].seconds + 0.1
    _write(root / "transcripts.csv", rows)

    labels = []
    tracks = studio.film_together(root / "videos" / f"{film}.mkv", _whole_takes(entities, turns, clock), camera)
    for (talker, entity), boxes in zip(entities.items(), tracks, strict=True):
        spans = [(turn.words[0].start, turn.words[-1].end) for turn in turns if turn.talker == talker]
        for number, box in enumerate(boxes):
            time = float(number / camera.rate)
            label = SPEAKING if any(start <= time <= end for start, end in spans) else SILENT
            labels.append(",".join([film, f"{time:.2f}", *(f"{edge:.4f}" for edge in box), label, entity]))
    _write(root / "ava_activespeaker_test_v1.0" / f"{film}-activespeaker.csv", labels)


def dvs_lip(root: Path, studio: Studio) -> None:
    from avsrbench.events import Settings
    from avsrbench.events.files import SENSOR_SIZE, write_sensor_file
    from avsrbench.events.simulation import simulate

    for split, count in (("train", 3), ("test", 1)):
        for word, number in product(("million", "billion", "water", "judge"), range(studio.count(count))):
            talker = Talker(f"{split}{number}", ("female", "male")[number % 2])
            lips = studio.close_up(studio.say(talker, word, start=studio.random.uniform(0.1, 0.2)), SENSOR_SIZE)
            (root / split / word).mkdir(parents=True, exist_ok=True)
            write_sensor_file(root / split / word / f"{number}.npy", simulate(lips, Settings("sensor")))


def _whole_takes(talkers: Iterable[Talker], turns: list[Take], seconds: float) -> list[Take]:
    """Each talker's turns, joined."""
    length, takes = round(seconds * VOICE_RATE), []
    for talker in talkers:
        own = [turn for turn in turns if turn.talker == talker]
        sound = np.sum([np.pad(turn.sound, (0, length - len(turn.sound))) for turn in own], axis=0)
        takes.append(Take(talker, [word for turn in own for word in turn.words], sound))
    return takes


def _broadcast(folder: Path, studio: Studio, sources: list[str], side: int) -> list[str]:
    """Two clips of each source video, as LRS2 and LRS3 store them."""
    codec = {"vcodec": "mpeg4", "q:v": 3, "ar": 16_000}
    camera, ids = Camera((side, side), codec=codec), []
    for source, gender in zip(sources, cycle(("female", "male"))):
        for number in (1, 2):
            ids.append(f"{source}/{number:05}")
            text = _text(studio.new_code(), studio.random.integers(3, 7))
            studio.film(folder / f"{ids[-1]}.mp4", studio.say(Talker(source, gender), text), camera)
            _write(folder / f"{ids[-1]}.txt", [f"Text:  {text.upper()}", "Conf:  4"])
    return ids


def _text(code: str, words: int | np.integer = 6) -> str:
    return " ".join(str(sentence(code)).split()[:words])


def _timed(words: Iterable[Word], units_per_second: int) -> list[str]:
    return [f"{word.start * units_per_second:.0f} {word.end * units_per_second:.0f} {word.text}" for word in words]


def _elan_row(talker: Talker, start: float, end: float, text: str) -> str:
    first, last = round(start * 1000), round(end * 1000)
    times = [
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms % 60_000 / 1000:06.3f}\t{ms / 1000}\t{ms}"
        for ms in (first, last, last - first)
    ]
    return "\t".join([f"{talker.name}_Check", talker.name.partition("_")[0], *times, text])


def _write(path: Path, lines: Iterable[str], newline: str = "\n") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline=newline)


LAYOUTS: dict[str, Callable[[Path, Studio], None]] = {
    layout.__name__: layout for layout in (grid, lombard_grid, tcd_timit, roomreader, lrs2, lrs3, ava, dvs_lip)
}
