from contextlib import closing

import numpy as np
import pytest

from avsrbench.faces.detection import Detection
from avsrbench.faces.mediapipe import Detector
from avsrbench.media.video import VideoReader
from avsrbench.media.write import write_video
from avsrbench.speakers.fragments import STEP, Fragment, tracks_of_shot
from avsrbench.speakers.tracking import LEAST_SCORE, find_tracks
from tests.support.meetings import Person, film_meeting

ANN, BOB = np.random.default_rng(0).uniform(50, 200, (2, 8, 8, 3))


def tracked(path):
    with closing(VideoReader(path)) as reader:
        return find_tracks(reader.pictures(0), Detector(LEAST_SCORE))[1:]


def across(track):
    return track.boxes[:, [0, 2]].mean(axis=1)


def fragment(look, first, stop, x, speed=0):
    made = Fragment("", look)
    for frame in range(first, stop, STEP):
        made.add(frame, Detection(complex(x + speed * (frame - first), 100), 50, np.zeros(4), 0.9), look, False)
    return made


def spans(*fragments):
    tracks = tracks_of_shot(sorted(fragments, key=lambda one: one.first), range(600), 0, (640, 360))
    return [(track.person, track.first, track.stop) for track in tracks]


def test_faces_that_cross_keep_their_tracks(tmp_path):
    people = [Person("ann", lambda frame: 70 + 4.4 * frame), Person("bob", lambda frame: 330 - 4.4 * frame)]
    cuts, (ann, bob) = tracked(film_meeting(tmp_path / "a.mp4", people, 60, sound=False))
    assert not cuts and (ann.stop, bob.stop) == (60, 60)
    assert across(ann)[-1] > 300 and across(bob)[-1] < 100


def test_a_hidden_face_keeps_its_track_and_a_glimpse_gets_none(tmp_path):
    hiding = Person("ann", lambda frame: None if 15 <= frame < 28 else 100 + frame)
    glimpsed = Person("bob", lambda frame: 300 if 33 <= frame < 39 else None)
    cuts, [track] = tracked(film_meeting(tmp_path / "a.mp4", [hiding, glimpsed], 45, sound=False))
    assert not cuts and not track.seen[15:28].all()
    assert across(track) == pytest.approx(100 + np.arange(45), abs=8)


def test_no_track_crosses_a_cut_even_if_the_face_stays(tmp_path):
    video = film_meeting(tmp_path / "a.mp4", [Person("ann", 200)], 40, False, wall=lambda n: "room" if n < 19 else "")
    cuts, tracks = tracked(video)
    assert cuts == [19]
    assert [(track.shot, track.first, track.stop) for track in tracks] == [(0, 0, 19), (1, 19, 40)]


def test_small_faces_in_a_gallery_are_found(tmp_path):
    people = [Person(str(n), 110 + 210 * (n % 6), y=120 + 240 * (n // 6), height=50) for n in range(18)]
    _, tracks = tracked(film_meeting(tmp_path / "a.mp4", people, 9, sound=False, size=(1280, 720)))
    assert [(track.first, track.stop) for track in tracks] == [(0, 9)] * 18


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda n, wall, other: np.roll(wall, 12 * max(0, n - 10), axis=1), []),  # a sudden pan
        (lambda n, wall, other: wall | 255 * (n == 10), []),  # a flash
        (lambda n, wall, other: np.hstack([(other if 8 <= n < 20 else wall)[:, :90], wall[:, 90:]]), []),  # a cover
        (lambda n, wall, other: other if 8 <= n < 20 else wall, [8, 20]),  # a cutaway
        (lambda n, wall, other: [wall, other, ~wall, ~other][n // 8], [8, 16, 24]),
    ],
)
def test_only_cuts_are_cuts(tmp_path, change, expected):
    wall, other = np.random.default_rng(0).integers(0, 256, (2, 9, 16), np.uint8).repeat(10, 1).repeat(10, 2)
    write_video(tmp_path / "a.mp4", (change(number, wall, other) for number in range(30)))
    assert tracked(tmp_path / "a.mp4")[0] == expected


def test_fragments_are_joined_by_look_where_their_paths_would_mislead():
    before = fragment(ANN, 0, 60, 100, 2), fragment(BOB, 0, 60, 340, -2)
    after = fragment(ANN, 72, 150, 210, -1), fragment(BOB, 72, 120, 230, 1)
    assert spans(*before, *after) == [(0, 0, 150), (1, 0, 120)]


def test_a_face_that_comes_back_to_its_place_is_the_same_person_and_another_is_not():
    found = spans(fragment(ANN, 0, 60, 100), fragment(BOB, 150, 210, 100), fragment(ANN, 300, 360, 100))
    assert found == [(0, 0, 60), (1, 150, 210), (0, 300, 360)]


def test_a_half_covered_face_is_no_second_person():
    assert spans(fragment(ANN, 0, 60, 100), fragment(BOB, 60, 84, 103), fragment(ANN, 84, 150, 100)) == [(0, 0, 150)]
