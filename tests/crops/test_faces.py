"""Cropping drawn faces, whose mouths are at known places."""

import numpy as np
import pytest

from avsrbench.crops import CROP_VERSION
from avsrbench.crops.cropper import Cropper
from avsrbench.demo.faces import Looks, Mouth, backdrop, draw_face, paint_face
from avsrbench.faces.landmarks import Source
from avsrbench.faces.mediapipe import Mesh
from avsrbench.media import replay
from avsrbench.media.write import write_video
from tests.support.shaking import distances, shake, windows
from tests.support.videos import centres, crop, difference_from_rgb_route, ffmpeg, film, grey_difference

TALKING = [{"opening": 0.3 + 0.2 * np.sin(number), "centre": (170 + number, 140)} for number in range(16)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "plain.mp4"
    film(path, TALKING, crf=8)
    return path


def off_centre(cropped, mouths, height=150):
    """The mean distance between the crop's middle and the mouth, in pixels of a face 150 high."""
    return np.linalg.norm(centres(cropped) - mouths, axis=1).mean() * 150 / height


def test_the_version_stands_for_these_crops(plain):
    """If this fails, raise CROP_VERSION and note the new figures."""
    cropped = crop(plain)
    [window] = windows(cropped)[8:9]
    assert CROP_VERSION == 1
    assert (abs(window.factor), window.shift.real, window.shift.imag) == pytest.approx(
        (0.8885, 135.9, 137.5), rel=0.003
    )
    assert cropped.video.read()[8].reshape(2, 48, 2, 48).mean(axis=(1, 3)).ravel() == pytest.approx(
        [135.9, 135.8, 116.8, 116.2], abs=1
    )


@pytest.mark.parametrize("frames", [1, 5, 11])
def test_very_short_clips(tmp_path, frames):
    mouths = film(tmp_path / "clip.mp4", TALKING[:frames])
    cropped = crop(tmp_path / "clip.mp4")
    assert cropped.video.read().shape == (frames, 96, 96)
    assert off_centre(cropped, mouths) < 4


@pytest.mark.parametrize(
    "options",
    [
        ("-vf", "scale=540:288,setsar=2/3"),
        ("-pix_fmt", "yuv420p10le"),
        ("-pix_fmt", "yuv444p"),
        ("-vf", "scale=out_range=full", "-color_range", "pc"),
        ("-vf", "scale=out_range=full,format=yuv420p10le", "-color_range", "pc"),
        ("-vf", "scale=in_color_matrix=bt601:out_color_matrix=bt709", "-colorspace", "bt709"),
        ("-c:v", "png"),
        ("-vf", "format=gray", "-c:v", "png"),
        ("-c:v", "mjpeg", "-q:v", 2),
    ],
)
def test_other_pixels_give_the_same_crop(plain, tmp_path, options):
    assert grey_difference(crop(ffmpeg("-i", plain, "-crf", 8, *options, tmp_path / "clip.mov")), crop(plain)) < 2.5


@pytest.mark.parametrize(
    ("turn", "tag"),
    [
        ("transpose=clock", "-display_rotation 90"),
        ("transpose=cclock", "-display_rotation -90"),
        ("hflip,vflip", "-display_rotation 180"),
        ("hflip", "-display_hflip"),
        ("transpose=cclock_flip", "-display_rotation -90 -display_hflip"),
    ],
)
def test_a_rotation_tag_is_obeyed(plain, tmp_path, turn, tag):
    stored = ffmpeg("-i", plain, "-vf", turn, "-crf", 8, tmp_path / "stored.mp4")
    tagged = crop(ffmpeg(*tag.split(), "-i", stored, "-c", "copy", tmp_path / "phone.mp4"))
    assert tagged.quality["source_size"] == [360, 288]
    assert grey_difference(tagged, crop(plain)) < 1.5


@pytest.mark.parametrize(
    "options", [(), ("-vf", "scale=in_color_matrix=bt601:out_color_matrix=bt709", "-colorspace", "bt709")]
)
def test_grey_is_that_of_warping_rgb(plain, tmp_path, options):
    path = ffmpeg("-i", plain, "-crf", 8, *options, tmp_path / "clip.mp4")
    assert difference_from_rgb_route(path, crop(path)) < 1.5


@pytest.mark.parametrize(
    ("size", "centre", "height"),
    [((1280, 720), (200, 560), 90), ((1920, 1080), (1650, 200), 80), ((160, 160), (80, 75), 150)],
)
def test_small_far_and_close_faces_are_centred(tmp_path, size, centre, height):
    mouths = film(tmp_path / "clip.mp4", [{"size": size, "centre": centre, "height": height}] * 4)
    assert off_centre(crop(tmp_path / "clip.mp4"), mouths, height) < 5


def test_a_tilted_face_is_set_upright(tmp_path):
    film(tmp_path / "clip.mp4", [{"roll": 25}] * 3)
    assert np.degrees(np.angle(windows(crop(tmp_path / "clip.mp4"))[0].factor)) == pytest.approx(25, abs=3)


def test_a_mouth_at_the_edge_is_padded_with_black(tmp_path):
    mouths = film(tmp_path / "clip.mp4", [{"centre": (180, 222)}] * 3)
    cropped = crop(tmp_path / "clip.mp4")
    assert off_centre(cropped, mouths) < 5
    assert not cropped.video.read()[:, -8:].any()
    assert cropped.video.read()[:, :48].min() > 0


@pytest.mark.parametrize("pixels_in_waiting", [10**9, 0], ids=["pictures kept", "pictures decoded again"])
def test_gaps_are_interpolated_and_reported(tmp_path, monkeypatch, pixels_in_waiting):
    monkeypatch.setattr(replay, "_PIXELS_IN_WAITING", pixels_in_waiting)
    frames, mouths = map(list, zip(*(draw_face(centre=(150 + number, 140)) for number in range(60)), strict=True))
    for number in (0, 1, *range(10, 42)):
        frames[number] = np.full_like(frames[0], 3 * number + 40)
    write_video(tmp_path / "clip.mp4", frames, crf=8)
    cropped = crop(tmp_path / "clip.mp4")
    assert 34 / 60 - 1e-3 <= cropped.quality["interpolated_share"] <= 40 / 60
    assert off_centre(cropped, mouths) < 4
    assert cropped.video.read()[10:42, 48, 48] == pytest.approx(3 * np.arange(10, 42) + 40, abs=2)


@pytest.mark.parametrize(
    ("hidden", "other_from"), [(range(6, 14), 0), (range(16, 24), 5), (range(2), 0)], ids=["lost", "other late", "late"]
)
def test_the_crop_stays_on_the_talker_while_another_face_is_in_view(tmp_path, hidden, other_from):
    def frame(number):
        picture = backdrop((640, 360), Looks.of("talker"))
        if number >= other_from:
            paint_face(picture, Looks.of("other"), (500, 150), 110, 0, 0, Mouth())
        if number not in hidden:
            paint_face(picture, Looks.of("talker"), (200, 170), 160, 0, 0, Mouth(0.4))
        return picture

    write_video(tmp_path / "clip.mp4", map(frame, range(32)))
    cropped = crop(tmp_path / "clip.mp4")
    assert centres(cropped)[:, 0] == pytest.approx(200, abs=6)
    assert (cropped.landmark_sources.read()[hidden] == Source.INTERPOLATED).all()
    assert cropped.quality["other_faces"] == 1


def test_a_new_shot_has_its_own_talker(tmp_path):
    shots = [draw_face((640, 360), (120, 170))[0]] * 6 + [draw_face((640, 360), (520, 170))[0] // 2] * 6
    write_video(tmp_path / "clip.mp4", shots)
    assert centres(crop(tmp_path / "clip.mp4"))[[0, -1], 0] == pytest.approx([120, 520], abs=6)


def test_a_glimpse_of_a_face_is_no_face(tmp_path):
    face = draw_face()[0]
    write_video(tmp_path / "clip.mp4", [face] * 2 + [np.full_like(face, 90)] * 23)
    cropped = crop(tmp_path / "clip.mp4")
    assert (cropped.quality["method"], len(cropped.landmarks), cropped.video.read().max()) == ("no face", 25, 0)


def test_no_face_gives_blank_frames_and_a_flag(tmp_path):
    cropped = crop(ffmpeg("-f", "lavfi", "-i", "smptebars=size=320x240:duration=0.4", tmp_path / "clip.mp4"))
    assert cropped.quality["method"] == "no face"
    assert cropped.video.read().shape == (10, 96, 96)
    assert not cropped.video.read().any()


def test_a_mouth_crop_has_no_face_and_can_be_used_as_it_is(plain, tmp_path):
    original = crop(plain)
    write_video(tmp_path / "mouth.mp4", original.video.read(), crf=0)
    assert crop(tmp_path / "mouth.mp4").quality["method"] == "no face"
    assert grey_difference(crop(tmp_path / "mouth.mp4", cropped=True), original) < 0.5


def test_where_the_mesh_loses_a_profile_the_key_points_take_over(tmp_path, monkeypatch):
    monkeypatch.setattr(Mesh, "__call__", lambda *_: None)
    mouths = film(tmp_path / "clip.mp4", [pose | {"yaw": 70} for pose in TALKING])
    cropped = crop(tmp_path / "clip.mp4")
    assert (cropped.quality["method"], cropped.quality["key_point_share"]) == ("key points", 1)
    assert off_centre(cropped, mouths) < 14  # well inside the crop


def test_brisk_motion_is_followed_between_key_frames(tmp_path):
    film(tmp_path / "still.mp4", [{"opening": 0.3 + 0.2 * np.sin(number)} for number in range(50)])
    path = shake(tmp_path / "still.mp4", tmp_path / "moving.mp4", seed=1)
    cropped = crop(path)
    assert (cropped.landmark_sources.read() == Source.FLOW).mean() > 0.5
    assert np.percentile(distances(cropped, crop(path, Cropper(stride=1))), 95) < 1.5
