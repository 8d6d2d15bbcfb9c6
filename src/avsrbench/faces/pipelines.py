"""The ways to find a face and its landmarks, and the files that each needs. Nothing heavy is imported until used."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from avsrbench.archives import unbzip
from avsrbench.downloads import cached_path, is_address, obtain
from avsrbench.errors import UserError, unknown
from avsrbench.faces import models
from avsrbench.provenance import atomic, sha256

if TYPE_CHECKING:
    from avsrbench.faces.detection import FaceDetector
    from avsrbench.faces.guide import Guide
    from avsrbench.faces.landmarks import Face
    from avsrbench.media.picture import Picture

# The same bytes as in hhj1897/face_detection, which keeps the larger one in Git LFS, behind a quota.
_RETINAFACE = "https://github.com/xinntao/facexlib/releases/download/v0.1.0/detection_{}_Final.pth#sha256={}"
MOBILENET = _RETINAFACE.format("mobilenet0.25", "2979b33ffafda5d74b6948cd7a5b9a7a62f62b949cef24e95fd15d2883a65220")
RESNET_50 = _RETINAFACE.format("Resnet50", "6d1de9c2944f2ccddca5f5e010ea5ae64a39845a86311af6fdf30841b0a5a16d")
DLIB = (
    "https://dlib.net/files/shape_predictor_68_face_landmarks.dat.bz2"
    "#sha256=7d6637b8f34ddb0c1363e09a4628acb34314019ec3566fd66b80c04dda6980f5"
)
# No checksum is published. The commit fixes the bytes, and the first download's checksum is kept.
FAN = (
    "https://raw.githubusercontent.com/hhj1897/face_alignment/9cf5494e443f26d567972f3f50f6212d65b76c01/"
    "ibug/face_alignment/fan/weights/2dfan2.pth"
)
_PUBLISHED = {"retinaface_dlib": (MOBILENET, DLIB), "retinaface_fan": (RESNET_50, FAN)}

PIPELINES = ("mediapipe", *_PUBLISHED)
RETINAFACE_VERSION = 1  # raise it when these pipelines give other landmarks


class FaceTracker(Protocol):
    def __call__(self, pictures: "Iterable[Picture]", guide: "Guide | None" = None) -> "Iterator[Face | None]":
        """One result for each picture of a clip."""

    @property
    def other_faces(self) -> int:
        """That were noticed in the last clip."""


@dataclass(frozen=True)
class FacePipeline:
    name: str = "mediapipe"
    # A path or an address, in place of the published file.
    detector_weights: str | None = None
    landmark_weights: str | None = None

    def __post_init__(self) -> None:
        if self.name not in PIPELINES:
            raise UserError(unknown("face pipeline", self.name, PIPELINES))
        if not self.on_gpu and (self.detector_weights or self.landmark_weights):
            raise UserError(f"MediaPipe takes no other weights. Choose the face pipeline {' or '.join(_PUBLISHED)}.")

    @property
    def on_gpu(self) -> bool:
        """Whether it uses one where there is one."""
        return self.name in _PUBLISHED

    @property
    def version(self) -> int:
        """MediaPipe's is part of CROP_VERSION."""
        return RETINAFACE_VERSION if self.on_gpu else 0

    def require(self) -> None:
        if self.name == "retinaface_dlib" and find_spec("dlib") is None:
            raise UserError(
                "The face pipeline retinaface_dlib needs dlib. Install it with `pip install dlib` (the extra "
                "avsrbench[dlib], which compiles for some minutes) or `conda install -c conda-forge dlib`."
            )

    def files(self) -> dict[str, Path]:
        """By role. What is not in the cache is fetched."""
        if not self.on_gpu:
            return {"detector": models.model_file(models.DETECTOR), "landmarks": models.model_file(models.MESH)}
        return {role: self._file(role) for role in self._sources()}

    def missing(self) -> list[Path]:
        """What `files` would have to fetch."""
        if self.on_gpu:
            paths = [cached_path(source) for source in self._sources().values() if is_address(source)]
        else:
            paths = [models.folder() / name for name in models.SHA256]
        return [path for path in paths if not path.exists()]

    def detector(self, least_score: float | None = None) -> "FaceDetector":
        if self.on_gpu:
            from avsrbench.faces.retinaface import RetinaFace

            return RetinaFace(self._file("detector"), least_score)
        from avsrbench.faces.mediapipe import Detector

        return Detector(least_score)

    def tracker(self, stride: int) -> FaceTracker:
        if not self.on_gpu:
            from avsrbench.faces.tracker import Tracker

            return Tracker(stride)
        self.require()
        files = self.files()
        from avsrbench.faces.every_frame import Dlib, EveryFrame
        from avsrbench.faces.fan import Fan
        from avsrbench.faces.retinaface import RetinaFace

        detector = RetinaFace(files["detector"])
        if self.name == "retinaface_dlib":
            return EveryFrame(detector, Dlib(files["landmarks"]))
        return EveryFrame(detector, Fan(files["landmarks"], detector.device))

    def _sources(self) -> dict[str, str]:
        detector, landmarks = _PUBLISHED[self.name]
        return {"detector": self.detector_weights or detector, "landmarks": self.landmark_weights or landmarks}

    def _file(self, role: str) -> Path:
        source = self._sources()[role]
        if is_address(source):
            path = obtain(source)
        elif not (path := Path(source).expanduser()).is_file():
            raise UserError(f"{path} is not a file. It should hold the weights of the face pipeline's {role}.")
        return _unpacked(path) if path.suffix == ".bz2" else path


def _unpacked(archive: Path) -> Path:
    """dlib's model is published compressed. It is unpacked into the cache."""
    destination = cached_path(f"{sha256(archive)}/{archive.stem}")
    if not destination.exists():
        try:
            with atomic(destination) as path:
                unbzip(archive, path)
        except (OSError, EOFError) as error:
            raise UserError(f"{archive} cannot be unpacked: {error}.") from None
    return destination
