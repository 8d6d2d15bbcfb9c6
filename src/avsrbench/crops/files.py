"""Single files in and out, for the commands that work without a corpus."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from avsrbench import limits
from avsrbench.crops.cropper import Crop, Cropper
from avsrbench.errors import UserError
from avsrbench.media.audio import read_soundtrack
from avsrbench.media.write import write_video, write_wav
from avsrbench.records import (
    CROP_SIZE,
    FRAME_RATE,
    SAMPLE_RATE,
    SAMPLES_PER_FRAME,
    Clip,
    Modality,
    Utterance,
    fit_audio,
)

_FRAMES_AT_ONCE = 1000
_BYTES_A_SECOND = {"video.npy": FRAME_RATE * CROP_SIZE**2, "audio.npy": SAMPLE_RATE * 2}


def crop_file(path: Path, cropper: Cropper, cropped: bool = False) -> Crop:
    crop = cropper(Utterance(path.stem, "", "", path, cropped=cropped))
    if crop.quality["method"] == "no face":
        raise UserError(f"{path} shows no face. If it is a mouth crop already, add --cropped.")
    return crop


def read_clip(path: Path, modality: Modality, cropper: Cropper, cropped: bool = False) -> Clip:
    """From a video, a sound file, or an .npz that `save_npz` wrote."""
    if path.suffix.lower() == ".npz":
        clip = _read_npz(path)
    elif modality == "ao":
        sound = read_soundtrack(path)
        clip = Clip(audio=sound.samples.read() if sound else None)
    else:
        crop = crop_file(path, cropper, cropped)
        clip = Clip(crop.video.read(), crop.audio.read(crop.audio_lead))
    if modality != "vo" and (clip.audio is None or not len(clip.audio)):
        raise UserError(f"{path} has no sound, which the modality '{modality}' needs.")
    return clip


def _read_npz(path: Path) -> Clip:
    try:
        with zipfile.ZipFile(path) as archive:
            seconds = max(archive.getinfo(name).file_size / size for name, size in _BYTES_A_SECOND.items())
        limits.check_length(path, round(seconds, 1), limits.CLIP_SECONDS)
        with np.load(path) as arrays:
            video, audio = arrays["video"], arrays["audio"]
        if len(video) and (video.dtype, video.shape[1:], audio.dtype, audio.ndim) == (
            np.uint8,
            (CROP_SIZE,) * 2,
            np.int16,
            1,
        ):
            return Clip(video, audio)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError, KeyError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        pass
    raise UserError(f"{path} does not hold `video` (T x 96 x 96, uint8) and `audio` (int16).")


def save_npz(crop: Crop, path: Path) -> None:
    """As numpy.savez would, without holding the arrays in memory."""
    frames = len(crop.video)
    with zipfile.ZipFile(path, "w") as archive:
        _add_array(archive, "video", "|u1", (frames, CROP_SIZE, CROP_SIZE), crop.video.chunks())
        _add_array(archive, "audio", "<i2", (frames * SAMPLES_PER_FRAME,), _audio_under_frames(crop))


def save_mp4(crop: Crop, path: Path) -> None:
    frames = (frame for chunk in crop.video.chunks() for frame in chunk)
    with tempfile.TemporaryDirectory() as folder:
        sound = Path(folder, "sound.wav")
        write_wav(sound, _audio_under_frames(crop))
        write_video(path, frames, sound if len(crop.audio) else None)


def _audio_under_frames(crop: Crop) -> Iterator[np.ndarray]:
    for first in range(0, len(crop.video), _FRAMES_AT_ONCE):
        start, frames = crop.audio_lead + first * SAMPLES_PER_FRAME, min(_FRAMES_AT_ONCE, len(crop.video) - first)
        yield fit_audio(crop.audio.read(start, start + frames * SAMPLES_PER_FRAME), frames)


def _add_array(
    archive: zipfile.ZipFile, name: str, dtype: str, shape: tuple[int, ...], chunks: Iterable[np.ndarray]
) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        file.writelines(chunk.tobytes() for chunk in chunks)
