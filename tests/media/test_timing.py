"""Frame rates, sound and their alignment, checked with a flash and a beep at known times."""

from contextlib import closing
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avsrbench.crops.cropper import Cropper
from avsrbench.media.audio import read_soundtrack
from avsrbench.media.video import VideoReader
from avsrbench.media.write import write_video
from tests.support.videos import crop, ffmpeg

HALF_FRAME = 0.02


def flash(rate=25, seconds=2, at=1.2):
    return (
        "-f",
        "lavfi",
        "-i",
        f"color=black:96x96:r={rate}:d={seconds},negate=enable='between(t,{at - 1e-4},{at + 0.3})'",
    )


def beep(rate=16000, seconds=2, at=1.2, channels=1):
    wave = "|".join([f"0.25*sin(2*PI*440*t)*between(t\\,{at}\\,{at + 0.3})"] * channels)
    return "-f", "lavfi", "-i", f"aevalsrc={wave}:s={rate}:d={seconds}"


def flash_time(cropped):
    return np.argmax(cropped.video.read().mean(axis=(1, 2)) > 128) / 25


def beep_time(cropped):
    return np.argmax(np.abs(cropped.audio.read(cropped.audio_lead)) > 2000) / 16000


@pytest.mark.parametrize("rate", ["15", "24", "25", "30000/1001", "30", "60"])
def test_any_frame_rate_keeps_its_duration_and_sync(tmp_path, rate):
    at = float(round(1.2 * Fraction(rate)) / Fraction(rate))  # on a frame of the source
    cropped = crop(ffmpeg(*flash(rate, at=at), *beep(at=at), tmp_path / "clip.mp4"), cropped=True)
    assert len(cropped.video) == 50
    assert flash_time(cropped) == pytest.approx(at, abs=HALF_FRAME)
    assert beep_time(cropped) == pytest.approx(at, abs=0.005)


def test_variable_frame_rate_goes_by_timestamp(tmp_path):
    dropping = "-vf", "select='gt(t,1)+not(mod(n,10))'", "-fps_mode", "vfr"
    cropped = crop(ffmpeg(*flash(50), *beep(), *dropping, tmp_path / "clip.mov"), cropped=True)
    assert len(cropped.video) == 50
    assert flash_time(cropped) == pytest.approx(beep_time(cropped), abs=HALF_FRAME)


@pytest.mark.parametrize("name", ["clip.mpg", "clip.ts", "clip.mkv", "clip.avi", "clip.webm"])
def test_containers_with_their_own_clocks_stay_in_sync(tmp_path, name):
    sound = ("-c:a", "pcm_s16le") if name == "clip.avi" else ()  # AVI cannot record an encoder's delay
    cropped = crop(ffmpeg(*flash(), *beep(48000), *sound, tmp_path / name), cropped=True)
    assert len(cropped.video) == 50
    assert flash_time(cropped) == pytest.approx(beep_time(cropped), abs=HALF_FRAME)


@pytest.mark.parametrize(
    ("rate", "channels", "codec"),
    [(8000, 1, "pcm_s16le"), (44100, 2, "pcm_s16le"), (48000, 2, "pcm_f32le"), (16000, 1, "pcm_f32le")],
)
def test_any_sound_in_a_separate_file_has_the_same_level(tmp_path, rate, channels, codec):
    sound = ffmpeg(*beep(rate, channels=channels), "-c:a", codec, tmp_path / "sound.wav")
    cropped = crop(ffmpeg(*flash(), tmp_path / "clip.mp4"), cropped=True, audio=sound)
    assert len(cropped.audio) == pytest.approx(32000, abs=2)
    assert beep_time(cropped) == pytest.approx(1.2, abs=0.002)
    assert cropped.audio.read(20000, 23000).std() == pytest.approx(0.25 * 32768 / np.sqrt(2), rel=0.02)


def test_sound_that_starts_late_is_padded(tmp_path):
    path = ffmpeg(*flash(), "-itsoffset", 0.5, *beep(at=0.7, seconds=1.2), "-c:a", "flac", tmp_path / "clip.mkv")
    cropped = crop(path, cropped=True)
    assert (cropped.audio_lead, len(cropped.audio)) == (0, 27200)
    assert beep_time(cropped) == pytest.approx(flash_time(cropped), abs=0.002)


def test_sound_that_starts_early_and_ends_late_is_kept_whole(tmp_path):
    late_video = "-itsoffset", 0.4, *flash(at=0.8, seconds=1.4)
    path = ffmpeg(*late_video, *beep(seconds=3), "-fps_mode", "passthrough", "-c:a", "flac", tmp_path / "clip.mkv")
    cropped = crop(path, cropped=True)
    assert (len(cropped.video), cropped.audio_lead, len(cropped.audio)) == (35, 6400, 48000)
    assert beep_time(cropped) == pytest.approx(flash_time(cropped), abs=0.002)


def test_a_hole_in_the_sound_becomes_silence(tmp_path):
    hole = "-af", "aselect='not(between(t,0.3,0.9))'", "-c:a", "pcm_s16le"
    cropped = crop(ffmpeg(*flash(), *beep(), *hole, tmp_path / "clip.mkv"), cropped=True)
    assert beep_time(cropped) == pytest.approx(1.2, abs=0.002)


def test_no_sound_is_not_an_error(tmp_path):
    path = ffmpeg(*flash(), tmp_path / "clip.mp4")
    assert read_soundtrack(path) is None
    assert len(crop(path, cropped=True).audio) == 0


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    """Eight seconds at 30 fps, in which each frame's grey level is its number."""
    path = tmp_path_factory.mktemp("counter") / "counter.mp4"
    write_video(path, (np.full((96, 96), number, np.uint8) for number in range(240)), rate=30, g=20, crf=5)
    return path


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 7000), st.integers(10, 1000)), min_size=1, max_size=4))
def test_spans_in_any_order_show_the_nearest_frames(counter, spans):
    with closing(Cropper()) as cropper:
        for start, length in ((start / 1000, length / 1000) for start, length in spans):
            levels = crop(counter, cropper, cropped=True, span=(start, start + length)).video.read()[:, 0, 0]
            assert len(levels) == pytest.approx(max(1, length * 25), abs=1)
            assert levels == pytest.approx((start + np.arange(len(levels)) / 25) * 30, abs=1.6)


def test_turns_in_order_decode_no_frame_twice_and_skip_the_pauses(counter, monkeypatch):
    decoded, decode = [], VideoReader.decode

    def counting(self, stream, packets):
        return (decoded.append(frame.pts) or frame for frame in decode(self, stream, packets))

    monkeypatch.setattr(VideoReader, "decode", counting)
    cropper = Cropper()
    for span in [(0.1, 0.5), (0.5, 0.9), (4.0, 4.3), (7.5, 7.8)]:
        crop(counter, cropper, cropped=True, span=span)
    assert len(set(decoded)) == len(decoded) < 120


def test_a_span_holds_its_own_flash_and_beep(tmp_path):
    cropped = crop(ffmpeg(*flash(60), *beep(48000), tmp_path / "clip.mp4"), cropped=True, span=(0.8, 1.8))
    assert (len(cropped.video), len(cropped.audio)) == (25, 16000)
    assert (flash_time(cropped), beep_time(cropped)) == pytest.approx((0.4, 0.4), abs=0.005)
