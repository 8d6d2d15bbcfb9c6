"""Scenes whose events are known."""

import math

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.errors import UserError
from avsrbench.events import EVENTS_VERSION, Settings, simulation
from avsrbench.events.bins import binned
from avsrbench.events.flow import optical_flow
from avsrbench.events.interpolation import interpolate
from avsrbench.events.rules import EPSILON, SensorRule
from avsrbench.events.simulation import events_of_counts, simulate
from avsrbench.media.spool import Spool
from tests.support.events import rows

RULES = pytest.mark.parametrize("rule", ["adjacent", "sensor"])
NO_FLOW = np.zeros((9, 2, 2, 16, 32), np.float16)


def flat(*levels):
    return np.array(levels, np.uint8)[:, None, None].repeat(64, 1).repeat(128, 2)


def texture(right=0.0, down=0.0):
    """Smooth, and exact at any shift."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[:64, :128]
    waves = [np.sin(a * (x - right) + b * (y - down) + 20 * c) for a, b, c in random.uniform(-0.4, 0.4, (12, 3))]
    return np.clip(128 + 15 * np.sum(waves, axis=0), 0, 255).round().astype(np.uint8)


def edge(place):
    """Bright on its left."""
    return np.tile(50 + 150 / (1 + np.exp(np.arange(128) - place)), (64, 1)).round().astype(np.uint8)


@RULES
@pytest.mark.parametrize("frames", [0, 1, 7])
def test_a_still_image_fires_nothing(rule, frames):
    events = simulate(np.tile(texture(), (frames, 1, 1)), Settings(rule, 0.001))
    assert (len(events.t), events.width, events.height, events.microseconds) == (0, 128, 64, 40_000 * frames)


@pytest.mark.parametrize(("before", "after"), [(60, 200), (200, 60), (0, 255)])
def test_a_step_in_brightness_fires_one_event_for_each_threshold(before, after):
    events = simulate(flat(before, before, after, after), Settings("sensor", 0.1))
    expected = int(abs(math.log((after + EPSILON) / (before + EPSILON))) / 0.1)
    assert binned(events, 25).sum(0)[int(after > before)].eq(expected).all() and len(events.t) == expected * 64 * 128
    assert 40_000 <= events.t.min() <= events.t.max() < 80_000


def test_eq_1_fires_once_in_each_step_that_passes_the_threshold():
    events = simulate(flat(100, 200), Settings("adjacent", 0.03))
    passing = np.diff(np.log(np.linspace(100, 200, 21) + EPSILON)) > 0.03
    assert 0 < passing.sum() < 20 and events.p.all()
    assert binned(events, 500)[:20, 1].eq(torch.tensor(passing).view(-1, 1, 1)).all()


def test_only_the_sensor_remembers_a_slow_change():
    slow = flat(*range(100, 150, 5))
    assert len(simulate(slow, Settings("adjacent"), NO_FLOW).t) == 0
    assert len(simulate(slow, Settings("sensor"), NO_FLOW).t) == 64 * 128


@RULES
@pytest.mark.parametrize("speed", [3, -3])
def test_events_follow_a_moving_edge_between_the_frames(rule, speed):
    events = simulate(np.array([edge(60 + speed * frame) for frame in range(6)]), Settings(rule))
    assert (events.p == (speed > 0)).mean() > 0.99 and set(events.y.tolist()) == set(range(64))
    behind = events.x - (60 + speed * events.t.astype(float) / 40_000)
    assert abs(behind.mean()) < 1.5 and np.abs(behind).max() < 6
    assert np.polyfit(events.t / 40_000, events.x, 1)[0] == pytest.approx(speed, rel=0.1)


@pytest.mark.parametrize("shift", [(0.3, -0.2), (-2.5, 4)])
def test_flow_resolves_a_part_of_a_pixel(shift):
    [[forward, backward]] = optical_flow(np.array([texture(), texture(*shift)]))[..., 3:-3, 3:-3].astype(float)
    assert forward.mean((1, 2)) == pytest.approx(shift, abs=0.1) and -backward.mean((1, 2)) == pytest.approx(
        shift, abs=0.1
    )


@pytest.mark.parametrize(("factors", "shrink"), [((2, 2, 5), 1), ((5,), 2), ((), 1)])
def test_interpolated_frames_are_the_scene_at_their_own_time(factors, shrink):
    def shrunk(frames):
        return torch.tensor(np.array([cv2.resize(one, None, fx=1 / shrink, fy=1 / shrink) for one in frames])).float()

    steps = math.prod(factors)
    scene = [texture(6 * step / steps, -3 * step / steps) for step in range(2 * steps + 1)]
    found = interpolate(shrunk(scene[::steps]), torch.tensor(optical_flow(np.array(scene[::steps]))), factors)
    error = (found - shrunk(scene))[:, 8:-8, 8:-8].abs().mean((1, 2))
    assert error.max() < 3 and not error[::steps].any()  # a plain blend is off by 10


@RULES
def test_events_do_not_depend_on_the_parts(rule, monkeypatch):
    lips = np.array([texture(frame**2 / 5, frame) for frame in range(8)])
    expected, spool = simulate(lips, Settings(rule)), Spool(np.uint8, (64, 128))
    spool.append(lips)
    for pairs, arguments in [(1, (spool, Settings(rule))), (100, (lips, Settings(rule), optical_flow(lips)))]:
        monkeypatch.setattr(simulation, "PAIRS_AT_ONCE", pairs)
        found = simulate(*arguments)
        assert len(found.t) > 10_000 and all(
            np.array_equal(getattr(found, name), getattr(expected, name)) for name in "txyp"
        )


def test_the_version_changes_with_the_events():
    lips = np.array([texture(2 * frame, frame) for frame in range(4)])
    counts = [len(simulate(lips, Settings(rule)).t) for rule in ("adjacent", "sensor")]
    assert (EVENTS_VERSION, counts) == (1, pytest.approx([85_430, 8653], rel=0.005))


def test_more_than_an_hour_is_refused_at_once():
    with pytest.raises(UserError, match="the limit is 3,600 s"):
        simulate(np.broadcast_to(np.uint8(0), (25 * 3601, 64, 128)), Settings())


@given(st.lists(st.integers(-40, 40), min_size=2, max_size=30), st.integers(1, 9), st.integers(1, 29))
def test_the_sensor_fires_as_a_pixel_would(levels, threshold, cut):
    expected, reference = [], levels[0]
    for level in levels[1:]:
        expected.append(int((level - reference) / threshold))
        reference += expected[-1] * threshold
    rule, levels = SensorRule(float(threshold)), torch.tensor(levels).float().view(-1, 1, 1)
    cut = min(cut, len(levels) - 1)
    assert torch.cat([rule(levels[: cut + 1]), rule(levels[cut:])]).flatten().tolist() == expected


@given(st.integers(0, 1000), st.sampled_from([25, 75, 300, 500]), st.integers(0, 5))
def test_counts_become_sorted_events_and_bin_back(seed, rate, most):
    counts = torch.tensor(np.random.default_rng(seed).integers(-most, most + 1, (7, 4, 6)))
    events = events_of_counts(counts, rate)
    assert (np.diff(events.t.astype(int)) >= 0).all() and (events.t < events.microseconds).all()
    off, on = binned(events, rate)[:7].unbind(1)
    assert torch.equal(on - off, counts.float()) and len(rows(events)) == counts.abs().sum()
    assert torch.equal(binned(events, rate, 2), torch.nn.functional.avg_pool2d(binned(events, rate), 2) * 4)
