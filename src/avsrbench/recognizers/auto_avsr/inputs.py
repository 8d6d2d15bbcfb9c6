"""From clips to what the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from avsrbench.networks.resnet import standardised_centre
from avsrbench.recognizers.auto_avsr.network import Inputs
from avsrbench.recognizers.auto_avsr.sizes import Sizes
from avsrbench.records import SAMPLES_PER_FRAME, Clip, fit_audio


@dataclass(frozen=True)
class Preprocessing:
    """Where the two official repositories differ."""

    grey_gain: float
    audio_eps: float
    cut_to_shorter: bool  # otherwise the audio is cut or padded to the video


PREPROCESSING = {
    # Its weights of red, green and blue add up to 0.9999.
    "auto_avsr": Preprocessing(grey_gain=0.9999, audio_eps=1e-8, cut_to_shorter=False),
    # It has no epsilon. This one changes nothing but keeps silence finite.
    "vsrml": Preprocessing(grey_gain=1.0, audio_eps=1e-30, cut_to_shorter=True),
}


def batch_inputs(
    clips: Sequence[Clip], sizes: Sizes, device: str, preprocessing: Preprocessing = PREPROCESSING["auto_avsr"]
) -> Inputs:
    """The clips hold just the streams of one modality."""
    videos, sounds, lengths = [], [], []
    for clip in clips:
        frames = _frames(clip, preprocessing)
        lengths.append(frames)
        if clip.video is not None:
            videos.append(_video(_tensor(clip.video[:frames], device), sizes, preprocessing))
        if clip.audio is not None:
            audio = clip.audio if clip.video is None else fit_audio(clip.audio, frames)
            sounds.append(_audio(_tensor(audio, device), frames, preprocessing))
    return Inputs(
        pad_sequence(videos, batch_first=True) if videos else None,
        pad_sequence(sounds, batch_first=True) if sounds else None,
        torch.tensor(lengths, device=device),
    )


def _frames(clip: Clip, preprocessing: Preprocessing) -> int:
    counts = [] if clip.video is None else [len(clip.video)]
    if clip.audio is not None and (clip.video is None or preprocessing.cut_to_shorter):
        counts.append(max(1, len(clip.audio) // SAMPLES_PER_FRAME))
    return min(counts)


def _tensor(values: np.ndarray, device: str) -> Tensor:
    # A copy, since torch takes neither read-only nor reversed arrays.
    return torch.from_numpy(values.copy()).to(device).float()


def _video(video: Tensor, sizes: Sizes, preprocessing: Preprocessing) -> Tensor:
    centre = standardised_centre(video.mul_(preprocessing.grey_gain), sizes.video_crop)
    if sizes.video_shrink > 1:
        centre = functional.avg_pool2d(centre, sizes.video_shrink)
    return centre - centre.mean(0) if sizes.subtract_mean_frame else centre


def _audio(audio: Tensor, frames: int, preprocessing: Preprocessing) -> Tensor:
    standardised = functional.layer_norm(audio / 32768, audio.shape, eps=preprocessing.audio_eps)
    return functional.pad(standardised, (0, frames * SAMPLES_PER_FRAME - len(audio)))  # a negative pad cuts
