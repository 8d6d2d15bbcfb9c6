import csv
from argparse import Namespace
from pathlib import Path

import av
import numpy as np
import pytest
import yaml

from avsrbench.cli import main
from avsrbench.commands import speakers as command
from avsrbench.faces.tracker import Tracker
from avsrbench.provenance import read_record, sha256
from avsrbench.recognizers import Recognizer
from avsrbench.records import Hypothesis
from avsrbench.speakers import ACTIVE
from avsrbench.speakers.scene import Scene, Track
from tests.support.meetings import Person, film_meeting
from tests.support.projects import guesser
from tests.support.videos import ffmpeg


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch, credulous_weights):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AVSRBENCH_LR_ASD", str(credulous_weights))
    Path("config.yaml").write_text(yaml.safe_dump({"results": "results", "models": {"guesser": guesser()}}))


def model(modality):
    return "--model", "guesser", "--modality", modality, "--configfile", "config.yaml"


def speakers(video, *arguments):
    main(["speakers", "--out", "out", *arguments, "--", str(video)])


def table(name):
    with Path("out", name).open(newline="") as file:
        return list(csv.DictReader(file))


def spans(state):
    rows = table("segments.csv")
    return [(row["speaker"], float(row["start"]), float(row["end"])) for row in rows if row["state"] == state]


def near(speaker, start, end, within=0.1):
    return speaker, pytest.approx(start, abs=within), pytest.approx(end, abs=within)


def test_a_meeting_gives_segments_clips_a_preview_and_who_said_what(capsys):
    people = [Person("ann", 100, speaks=range(5, 45), mimes=range(70, 115)), Person("bob", 300, speaks=range(70, 115))]
    video = film_meeting(Path("-my talk #1 [é].mp4"), people, 120)
    speakers(video, "--format", "npz", *model("av"))
    summary = capsys.readouterr().out
    assert "4.8 s, 1 shot, 2 faces, 2 speaking" in summary and "could not be followed" not in summary
    assert list(table("segments.csv")[0]) == ["speaker", "start", "end", "state"]
    assert spans("active") == [near("speaker_01", 0.2, 1.8), near("speaker_02", 2.8, 4.6)]
    assert spans("oral_motion") == [near("speaker_01", 2.8, 4.6, 0.3)]
    assert sum(float(row["end"]) - float(row["start"]) for row in table("segments.csv")) == pytest.approx(2 * 4.8)

    rttm = [line.split() for line in Path("out/speakers.rttm").read_text(encoding="utf-8").splitlines()]
    assert {(len(fields), *fields[:2]) for fields in rttm} == {(10, "SPEAKER", "-my_talk_#1_[é]")}
    assert [near(line[7], float(line[3]), float(line[3]) + float(line[4]), 1e-6) for line in rttm] == spans("active")

    for turn in table("turns.csv"):
        clip, frames = np.load(Path("out", turn["clip"])), round(25 * (float(turn["end"]) - float(turn["start"])))
        assert turn["clip"].startswith(f"clips/{turn['speaker']}/") and clip["video"].shape == (frames, 96, 96)
        contrast = clip["video"][:, 40:60, 36:60].std(axis=(1, 2))
        assert np.corrcoef(contrast, clip["audio"].reshape(frames, -1).std(axis=1))[0, 1] > 0.5

    lines = Path("out/transcript.txt").read_text().splitlines()
    assert [(line.split()[1], len(line.split())) for line in lines] == [("speaker_01:", 8), ("speaker_02:", 8)]
    for name in ("transcript.srt", "transcript.vtt"):
        with av.open(f"out/{name}") as subtitles:
            starts = [float(packet.pts * packet.time_base) for packet in subtitles.demux() if packet.size]
        assert starts == pytest.approx([float(turn["start"]) for turn in table("turns.csv")])

    with av.open("out/preview.mp4") as preview:
        assert preview.streams.audio
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in preview.decode(video=0)]
    green = [np.argwhere(np.abs(frames[number] - (0, 230, 140)).max(axis=2) < 40)[:, 1] for number in (25, 90)]
    assert len(frames) == 120 and green[0].max() < 320 < green[1].min()
    assert sha256(video) in read_record(Path("out/segments.csv"))["inputs"].values()


@pytest.mark.parametrize("refused", [24, 25])
def test_a_second_of_refused_speech_is_mentioned_however_much_was_kept(refused):
    tracks = [Track(0, np.zeros((1000, 4)), np.ones(1000, bool), (1, 1), person=person) for person in range(2)]
    tracks[0].states[100:], tracks[0].refused[:10], tracks[1].refused[10:refused] = ACTIVE, True, True
    summary = " ".join(command._summary(Namespace(video="a.mp4", out="out"), Scene(0, 1000, [], tracks), []))
    assert ("For 1.0 s, lips seem to speak but are out of step" in summary) == (refused == 25)


def test_a_black_clip_is_named(capsys, monkeypatch):
    monkeypatch.setattr(Tracker, "__call__", lambda self, pictures, guide: (None for _ in pictures))
    monkeypatch.setattr(Tracker, "other_faces", 0)
    speakers(film_meeting(Path("a.mp4"), [Person("ann", 100, speaks=range(20))], 20, False), "--no-preview")
    [turn] = table("turns.csv")
    assert f"could not be followed in {turn['clip']}" in capsys.readouterr().out


