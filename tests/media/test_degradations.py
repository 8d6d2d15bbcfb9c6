from contextlib import closing

import cv2
import numpy as np
import pytest

from avsrbench.crops.cropper import Cropper
from avsrbench.demo.faces import draw_face
from avsrbench.media import DEGRADATION_VERSION, replay
from avsrbench.media.picture import Similarity
from avsrbench.media.readers import Readers
from avsrbench.media.write import write_video
from avsrbench.records import Degradation, Utterance
from tests.support.videos import crop, ffmpeg

KINDS = "rapid_motion", "low_light", "occlusion"
WIDTH, HEIGHT = 160, 120


def filmed(path, frame, frames=75):
    write_video(path, [frame] * frames, crf=0, preset="ultrafast")
    return path


@pytest.fixture(scope="module")
def spot(tmp_path_factory):
    frame = cv2.circle(np.full((HEIGHT, WIDTH), 150, np.uint8), (60, 40), 3, 255, -1)
    return filmed(tmp_path_factory.mktemp("degradations") / "spot.mp4", frame)


def grey(picture):
    return picture.detail(Similarity(1, 0), (round(picture.width), round(picture.height)), 1)


def pictures(path, kind, seed=0, span=None, readers=None):
    utterance = Utterance("", "", "", path, span=span, degradation=kind and Degradation(kind, seed))
    reader, start, end = (readers or Readers()).open(utterance)
    return list(reader.pictures(start, end))


def frames(*arguments, **options):
    return np.array([grey(picture) for picture in pictures(*arguments, **options)]).astype(float)


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_depends_only_on_the_seed_and_its_number(spot, kind, monkeypatch):
    span, seed, readers = (1.0, 1.4), 2**64 - 1, Readers()
    expected = frames(spot, kind, seed, span)
    assert not np.array_equal(expected, frames(spot, kind, 1, span))
    frames(spot, kind, 5, (0, 0.2), readers)
    assert np.array_equal(expected, frames(spot, kind, seed, span, readers))
    assert np.array_equal(frames(spot, None, span=(1.4, 1.6), readers=readers), frames(spot, None, span=(1.4, 1.6)))
    monkeypatch.setattr(replay, "_PIXELS_IN_WAITING", 0)
    utterance = Utterance("", "", "", spot, span=span, degradation=Degradation(kind, seed))
    with closing(replay.Replay(*Readers().open(utterance), least_waiting=1)) as twice:
        assert np.array_equal(expected, [grey(twice.behind()) for _ in list(twice.ahead())])


@pytest.mark.parametrize("turned", [False, True])
def test_a_shaken_spot_is_where_the_picture_says_and_is_smeared_along_its_path(spot, tmp_path, turned):
    path = ffmpeg("-display_rotation", 90, "-i", spot, "-c", "copy", tmp_path / "turned.mp4") if turned else spot

    def moments(picture):
        found = cv2.moments(np.maximum(grey(picture).astype(np.float32) - 151, 0))
        stretch = complex(found["mu20"] - found["mu02"], 2 * found["mu11"])
        return complex(found["m10"], found["m01"]) / found["m00"], stretch / found["m00"]

    shaken, (start, _) = pictures(path, "rapid_motion"), moments(pictures(path, None, span=(0, 0.04))[0])
    places, stretches = np.array([moments(picture) for picture in shaken]).T
    assert np.abs(places - [picture.moved(start) for picture in shaken]).max() < 0.4
    assert 0.03 < places.real.std() / HEIGHT < 0.07
    # A smear of length L adds L^2 / 12 to the variance along it; resampling adds a little more.
    smears = np.gradient(places) / 2
    assert np.vdot(smears**2 / 12, stretches).real / np.vdot(smears**2 / 12, smears**2 / 12).real == pytest.approx(
        1, abs=0.4
    )


def test_low_light_has_the_noise_of_its_electrons(spot):
    light = (frames(spot, "low_light", span=(0, 0.4))[:, 60:] / 255) ** 2.2
    electrons = (150 / 255) ** 2.2 * 5000 / 32
    assert light.mean() == pytest.approx((150 / 255) ** 2.2 / 8, rel=0.05)
    assert light.std(axis=0, ddof=1).mean() / light.mean() == pytest.approx(np.sqrt(electrons + 9) / electrons, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_the_card_covers_every_place_in_the_lower_half_for_a_while(tmp_path, seed):
    covered = frames(filmed(tmp_path / "black.mp4", np.zeros((HEIGHT, WIDTH), np.uint8)), "occlusion", seed) > 12
    seconds = covered.sum(axis=0) / 25
    assert not seconds[: HEIGHT // 2 - 1].any() and 0.35 < seconds[HEIGHT // 2 + 2 :].min() <= seconds.max() < 0.5
    assert frames(tmp_path / "black.mp4", "occlusion", seed, (0, 0.4))[:, -1, WIDTH // 2].any()


def test_the_mouth_crop_follows_a_shaken_face_with_either_landmarks(tmp_path):
    path, cropper = filmed(tmp_path / "face.mp4", draw_face()[0], 12), Cropper()
    clean = crop(path, cropper)
    np.save(tmp_path / "face.npy", clean.landmarks.read())
    for landmarks in (None, tmp_path / "face.npy"):
        shaken = crop(path, cropper, landmarks=landmarks, degradation=Degradation("rapid_motion", 0))
        assert np.abs(shaken.landmarks.read() - clean.landmarks.read()).max() > 10
        assert 0 < np.abs(shaken.video.read().astype(int) - clean.video.read()).mean() < 6


def test_the_version_changes_with_the_frames(spot):
    changes = [np.abs(frames(spot, kind, span=(0, 0.4)) - frames(spot, None, span=(0, 0.4))).mean() for kind in KINDS]
    assert (DEGRADATION_VERSION, changes) == (1, pytest.approx([0.298, 91.86, 8.555], rel=0.01))
