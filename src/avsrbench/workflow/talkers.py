"""Crops the face that speaks, in a scene with several."""

from dataclasses import replace
from pathlib import Path

from avsrbench.crops.cropper import Crop, Cropper
from avsrbench.faces.pipelines import FacePipeline
from avsrbench.records import Utterance
from avsrbench.speakers.finder import SpeakerFinder


class TalkerCropper(Cropper):
    def __init__(self, stride: int, faces: FacePipeline, weights: Path) -> None:
        super().__init__(stride, faces)
        self._finder = SpeakerFinder(weights, faces)

    def __call__(self, utterance: Utterance) -> Crop:
        self._recordings.open(utterance)  # one that is too long is refused before its faces are watched
        guided, found = self._finder.talker(utterance)
        crop = super().__call__(guided)
        return replace(crop, quality=crop.quality | found)

    def close(self) -> None:
        super().close()
        self._finder.close()
