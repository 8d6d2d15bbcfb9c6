import cv2
import h5py
import numpy as np
import pytest

from avsrbench.cli import main
from avsrbench.commands import events as command
from avsrbench.events import Settings
from avsrbench.events.files import read_event_file
from avsrbench.events.simulation import simulate
from avsrbench.provenance import read_record, sha256
from avsrbench.recognizers.lipsflow import learned
from tests.support.events import rows
from tests.support.shaking import rgb_frames
from tests.support.videos import ffmpeg, film


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "a talk.mp4"
    film(path, [{"opening": frame % 4 / 4} for frame in range(8)])
    return str(path)


def grey_video(name, seconds, rate=25):
    return ffmpeg("-f", "lavfi", "-i", f"color=gray:96x96:d={seconds}:r={rate}", name)


def test_a_video_becomes_a_file_that_says_how_it_was_made(tmp_path, talk, capsys):
    main(["events", talk, "--out", "new/a.h5", "--rule", "sensor", "--preview", "a.mp4"])
    events, record = read_event_file(tmp_path / "new/a.h5"), read_record(tmp_path / "new/a.h5")
    assert (events.width, events.height, events.microseconds) == (128, 64, 320_000) and 0.3 < events.p.mean() < 0.7
    assert f"{len(events.t):,} events in 0.32 s" in capsys.readouterr().out
    facts = {"origin": "simulated", "rule": "sensor", "threshold": 0.2, "interpolation": "dis"}
    with h5py.File("new/a.h5") as file:
        assert facts.items() <= dict(file.attrs).items() and facts.items() <= record["settings"].items()
    assert record["outputs"]["new/a.h5"] == sha256(tmp_path / "new/a.h5") and talk in record["inputs"]
    preview = np.array(rgb_frames("a.mp4")).astype(int)
    colour = np.abs(preview[..., 0] - preview[..., 2]) > 50
    assert preview.shape == (8, 256, 1024, 3) and colour[:-1, :, 512:].any((1, 2)).all() and not colour[..., :500].any()
    main(["events", talk, "--out", "b.h5", "--rule", "sensor", "--preview", "b.png"])
    assert sha256(tmp_path / "b.h5") == sha256(tmp_path / "new/a.h5") and cv2.imread("b.png").shape == (128, 1038, 3)


def test_a_models_events_join_without_a_seam(tmp_path, talk, monkeypatch):
    monkeypatch.setattr(learned, "learned_events", lambda *_: lambda clip: simulate(clip.lips, Settings()))
    monkeypatch.setattr(command, "_FRAMES_FOR_A_MODEL", 3)
    (tmp_path / "model.pt").touch()
    main(["events", talk, "--out", "learned.h5", "--checkpoint", "model.pt"])
    main(["events", talk, "--out", "fixed.h5"])
    assert rows(read_event_file(tmp_path / "learned.h5")) == rows(read_event_file(tmp_path / "fixed.h5")) != []
    assert read_record(tmp_path / "learned.h5")["settings"]["threshold"] == "learned"


def test_a_still_video_gives_an_empty_stream(tmp_path, capsys):
    main(["events", grey_video("still.mp4", 0.2), "--out", "still.h5", "--cropped"])
    assert rows(read_event_file(tmp_path / "still.h5")) == [] and "nothing changed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("video", "arguments", "message"),
    [
        ((0.2,), [], "shows no face"),
        ((0.04,), ["--cropped"], "has one frame"),
        ((4000, 0.01), [], "the limit is 3,600 s"),
        (None, [], "in.mp4 cannot be read"),
        ((0.2,), ["--rife", "in.mp4"], "not a checkpoint"),
        ((0.2,), ["--checkpoint", "absent.pt"], "absent.pt"),
        (None, ["--threshold", "nan"], "expected 0.001 to 5"),
        (None, ["--checkpoint", "model.pt", "--threshold", "0.1"], "brings its own"),
        (None, ["--preview", "in.mp4"], "would replace in.mp4"),
        (None, ["--out", "events.npy"], "ends in .h5"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(tmp_path, video, arguments, message):
    if video:
        grey_video("in.mp4", *video)
    with pytest.raises(SystemExit, match=message):
        main(["events", "in.mp4", "--out", "out.h5", *arguments])
    assert {path.name for path in tmp_path.iterdir()} <= {"in.mp4"}
