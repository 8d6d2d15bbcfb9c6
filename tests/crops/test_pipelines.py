"""RetinaFace, dlib and FAN."""

import bz2
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from avsrbench.crops.cropper import Cropper
from avsrbench.errors import UserError
from avsrbench.faces import every_frame, pipelines
from avsrbench.faces.detection import Detection
from avsrbench.faces.fan import Fan
from avsrbench.faces.landmarks import MOUTH_POINTS, Source
from avsrbench.faces.pipelines import FacePipeline
from avsrbench.faces.retinaface import RetinaFace
from avsrbench.media.picture import Similarity
from avsrbench.media.video import VideoReader
from avsrbench.media.write import write_video
from tests.support.face_weights import write_fan, write_retinaface
from tests.support.shaking import MIDDLE, rgb_frames, windows
from tests.support.videos import crop, film

NOISE = np.random.default_rng(0).integers(0, 256, (75, 100, 3), np.uint8)
DEBIANS_MODEL = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")


@pytest.fixture(scope="module")
def dlib_model():
    pytest.importorskip("dlib")
    if not DEBIANS_MODEL.exists():
        pytest.skip("Debian's libdlib-data is not installed")
    return DEBIANS_MODEL


@pytest.fixture(scope="module")
def real(shared, dlib_model):
    weights = shared / "data/weights/retinaface/mobilenet0.25_Final.pth"
    return FacePipeline("retinaface_dlib", str(weights), str(dlib_model))


@pytest.fixture(scope="module")
def real_cropper(real):
    return Cropper(faces=real)


@pytest.fixture(scope="module")
def pair(shared, tmp_path_factory):
    """Two real talkers, of whom the left has the smaller face. The third and fourth frames are black."""
    clips = (next(shared.glob(f"data/grid/*/{code}.mpg")) for code in ("lbbc2a", "swiz3n"))
    frames = [
        np.hstack([np.pad(left[::2, ::2], ((72, 72), (0, 0), (0, 0))), right]) * (number not in (2, 3))
        for number, left, right in zip(range(8), *map(rgb_frames, clips), strict=False)
    ]
    write_video(path := tmp_path_factory.mktemp("pair") / "pair.mp4", frames)
    return path


# The figures in the next two tests are those of hhj1897/face_detection and hhj1897/face_alignment on these weights.
# If they change, raise RETINAFACE_VERSION.
@pytest.mark.parametrize(
    ("resnet", "count", "mean_box", "nose"),
    [
        (False, 67, (28.477, 11.089, 81.552, 65.438), 90.725 + 45.161j),
        (True, 123, (36.905, 24.215, 83.918, 57.268), 62.654 + 79.093j),
    ],
)
def test_retinaface_agrees_with_the_published_code(tmp_path, resnet, count, mean_box, nose):
    [faces] = RetinaFace(write_retinaface(tmp_path / "weights.pth", resnet), least_score=0.5)([NOISE])
    assert (pipelines.RETINAFACE_VERSION, len(faces)) == (1, count)
    assert np.mean([face.box for face in faces], axis=0) == pytest.approx(mean_box, abs=0.01)
    assert faces[0].key_points[2] == pytest.approx(nose, abs=0.01)


@pytest.mark.parametrize(
    ("stacks", "mean", "spread"), [(2, 48.545 + 27.932j, (35.859, 34.032)), (4, 51.03 + 42.275j, (35.981, 24.372))]
)
def test_fan_agrees_with_the_published_code(tmp_path, stacks, mean, spread):
    box = Detection(65.2 + 40.2j, 60, np.zeros(4), 1, aspect=50 / 60)
    [face] = Fan(write_fan(tmp_path / "weights.pth", stacks))([NOISE], [box])
    assert face.points.mean() == pytest.approx(mean, abs=0.01)
    assert (face.points.real.std(), face.points.imag.std()) == pytest.approx(spread, abs=0.01)


def test_dlib_finds_the_mouth_in_a_detectors_box(dlib_model, tmp_path):
    [mouth] = film(tmp_path / "clip.mp4", [{"centre": (150, 140)}])
    box = Detection(150 + 140j, 150, np.zeros(4), 1, aspect=0.75)
    [face] = every_frame.Dlib(dlib_model)(rgb_frames(tmp_path / "clip.mp4"), [box])
    assert abs(face.points[MOUTH_POINTS].mean() - complex(*mouth)) < 4


def test_the_command_crops_with_fan(tmp_path):
    film(tmp_path / "clip.mp4", [{"size": (120, 104), "height": 60}] * 2)
    weights = write_retinaface(tmp_path / "detector.pth", resnet=True), write_fan(tmp_path / "fan.pth")
    options = ["--faces=retinaface_fan", f"--detector-weights={weights[0]}", f"--landmark-weights={weights[1]}"]
    command = [sys.executable, "-m", "avsrbench", "crop", tmp_path / "clip.mp4", "--out", tmp_path, "--format=npz"]
    subprocess.run([*command, *options], check=True)
    assert np.load(tmp_path / "clip.npz")["video"].shape == (2, 96, 96)


