import subprocess
import sys

import numpy as np
import pytest
import yaml

from avsrbench.cli import main
from tests.support.projects import guesser, write_clip
from tests.support.videos import crop, ffmpeg


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"results": "results", "models": {"guesser": guesser()}}))


def test_npz_has_640_samples_a_frame_even_without_sound(tmp_path):
    write_clip(tmp_path / "loud.mp4", frames=7), write_clip(tmp_path / "mute.mp4", frames=3, sound=False)
    main(["crop", "loud.mp4", "mute.mp4", "--out", "out", "--format", "npz"])
    loud, mute = np.load("out/loud.npz"), np.load("out/mute.npz")
    assert (loud["video"].dtype, loud["audio"].dtype, loud["audio"].shape) == (np.uint8, np.int16, (7 * 640,))
    assert np.array_equal(loud["video"], crop(tmp_path / "loud.mp4").video.read())
    assert loud["audio"].any() and np.array_equal(mute["audio"], np.zeros(3 * 640))


def test_mp4_keeps_the_crop_under_an_odd_name(tmp_path):
    name = "-take #1 [é]: $(a).MP4"
    original = crop(write_clip(tmp_path / name))
    main(["crop", "--out=-out dir", "--", name])
    written = crop(tmp_path / "-out dir" / "-take #1 [é]: $(a).mp4", cropped=True)
    assert np.abs(written.video.read().astype(int) - original.video.read()).mean() < 2
    assert len(written.audio) >= 640 * len(written.video)


def test_a_bad_file_gets_one_message_and_the_rest_are_cropped(tmp_path):
    write_clip(tmp_path / "good.mp4")
    (tmp_path / "bad.mp4").write_text("not a video")
    ffmpeg("-f", "lavfi", "-i", "color=gray:96x96:d=0.2", tmp_path / "mouth.mp4")
    command = [sys.executable, "-m", "avsrbench", "crop", "bad.mp4", "mouth.mp4", "good.mp4", "--out", "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    bad, mouth = (line for line in done.stderr.splitlines() if not line.startswith("Downloading"))
    assert done.returncode == 1 and "bad.mp4" in bad and "--cropped" in mouth
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good.mp4"]


@pytest.mark.parametrize(
    ("videos", "message"), [(["a/x.mp4", "b/x.mov"], "Several videos"), (["x.mp4"], "would replace")]
)
def test_nothing_is_overwritten(videos, message):
    with pytest.raises(SystemExit, match=message):
        main(["crop", *videos, "--out", "."])


def test_a_video_and_its_crop_get_the_same_line(tmp_path, capsys):
    write_clip(tmp_path / "one.mp4"), write_clip(tmp_path / "two.mp4")
    main(["crop", "one.mp4", "--out", "out", "--format", "npz"])
    capsys.readouterr()
    main(
        [
            "transcribe",
            "one.mp4",
            "two.mp4",
            "out/one.npz",
            "--model=guesser",
            "--modality=vo",
            "--configfile=config.yaml",
        ]
    )
    one, two, again = capsys.readouterr().out.splitlines()
    assert one == again != two


@pytest.mark.parametrize("modality", ["ao", "av"])
def test_a_file_without_sound_keeps_its_line(tmp_path, capsys, modality):
    write_clip(tmp_path / "mute.mp4", sound=False), write_clip(tmp_path / "loud.mp4")
    np.savez("empty.npz", video=np.zeros((2, 64, 64), np.uint8))
    files = ["mute.mp4", "empty.npz", "loud.mp4"]
    with pytest.raises(SystemExit, match="1"):
        main(["transcribe", *files, "--model", "guesser", "--modality", modality, "--configfile", "config.yaml"])
    printed = capsys.readouterr()
    assert [len(line.split()) for line in printed.out.splitlines()] == [0, 0, 6]
    assert "mute.mp4 has no sound" in printed.err and "empty.npz" in printed.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "gueser", "--configfile", "config.yaml"], "Did you mean 'guesser'"),
        (["--model", "guesser", "--configfile", "config.yaml"], "Choose one with --modality"),
        (["--model", "whisper"], "Name its weights with --checkpoint"),
        (["--model", "whisper", "--checkpoint", "x", "--modality", "vo"], "has the modalities ao"),
        (["--model", "whisper", "--checkpoint", "x", "--set", "beams=2"], "Did you mean 'beam'"),
        (["--model", "auto_avsr_tiny", "--modality", "vo"], "not trained yet"),
    ],
)
def test_mistakes_about_the_model(arguments, message):
    with pytest.raises(SystemExit, match=message):
        main(["transcribe", "clip.mp4", *arguments])
