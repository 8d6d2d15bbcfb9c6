"""Resampling, on files whose timestamps, rates and layouts are drawn at random."""

from contextlib import closing
from fractions import Fraction
from itertools import accumulate

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.media.audio import read_soundtrack
from avsrbench.media.video import VideoReader

MILLISECOND = Fraction(1, 1000)


def write_frames(path, times):
    with av.open(path, "w") as file:
        stream = file.add_stream("ffv1", 25, width=16, height=16, pix_fmt="gray", time_base=MILLISECOND)
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16), np.uint8), "gray")
            frame.pts, frame.time_base = time, MILLISECOND
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))


@given(first=st.integers(0, 5000), steps=st.lists(st.integers(1, 70) | st.integers(1, 900), max_size=20))
def test_each_picture_is_the_nearest_frame_or_the_one_that_is_held(tmp_path_factory, first, steps):
    path, times = tmp_path_factory.getbasetemp() / "timed.mkv", np.array([0, *accumulate(steps)])
    write_frames(path, (first + times).tolist())
    with closing(VideoReader(path)) as reader:
        shown = [picture.index for picture in reader.pictures(reader.first_time())]
        assert reader.damage is None
    assert shown[0] == 0 and shown == sorted(shown)
    assert len(shown) == pytest.approx(times[-1] / 40 + 1, abs=0.51)
    for number, index in enumerate(shown):
        away = abs(times - 40 * number)
        assert away[index] == away.min() if away.min() < 20 else times[index] <= 40 * number + 20
        assert index == len(times) - 1 or times[index + 1] > 40 * number


def write_sound(path, rate, layout, codec, pieces):
    """A tone whose phase follows the clock, in pieces that each have a first sample and a length."""
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate, layout=layout)
        for first, count in pieces:
            tone = np.float32(0.25 * np.sin(2 * np.pi * 20 * (first + np.arange(count)) / rate))
            frame = av.AudioFrame.from_ndarray(np.tile(tone, (stream.layout.nb_channels, 1)), "fltp", layout)
            frame.pts, frame.time_base, frame.sample_rate = first, Fraction(1, rate), rate
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))


@given(
    rate=st.sampled_from([8000, 11025, 16000, 22050, 44100, 48000, 96000]),
    layout=st.sampled_from(["mono", "stereo"]),
    codec=st.sampled_from(["pcm_s16le", "pcm_s24le", "pcm_f32le"]),
    parts=st.lists(st.tuples(st.just(0) | st.integers(30, 900), st.integers(20, 900)), min_size=1, max_size=5),
)
def test_sound_keeps_its_time_and_level_and_holes_are_silent(tmp_path_factory, rate, layout, codec, parts):
    path = tmp_path_factory.getbasetemp() / "tone.nut"
    edges = np.cumsum(parts).reshape(-1, 2) - parts[0][0]  # each piece's start and end in milliseconds
    write_sound(path, rate, layout, codec, [(start, end - start) for start, end in (edges * rate // 1000).tolist()])
    sound = read_soundtrack(path)
    samples = sound.samples.read() / 32768
    assert sound.damage is None and len(samples) == pytest.approx(edges[-1, 1] * 16, abs=3)
    times = np.arange(len(samples)) / 16
    expected = 0.25 * np.sin(2 * np.pi * 20 * times / 1000) * (np.searchsorted(edges.ravel(), times) % 2)
    steady = abs(times[:, None] - edges.ravel()).min(axis=1) > 3  # the filter rings at an edge
    assert abs(samples - expected)[steady].max() < 0.01
