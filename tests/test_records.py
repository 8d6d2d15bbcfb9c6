from dataclasses import replace

import numpy as np
import pytest

from avsrbench.records import Clip, Events


@pytest.mark.parametrize("name", ["width", "height", "microseconds"])
def test_the_same_events_in_another_extent_are_another_clip(name):
    events = Events(*(np.zeros(1, kind) for kind in (np.uint32, np.uint16, np.uint16, np.uint8)), 128, 128, 1000)
    assert Clip(events=events).digest() != Clip(events=replace(events, **{name: 64})).digest()
