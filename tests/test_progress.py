from types import SimpleNamespace

from avsrbench import progress


def test_a_slow_first_item_does_not_count_towards_the_time_left(monkeypatch):
    clock, lines = iter([0, 600, 610, 620, 630]), []
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(progress.log, "info", lambda text, *values: lines.append(text % values))
    assert list(progress.progress("abcd", 4, "Clips")) == list("abcd")
    assert lines == ["Clips: 1 of 4", "Clips: 2 of 4, about 0:00:20 left", "Clips: 3 of 4, about 0:00:10 left"]