def test_no_faces(capsys):
    speakers(film_meeting(Path("a.mp4"), [Person("ann", None, speaks=range(10))], 10), *model("vo"))
    assert "No face was found" in capsys.readouterr().out
    assert Path("out/segments.csv").read_text() == "speaker,start,end,state\n"
    assert not any(Path("out/clips").iterdir()) and not Path("out/transcript.txt").read_text()


def test_one_face_that_never_speaks_though_a_voice_is_heard(capsys):
    speakers(film_meeting(Path("a.mp4"), [Person("ann", 100), Person("bob", None, speaks=range(30))], 30))
    assert "No face speaks" in capsys.readouterr().out
    assert Path("out/segments.csv").read_text().splitlines()[1:] == ["speaker_01,0.00,1.20,silence"]
    assert not table("turns.csv") and not Path("out/speakers.rttm").read_text()


def test_without_sound_nobody_is_active_and_moving_lips_are_read(capsys):
    video = film_meeting(Path("a.mp4"), [Person("ann", 100), Person("bob", 300, speaks=range(10, 35))], 45, False)
    with pytest.raises(SystemExit, match="has no sound, which the modality 'av' needs"):
        speakers(video, *model("av"))
    speakers(video, *model("vo"))
    assert "no sound, so nobody is marked active" in capsys.readouterr().out
    assert not spans("active") and spans("oral_motion") == [near("speaker_02", 0.4, 1.4, 0.3)]
    [turn] = table("turns.csv")
    assert turn["state"] == "oral_motion" and Path("out", turn["clip"]).is_file()
    assert "speaker_02: " in Path("out/transcript.txt").read_text()


def test_a_model_of_events_gets_the_lips(monkeypatch):
    class Reader(Recognizer):
        reads_events = True

        def decode(self, clips):
            return [Hypothesis(f"{clip.lips.shape[1:]} {clip.lips.std() > 10}") for clip in clips]

    monkeypatch.setattr(command, "load_model", lambda options: Reader("vo"))
    speakers(
        film_meeting(Path("a.mp4"), [Person("ann", 100, speaks=range(20))], 20, False), "--model=x", "--no-preview"
    )
    assert Path("out/transcript.txt").read_text().endswith("speaker_01: (64, 128) True\n")


def test_a_turned_phone_video_at_30_frames_a_second_that_starts_late():
    plain = film_meeting(Path("plain.mp4"), [Person("ann", 100, speaks=range(10, 45))], 50)
    ffmpeg("-i", plain, "-vf", "transpose=1,fps=30", "-ar", 44100, "-ac", 2, "-preset", "ultrafast", "side.mp4")
    speakers(ffmpeg("-display_rotation", 90, "-i", "side.mp4", "-c", "copy", "-output_ts_offset", 3, "phone.mov"))
    assert spans("active") == [near("speaker_01", 0.4, 1.8)]


@pytest.mark.parametrize("frames", [1, 5])
def test_a_video_of_a_few_frames(frames):
    speakers(film_meeting(Path("a.mp4"), [Person("ann", 100, speaks=range(frames))], frames), "--no-preview")
    assert float(table("segments.csv")[-1]["end"]) == frames / 25


def test_a_second_run_replaces_only_what_the_first_left():
    video = film_meeting(Path("a.mp4"), [], 3)
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    speakers(video, *model("vo"))
    Path("out/transcript.txt").write_text("corrected")
    speakers(video, "--no-preview")
    left = {path.name for path in Path("out").iterdir()} - {"segments.provenance.json"}
    assert left == {"notes.txt", "transcript.txt", "segments.csv", "speakers.rttm", "turns.csv", "clips"}
    for name in ("clips/mine.mp4", "clips/.mine", "preview.mp4", "transcript.txt", "segments.csv"):
        Path("out", name).write_text("mine")
        with pytest.raises(SystemExit, match=f"{name.split('/')[0]}.* would be replaced"):
            speakers(video, *model("vo"))
        assert Path("out", name).read_text() == "mine"
        Path("out", name).unlink()


def test_the_video_itself_is_never_replaced():
    speakers(film_meeting(Path("a.mp4"), [], 3))
    with pytest.raises(SystemExit, match=r"preview\.mp4 would be replaced"):
        speakers("out/preview.mp4")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["config.yaml"], "not video or sound"),
        (["missing.mp4"], "missing.mp4 cannot be read"),
        (["a.mp4", "--weights", "config.yaml"], "does not hold the weights of LR-ASD"),
        (["a.mp4", "--weights", "missing.model"], "missing.model: No such file"),
        (["a.mp4", "--min-sync", "nan"], "between -1 and 1"),
        (["a.mp4", "--modality", "vo"], "Name it with --model"),
        (["a.mp4", "--out", "config.yaml"], "is a file"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(arguments, message):
    film_meeting(Path("a.mp4"), [], 1, sound=False)
    with pytest.raises(SystemExit, match=message):
        speakers(*arguments)
    assert not any(Path().glob("out/*"))
