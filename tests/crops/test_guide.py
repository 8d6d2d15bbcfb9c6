"""Cropping the face that boxes point to, and finding all faces."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.demo.faces import Looks, Mouth, backdrop, paint_face
from avsrbench.faces.guide import thinned
from avsrbench.faces.pipelines import FacePipeline
from avsrbench.media.video import VideoReader
from avsrbench.media.write import write_video
from tests.support.videos import centres, crop

SIZE = (640, 360)


def scene(path, frames, size=SIZE):
    """Each frame is a list of (x, y, height), from back to front. Returns the mouths, frames x faces x 2."""
    mouths = []

    def draw(faces):
        frame = backdrop(size, Looks.of(""))
        mouths.append(
            [paint_face(frame, Looks.of(str(k)), (x, y), h, 0, 0, Mouth(0.3)) for k, (x, y, h) in enumerate(faces)]
        )
        return frame

    write_video(path, map(draw, frames), preset="ultrafast")
    return np.array(mouths)


def boxes(frames, who):
    edges = [(x - 0.4 * h, y - 0.5 * h, x + 0.4 * h, y + 0.5 * h) for x, y, h in (faces[who] for faces in frames)]
    return thinned(np.arange(len(frames)) / 25, np.array(edges) / (SIZE * 2))


def distance(cropped, mouths):
    return np.linalg.norm(centres(cropped) - mouths, axis=1)


def test_a_starting_box_chooses_the_smaller_face_which_is_then_followed(tmp_path):
    frames = [[(80 + 5 * number, 180, 90), (500, 180, 170)] for number in range(40)]
    mouths = scene(tmp_path / "clip.mp4", frames)
    assert distance(crop(tmp_path / "clip.mp4"), mouths[:, 1]).max() < 6
    assert distance(crop(tmp_path / "clip.mp4", boxes=boxes(frames, 0)[:1]), mouths[:, 0]).max() < 4


def test_boxes_hold_the_crop_to_a_face_that_passes_behind_another(tmp_path):
    frames = [[(140 + 9 * number, 180, 110), (500 - 9 * number, 190, 120)] for number in range(40)]
    mouths = scene(tmp_path / "clip.mp4", frames)
    for who in (0, 1):
        apart = distance(crop(tmp_path / "clip.mp4", boxes=boxes(frames, who)), mouths[:, who])
        assert max(*apart[:12], *apart[-12:]) < 4


def test_boxes_are_timed_by_the_recording_and_lead_over_a_cut(tmp_path):
    left, right = (160, 180, 120), (480, 180, 120)
    frames = [[left, right]] * 17 + [[right, left]] * 13
    mouths = scene(tmp_path / "clip.mp4", frames)
    cropped = crop(tmp_path / "clip.mp4", boxes=boxes(frames, 0), span=(0.4, 1.2))
    assert distance(cropped, mouths[10:, 0]).max() < 4


def test_a_box_without_a_face_does_not_take_the_neighbour(tmp_path):
    scene(tmp_path / "clip.mp4", [[(380, 180, 120)]] * 5)
    quality = crop(tmp_path / "clip.mp4", boxes=boxes([[(240, 180, 120)]], 0)).quality
    assert (quality["method"], quality["other_faces"]) == ("no face", 1)


@given(st.lists(st.floats(0, 0.8), min_size=1, max_size=40))
def test_thinned_boxes_stay_near_every_box(lefts):
    times, dense = np.arange(len(lefts)) / 25, np.add.outer(lefts, [0, 0, 0.2, 0.2])
    kept = np.array(thinned(times, dense))
    assert np.interp(times, kept[:, 0], kept[:, 1]) == pytest.approx(lefts, abs=0.0101)


def test_every_face_is_found_once_whatever_its_size(tmp_path):
    faces = [(300, 400, 330), (700, 130, 50), (900, 360, 120), (1150, 600, 50), (640, 620, 60)]
    scene(tmp_path / "clip.mp4", [faces], (1280, 720))
    [picture] = VideoReader(tmp_path / "clip.mp4").pictures(0)
    detector = FacePipeline().detector()
    found = sorted(detector.everywhere(picture, 40), key=lambda face: face.centre.real)
    assert len(found) == len(faces) > len(detector.overview(picture))
    for face, (x, y, height) in zip(found, sorted(faces), strict=True):
        assert abs(face.centre - complex(x, y)) < 0.25 * height
        assert 0.6 <= face.score <= 1