def test_mediapipe_crops_without_torch(tmp_path):
    film(tmp_path / "clip.mp4", [{}])
    command = [sys.executable, "-X", "importtime", "-m", "avsrbench", "crop", tmp_path / "clip.mp4"]
    imports = subprocess.run([*command, "--out", tmp_path / "crops"], check=True, capture_output=True, text=True).stderr
    assert "ai_edge_litert" in imports
    assert " torch" not in imports


def test_real_crops_agree_with_the_reference(shared, real_cropper):
    for code, matrices in np.load(shared / "data/grid_reference_crops.npz").items():
        cropped = crop(next(shared.glob(f"data/grid/*/{code}.mpg")), real_cropper, span=(1, 1.6))
        theirs = [Similarity(complex(*matrix[:, 0]), complex(*matrix[:, 2])) for matrix in matrices[25:40]]
        both = [to_crop.after(ours) for to_crop, ours in zip(theirs, windows(cropped, Source.DLIB), strict=True)]
        assert cropped.quality["method"] == "retinaface dlib"
        assert np.mean([abs(change(MIDDLE) - MIDDLE) for change in both]) < 1.2, code
        assert np.mean([abs(change.factor) for change in both]) == pytest.approx(1, abs=0.02), code


def test_the_largest_face_is_taken_unless_boxes_say_otherwise(pair, real_cropper):
    largest, chosen = crop(pair, real_cropper), crop(pair, real_cropper, boxes=((0, 0.1, 0.42, 0.22, 0.65),))
    assert chosen.landmarks.read()[..., 0].max() < 180 < largest.landmarks.read()[..., 0].min()
    assert (chosen.quality["other_faces"], chosen.quality["interpolated_share"]) == (1, 0.25)


def test_frames_in_batches_give_the_same_landmarks(pair, real):
    tracker = real.tracker(1)
    single = [*tracker(VideoReader(pair).pictures(0))]
    tracker._batch = 5
    for one, other in zip(single, tracker(VideoReader(pair).pictures(0)), strict=True):
        assert one is other is None or np.array_equal(one.points, other.points)


def test_retinaface_gives_the_same_places_at_any_scale(pair, real):
    detector, picture = real.detector(), next(VideoReader(pair).pictures(0))
    small, large = sorted(detector.everywhere(picture, 20), key=lambda face: face.size)
    [close] = detector.near(picture, small.centre + 10, small.size * 0.8)
    rough = max(detector.overview(picture), key=lambda face: face.size)
    assert close.box == pytest.approx(small.box, abs=0.1 * small.size)
    assert rough.box == pytest.approx(large.box, abs=0.1 * large.size)


def test_published_files_are_missing_until_cached_and_archives_are_unpacked(tmp_path, monkeypatch):
    monkeypatch.setenv("AVSRBENCH_CACHE", str(tmp_path))
    pipeline = FacePipeline("retinaface_dlib")
    detector, archive = pipeline.missing()
    for path, content in ((detector, b"boxes"), (archive, bz2.compress(b"points"))):
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    assert not pipeline.missing()
    assert [path.read_bytes() for path in pipeline.files().values()] == [b"boxes", b"points"]
    archive.write_bytes(archive.read_bytes()[:20])
    with pytest.raises(UserError, match="cannot be unpacked"):
        pipeline.files()


def test_mistakes_are_named(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="Did you mean 'retinaface_fan'"):
        FacePipeline("retinaface-fan")
    with pytest.raises(UserError, match="MediaPipe takes no other weights"):
        FacePipeline(landmark_weights="2dfan2.pth")
    with pytest.raises(UserError, match="is not a file"):
        FacePipeline("retinaface_fan", "weights/absent").detector()
    with pytest.raises(UserError, match="not a RetinaFace detector"):
        RetinaFace(write_fan(tmp_path / "fan.pth"))
    with pytest.raises(UserError, match="not a face alignment network"):
        Fan(write_retinaface(tmp_path / "detector.pth"))
    monkeypatch.setattr(pipelines, "find_spec", lambda name: None)
    with pytest.raises(UserError, match="pip install dlib"):
        Cropper(faces=FacePipeline("retinaface_dlib")).load()


def test_another_file_is_not_taken_for_dlibs_model(tmp_path):
    pytest.importorskip("dlib")
    with pytest.raises(UserError, match="not a shape predictor"):
        every_frame.Dlib(write_fan(tmp_path / "fan.pth"))
