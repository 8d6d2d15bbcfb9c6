"""From a raw file to the clip that a recogniser reads, without shards."""

from pathlib import Path

from avsrbench.crops.cropper import Crop, Cropper
from avsrbench.crops.files import crop_file, read_clip
from avsrbench.crops.recordings import Recordings
from avsrbench.errors import UserError
from avsrbench.events.files import read_event_file
from avsrbench.events.flow import optical_flow
from avsrbench.events.lip_crop import LipCropper
from avsrbench.recognizers import Recognizer
from avsrbench.records import Clip, Utterance

_EVENT_SUFFIXES = (".npy", ".h5", ".hdf5")


class ClipReader:
    def __init__(self, recognizer: Recognizer, cropper: Cropper) -> None:
        self._modality, self._reads_events = recognizer.modality, recognizer.reads_events
        self._cropper, self._lip_cropper = cropper, LipCropper()
        self._recordings = Recordings()

    def of_crop(self, utterance: Utterance, crop: Crop) -> Clip:
        """`crop` is what a cropper made of the utterance. A model of events gets lips cut along its track."""
        if self._modality == "ao":
            return Clip(audio=crop.audio.read())
        audio = crop.audio.read(crop.audio_lead)
        if not self._reads_events:
            return Clip(crop.video.read(), audio)
        lips = self._lip_cropper(utterance, crop.landmarks.read()).read()
        return Clip(audio=audio, lips=lips, flow=optical_flow(lips))

    def of_utterance(self, utterance: Utterance) -> Clip:
        if utterance.video.suffix.lower() in _EVENT_SUFFIXES:
            return self._of_events(utterance.video)
        if self._modality == "ao" and (sound := self._recordings.soundtrack(utterance.audio or utterance.video)):
            return Clip(audio=(sound.between(*utterance.span) if utterance.span else sound.samples).read())
        return self.of_crop(utterance, self._cropper(utterance))

    def of_file(self, path: Path, cropped: bool = False) -> Clip:
        """A video, a sound file, an .npz crop, or a file of events."""
        if path.suffix.lower() in _EVENT_SUFFIXES:
            return self._of_events(path)
        if not self._reads_events or self._modality == "ao" or path.suffix.lower() == ".npz":
            return read_clip(path, self._modality, self._cropper, cropped)
        return self.of_crop(
            Utterance(path.stem, "", "", path, cropped=cropped), crop_file(path, self._cropper, cropped)
        )

    def close(self) -> None:
        self._cropper.close()
        self._lip_cropper.close()
        self._recordings.close()

    def _of_events(self, path: Path) -> Clip:
        if not self._reads_events:
            raise UserError(f"{path} holds events, which this model does not read. Give it a video.")
        return Clip(events=read_event_file(path))
