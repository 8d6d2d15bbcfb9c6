"""Cropping original GRID clips, against crops made with dlib's landmarks."""

import numpy as np
import pytest

from avsrbench.crops.cropper import Cropper
from avsrbench.media.picture import Similarity
from avsrbench.media.write import write_video
from tests.support.shaking import MIDDLE, distances, shake, windows
from tests.support.videos import crop, difference_from_rgb_route


@pytest.fixture(scope="module")
def clips(shared):
    return {path.stem: path for path in sorted((shared / "data/grid").glob("s*/*.mpg"))}


@pytest.fixture(scope="module")
def crops(clips):
    cropper = Cropper()
    return {code: crop(path, cropper) for code, path in clips.items()}


@pytest.fixture(scope="module")
def reference(shared):
    return dict(np.load(shared / "data/grid_reference_crops.npz"))


def test_centre_and_scale_agree_with_the_reference(crops, reference):
    for code, matrices in reference.items():
        to_crop = [Similarity(complex(*matrix[:, 0]), complex(*matrix[:, 2])) for matrix in matrices]
        both = [theirs.after(ours) for theirs, ours in zip(to_crop, windows(crops[code]), strict=True)]
        assert np.mean([abs(change(MIDDLE) - MIDDLE) for change in both]) < 2, code
        assert np.mean([abs(change.factor) for change in both]) == pytest.approx(1, abs=0.05), code


def test_grey_levels_agree_with_the_rgb_route(clips, crops, reference):
    assert max(difference_from_rgb_route(clips[code], crops[code]) for code in reference) < 2


def test_flow_stays_near_the_landmarker_on_every_frame(clips, crops, reference):
    every_frame = Cropper(stride=1)
    apart = np.concatenate([distances(crops[code], crop(clips[code], every_frame)) for code in reference])
    assert np.percentile(apart, 95) < 1.5


def test_flow_stays_near_under_brisk_shifts_turns_and_zooms(clips, reference, tmp_path):
    default, every_frame, apart = Cropper(), Cropper(stride=1), []
    for seed, code in enumerate(reference, 100):
        path = shake(clips[code], tmp_path / f"{code}.mp4", seed)
        apart += distances(crop(path, default), crop(path, every_frame))
    assert np.percentile(apart, 95) < 1.5


def test_real_mouth_crops_show_no_face(crops, reference, tmp_path):
    for code in reference:
        write_video(tmp_path / "mouth.mp4", crops[code].video.read())
        assert crop(tmp_path / "mouth.mp4").quality["method"] == "no face"


def test_the_odd_clips(crops):
    assert {code for code, one in crops.items() if len(one.video) != 75} == {"lrae3s", "sbbbzp", "srbb4n"}
    interpolated = {code for code, one in crops.items() if one.quality["interpolated_share"]}
    assert interpolated == {"bbizzn", "brwg8p", "prii9a", "lrarzn", "pbio7a"}
    assert {one.quality["method"] for one in crops.values()} == {"mesh"}
