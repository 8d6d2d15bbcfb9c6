import os
import pickle

import cv2
import numpy as np
import pytest

from avsrbench.errors import UnreadableError
from avsrbench.faces.landmarks import MEAN_FACE_STABLE, STABLE_POINTS, as_pairs
from tests.support.shaking import rgb_frames
from tests.support.videos import crop, film


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    film(path, [{"centre": (160 + 2 * number, 140), "roll": number} for number in range(20)], crf=8)
    return path


@pytest.fixture(scope="module")
def points(clip):
    return crop(clip).landmarks.read() + np.random.default_rng(0).normal(0, 1, (20, 68, 2)).astype(np.float32)


def published_recipe(frames, points):
    """Step by step: smooth, fit, warp the whole face, cut out the mouth."""
    for number, frame in enumerate(frames):
        reach = min(6, number, len(frames) - 1 - number)
        shape = points[number - reach : number + reach + 1].mean(axis=0)
        shape += points[number].mean(axis=0) - shape.mean(axis=0)
        matrix, _ = cv2.estimateAffinePartial2D(shape[STABLE_POINTS], as_pairs(MEAN_FACE_STABLE), method=cv2.LMEDS)
        x, y = np.rint(matrix @ [*shape[48:].mean(axis=0), 1]).astype(int)
        yield cv2.cvtColor(cv2.warpAffine(frame, matrix, (256, 256)), cv2.COLOR_RGB2GRAY)[
            y - 48 : y + 48, x - 48 : x + 48
        ]


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_pickled_landmarks_give_the_published_recipe(clip, points, tmp_path, protocol):
    (tmp_path / "clip.pkl").write_bytes(pickle.dumps(list(points), protocol))
    cropped = crop(clip, landmarks=tmp_path / "clip.pkl")
    assert cropped.quality["method"] == "user landmarks"
    expected = np.array(list(published_recipe(rgb_frames(clip), points)), int)
    assert np.abs(cropped.video.read() - expected).mean(axis=(1, 2)).max() < 1.5


def test_missing_frames_are_interpolated_in_either_format(clip, points, tmp_path):
    (tmp_path / "clip.pkl").write_bytes(pickle.dumps([*points[:4], None, *points[5:]]))
    np.save(tmp_path / "clip.npy", np.where(np.arange(20)[:, None, None] == 4, np.nan, points))
    for name in ("clip.pkl", "clip.npy"):
        cropped = crop(clip, landmarks=tmp_path / name)
        assert cropped.quality["interpolated_share"] == 0.05
        assert cropped.landmarks.read()[4] == pytest.approx((points[3] + points[5]) / 2, abs=1e-3)


def test_code_in_a_pickle_is_refused_and_not_run(clip, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "clip.pkl").write_bytes(pickle.dumps([Trap()]))
    with pytest.raises(UnreadableError, match=r"it holds \w+\.mkdir"):
        crop(clip, landmarks=tmp_path / "clip.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("part", "message"), [(np.s_[:9], "for 9 frames, but the video has 20"), (np.s_[:, :5], "shape")]
)
def test_landmarks_of_something_else_are_refused(clip, points, tmp_path, part, message):
    np.save(tmp_path / "clip.npy", points[part])
    with pytest.raises(UnreadableError, match=message):
        crop(clip, landmarks=tmp_path / "clip.npy")
