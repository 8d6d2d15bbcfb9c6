import cv2
import numpy as np
import pytest

from avsrbench.crops.cropper import Cropper
from avsrbench.demo.faces import draw_face
from avsrbench.errors import UnreadableError
from avsrbench.events import LIPS_VERSION, Settings, lip_crop
from avsrbench.events.lip_crop import LipCropper
from avsrbench.events.lips import lips_of_mouth_crops
from avsrbench.events.simulation import simulate
from avsrbench.media.write import write_video
from avsrbench.records import Utterance
from tests.support.shaking import rgb_frames, shake
from tests.support.videos import crop, film

LOSSLESS = {"crf": 0, "preset": "ultrafast"}


@pytest.fixture(scope="module")
def cropper():
    return Cropper()


@pytest.fixture(scope="module")
def still(tmp_path_factory, cropper):
    path = tmp_path_factory.mktemp("lips") / "still.mp4"
    write_video(path, [draw_face()[0]] * 16, **LOSSLESS)
    return path, crop(path, cropper).landmarks.read()[[0] * 16]


def lips_of(path, landmarks, lip_cropper=None, **fields):
    return (lip_cropper or LipCropper())(Utterance(path.stem, "", "", path, **fields), landmarks).read()


def count(lips):
    return len(simulate(lips, Settings()).t)


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


def test_the_lips_have_a_fifth_of_their_width_on_either_side(tmp_path, still):
    points = still[1][0].copy()
    points[48:, 1] = (points[48:, 1] + points[48:, 1].mean()) / 2  # nearly closed, so that the width decides
    frame = draw_face(opening=0)[0] // 2
    for x, y in points[[48, 54]]:
        cv2.circle(frame, (round(16 * x), round(16 * y)), 24, (255, 255, 255), -1, cv2.LINE_AA, 4)
    write_video(tmp_path / "marked.mp4", [frame], **LOSSLESS)
    [lips] = lips_of(tmp_path / "marked.mp4", points[None])
    rows, columns = np.nonzero(lips > 200)
    assert (lips.shape, lips.dtype) == ((64, 128), np.uint8) and 20 < rows.mean() < 40
    assert [columns[columns < 64].mean(), columns[columns > 64].mean()] == pytest.approx([17.8, 109.2], abs=1.5)


def test_trembling_landmarks_on_a_still_face_fire_nothing(still, monkeypatch):
    path, landmarks = still
    trembling = landmarks + np.random.default_rng(0).normal(0, 0.7, landmarks.shape)
    steady = count(lips_of(path, trembling))
    monkeypatch.setattr(lip_crop, "SteadyHead", lambda scale: lambda picture, by_landmarks: by_landmarks)
    assert steady < count(lips_of(path, trembling)) / 30


def test_a_moving_head_is_followed_and_moving_lips_are_not(tmp_path, still, cropper):
    shaken = shake(still[0], tmp_path / "shaken.mp4", seed=0)
    film(tmp_path / "talking.mp4", [{"opening": frame % 4 / 4} for frame in range(16)])
    moved, talking = (
        lips_of(path, crop(path, cropper).landmarks.read()) for path in (shaken, tmp_path / "talking.mp4")
    )
    assert max(difference(frame, moved[0]) for frame in moved) < 4 and count(moved) < count(talking) / 20


def test_a_real_face_at_rest_fires_next_to_nothing_however_it_is_shaken(shared, tmp_path, cropper):
    talking = shared / "data/grid_s1/s1/bbaf2n.mp4"
    write_video(tmp_path / "still.mp4", rgb_frames(talking)[10:11] * 25)
    paths = talking, tmp_path / "still.mp4", shake(tmp_path / "still.mp4", tmp_path / "shaken.mp4", seed=1)
    speech, at_rest, shaken = (count(lips_of(path, crop(path, cropper).landmarks.read())[-25:]) for path in paths)
    assert at_rest == 0 and shaken < 100 < speech / 10


@pytest.mark.parametrize("order", [1, -1], ids=["leaving", "entering"])
def test_the_edge_of_the_picture_fires_nothing(tmp_path, still, order):
    frame, points = draw_face()[0], still[1][0]
    bottom = 2 * round(points[57, 1] / 2) + 16
    drops = np.arange(0, 32, 2)[::order]
    write_video(tmp_path / "sinking.mp4", [np.roll(frame, drop, 0)[:bottom] for drop in drops], **LOSSLESS)
    lips = lips_of(tmp_path / "sinking.mp4", np.array([points + np.array([0, drop]) for drop in drops]))
    assert count(lips) < 50 and difference(lips, lips_of(*still)) < 2


def test_fine_detail_in_a_large_picture_does_not_flicker(tmp_path, still):
    frame = cv2.resize(draw_face()[0], None, fx=8, fy=8)[800:1800, 900:2000]
    stripes = np.where(np.arange(1100) % 2, 1, 0.6)[:, None]
    write_video(
        tmp_path / "large.mp4", [(np.roll(frame, step, 1) * stripes).astype(np.uint8) for step in range(3)], **LOSSLESS
    )
    lips = lips_of(tmp_path / "large.mp4", np.array([still[1][0] * 8 - (900 - step, 800) for step in range(3)]))
    assert difference(lips[1:], lips[0]) < 3  # sampling single pixels gives 15


def test_spans_get_their_own_frames_in_any_order(tmp_path, still):
    path, lip_cropper = tmp_path / "fading.mp4", LipCropper()
    write_video(path, [(draw_face()[0] * (1 - frame / 30)).astype(np.uint8) for frame in range(16)], **LOSSLESS)
    whole = lips_of(path, still[1])
    for first, stop in [(2, 8), (6, 12), (12, 16), (0, 1)]:
        part = lips_of(path, still[1][first:stop], lip_cropper, span=(first / 25, stop / 25))
        assert len(part) == stop - first and difference(part, whole[first:stop]) < 1
    with pytest.raises(UnreadableError, match="16 frames, but its face track has 32"):
        lips_of(path, np.tile(still[1], (2, 1, 1)))


def test_no_face_gives_blank_frames(still):
    assert np.array_equal(lips_of(still[0], np.full((5, 68, 2), np.nan)), np.zeros((5, 64, 128)))


def test_mouth_crops_give_the_same_lips_from_a_file_as_from_memory(tmp_path, still, cropper):
    mouths = crop(still[0], cropper).video.read()
    write_video(tmp_path / "mouth.mp4", mouths, **LOSSLESS)
    lips = lips_of(tmp_path / "mouth.mp4", np.full((16, 68, 2), np.nan), cropped=True)
    assert difference(lips, lips_of_mouth_crops(mouths)) < 1


def test_the_version_changes_with_the_crop(still):
    blocks = cv2.resize(lips_of(*still)[-1], (4, 3), interpolation=cv2.INTER_AREA)
    assert (LIPS_VERSION, blocks.ravel().tolist()) == (
        1,
        pytest.approx([141, 128, 128, 141, 127, 115, 114, 129, 131, 126, 127, 130], abs=2),
    )
