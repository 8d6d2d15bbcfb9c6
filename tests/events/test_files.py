from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench import limits
from avsrbench.errors import UserError
from avsrbench.events.files import read_event_file, read_events, write_events
from avsrbench.events.pictures import event_picture
from avsrbench.records import Events
from tests.support.dvs_lip import bar_events
from tests.support.events import rows

ROW = [("t", "<i4"), ("x", "i1"), ("y", "i1"), ("p", "i1")]


def saved(folder, content, dtype=ROW):
    np.save(folder / "0.npy", np.array(content, dtype))
    return folder / "0.npy"


@given(st.lists(st.integers(0, 9_499), max_size=40), st.lists(st.integers(0, 40), max_size=4))
def test_a_file_has_dsecs_index_however_it_was_written(times, cuts):
    t = np.array(sorted(times), np.uint32)
    events = Events(t, (t % 128).astype(np.uint16), (t % 64).astype(np.uint16), (t % 2).astype(np.uint8), 128, 64, 9500)
    pieces = zip(*(np.split(getattr(events, name), sorted(cuts)) for name in "txyp"), strict=True)
    with h5py.File.in_memory() as file:
        group = file.create_group("clips/one")
        assert write_events(group, (Events(*piece, 128, 64, 9500) for piece in pieces), {"rule": "sensor"}) == len(t)
        assert group["ms_to_idx"][:].tolist() == [int((t < 1000 * ms).sum()) for ms in range(11)]
        assert (group["t_offset"][()], group.attrs["rule"], group["events/t"].dtype) == (0, "sensor", np.uint32)
        assert rows(read_events(group)) == rows(events) and read_events(group).microseconds == 9500
        assert rows(read_events(group, 2, 5)) == [row for row in rows(events) if 2000 <= row[0] < 5000]
        assert rows(read_events(group, 9, 50)) == [row for row in rows(events) if row[0] >= 9000]


def test_our_own_file_is_checked_too(tmp_path):
    events, path = bar_events(0, count=70_000), tmp_path / "clip.h5"
    with h5py.File(path, "w") as file:
        write_events(file, events)
    assert rows(read_event_file(path)) == rows(events)
    for change, message in [({"width": 50}, "x from"), ({"height": 10**6}, "a side"), ({"version": 2}, "Upgrade")]:
        with h5py.File(path, "w") as file:
            write_events(file, bar_events(0))
            file.attrs.update(change)
        with pytest.raises(UserError, match=message):
            read_event_file(path)


def test_a_sensors_file_is_sorted_and_starts_at_its_first_event(tmp_path):
    events = read_event_file(saved(tmp_path, [(900, 127, 127, 1), (-100, 1, 2, 0), (900, 3, 4, -1)]))
    assert rows(events) == [[0, 1, 2, 0], [1000, 127, 127, 1], [1000, 3, 4, 0]] and events.microseconds == 1001
    assert [getattr(events, name).dtype for name in "txyp"] == [np.uint32, np.uint16, np.uint16, np.uint8]
    other_types = [("x", ">u2"), ("y", "u2"), ("p", "?"), ("t", "u8")]
    assert rows(read_event_file(saved(tmp_path, [(5, 6, True, 10**15)], other_types))) == [[0, 5, 6, 1]]
    assert (rows(empty := read_event_file(saved(tmp_path, []))), empty.microseconds) == ([], 40_000)


@pytest.mark.parametrize(
    ("content", "dtype", "message"),
    [
        ([(0, -3, 0, 1)], ROW, "x from -3"),
        ([(0, 0, 0, 2)], ROW, "p from 2"),
        ([(0, 0, 0, 1), (2**31 - 1, 0, 0, 1)], ROW, "the limit is 30 s"),
        ([(0, 0, 0, 1)] * 11, ROW, "11 events; the limit is 10"),
        ([[(0, 0, 0, 1)] * 2] * 2, ROW, "not an event file"),
        ((0, 0, 0, 1), ROW, "not an event file"),
        ([(0.5, 0, 0, 1)], [("t", "f8"), *ROW[1:]], "not an event file"),
        ([(0, 0, 0)], ROW[:3], "not an event file"),
        ([[0, 0, 0, 1]], int, "not an event file"),
        ([print], object, "not an event file"),
    ],
)
def test_a_wrong_array_gets_one_message(tmp_path, monkeypatch, content, dtype, message):
    monkeypatch.setattr(limits, "EVENTS", 10)
    with pytest.raises(UserError, match=message):
        read_event_file(saved(tmp_path, content, dtype))


def test_a_damaged_file_gets_one_message(tmp_path):
    whole = saved(tmp_path, [(0, 0, 0, 1)] * 9).read_bytes()
    for name in ("a.npy", "a.h5"):
        with pytest.raises(UserError, match="is not a file"):
            read_event_file(tmp_path / name)
        for content in (b"", b"text", whole[:40], whole[:-3], whole.replace(b"(9,)", b"(9,(")):
            (tmp_path / name).write_bytes(content)
            with pytest.raises(UserError, match="is damaged"):
                read_event_file(tmp_path / name)


def test_a_picture_shows_the_events_of_its_time():
    t, x, p = np.array([0, 10, 10, 20], np.uint32), np.arange(4, dtype=np.uint16), np.array([1, 1, 0, 0], np.uint8)
    [[early, on, off, late]] = event_picture(replace(bar_events(0), t=t, x=x, y=0 * x, p=p, width=4, height=1), 10, 20)
    assert early.min() == late.min() == 255 and on.argmax() == 0 and off.argmax() == 2
