"""Fetches MediaPipe's face detector and face mesh. Only its 0.10.21 wheel still holds them (Apache-2.0)."""

import hashlib
import logging
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from filelock import FileLock

from avsrbench.downloads import cache_folder
from avsrbench.errors import UserError
from avsrbench.provenance import atomic

log = logging.getLogger(__name__)

DETECTOR = "face_detection/face_detection_full_range_sparse.tflite"
MESH = "face_landmark/face_landmark.tflite"
SHA256 = {
    DETECTOR: "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    MESH: "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
}
# The same wheel on every machine. It is unpacked, never installed or run.
_WHEEL = ["mediapipe==0.10.21", "--platform=manylinux_2_28_x86_64", "--python-version=3.11", "--only-binary=:all:"]


def folder() -> Path:
    return cache_folder() / "mediapipe"


def model_file(name: str) -> Path:
    path = folder() / name
    if not path.exists():
        folder().mkdir(parents=True, exist_ok=True)
        with FileLock(folder() / "lock"):
            if not path.exists():
                _fetch()
    return path


def _fetch() -> None:
    log.info("Downloading the face detector and face mesh")
    with tempfile.TemporaryDirectory() as scratch:
        # pip knows which package index this user may reach.
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", scratch, *_WHEEL]
        pip = subprocess.run(command, capture_output=True, text=True, check=False)
        if pip.returncode:
            reason = pip.stderr.strip().rpartition("\n")[2]
            raise UserError(f"The face models are fetched once, with pip, and this machine could not: {reason}")
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for name, expected in SHA256.items():
                model = wheel.read(f"mediapipe/modules/{name}")
                if hashlib.sha256(model).hexdigest() != expected:
                    raise UserError(f"The downloaded {name} does not have its published checksum.")
                with atomic(folder() / name) as path:
                    path.write_bytes(model)
