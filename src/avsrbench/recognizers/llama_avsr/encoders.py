"""From clips to the vectors that stand for them in Llama's prompt."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperFeatureExtractor
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from avsrbench.recognizers.auto_avsr.inputs import PREPROCESSING
from avsrbench.recognizers.av_hubert.inputs import batch_inputs
from avsrbench.recognizers.av_hubert.network import Encoder
from avsrbench.records import SAMPLE_RATE, Clip, fit_audio

_TRANSFORMS = PREPROCESSING["auto_avsr"]  # Llama-AVSR took them over
_WHISPER_RATE, _FEWEST_WHISPER_OUTPUTS = 50, 25
_CPU_WINDOWS_AT_ONCE, _GPU_WINDOWS_AT_ONCE = 1, 16


class Projector(nn.Sequential):
    """Turns each `stacking` consecutive frames into one vector of Llama's width."""

    def __init__(self, encoder_width: int, stacking: int, hidden: int, width: int) -> None:
        super().__init__(nn.Linear(encoder_width * stacking, hidden), nn.ReLU(), nn.Linear(hidden, width))
        self.stacking = stacking

    def project(self, sequences: Sequence[Tensor]) -> list[Tensor]:
        """An incomplete last group is dropped."""
        counts = [len(frames) // self.stacking for frames in sequences]
        whole = torch.cat([frames[: count * self.stacking] for frames, count in zip(sequences, counts, strict=True)])
        return list(self(whole.reshape(sum(counts), -1)).split(counts))


class AudioBranch(nn.Module):
    def __init__(self, encoder: WhisperEncoder, projector: Projector) -> None:
        super().__init__()
        self.encoder, self.projector = encoder, projector
        self.log_mel = WhisperFeatureExtractor(feature_size=encoder.config.num_mel_bins)

    def forward(self, clips: Sequence[Clip]) -> list[Tensor]:
        """Whisper hears 30 s at most, so a longer clip is encoded window by window."""
        sounds = [_standardised_sound(clip) for clip in clips]
        windows = [sound.split(self.log_mel.n_samples) for sound in sounds]
        encoded = self._encode([window.numpy() for of_clip in windows for window in of_clip])
        outputs = encoded.split([len(of_clip) for of_clip in windows])
        return self.projector.project(
            [output.flatten(0, 1)[: self._kept(len(sound))] for output, sound in zip(outputs, sounds, strict=True)]
        )

    def _encode(self, windows: list[np.ndarray]) -> Tensor:
        device, dtype = self.encoder.device, self.encoder.dtype
        mels = self.log_mel(windows, sampling_rate=SAMPLE_RATE, return_tensors="pt", device=str(device)).input_features
        parts = mels.split(_GPU_WINDOWS_AT_ONCE if device.type == "cuda" else _CPU_WINDOWS_AT_ONCE)
        return torch.cat([self.encoder(part.to(device, dtype)).last_hidden_state for part in parts])

    def _kept(self, samples: int) -> int:
        # In float32, as the official code counts. For some lengths that is one fewer than the exact number.
        spoken = int(np.float32(samples) / SAMPLE_RATE * _WHISPER_RATE)
        return max(spoken, _FEWEST_WHISPER_OUTPUTS, self.projector.stacking)


class VideoBranch(nn.Module):
    def __init__(self, encoder: Encoder, projector: Projector) -> None:
        super().__init__()
        self.encoder, self.projector = encoder, projector

    def forward(self, clips: Sequence[Clip]) -> list[Tensor]:
        videos = [self._whole_groups(clip.video) for clip in clips if clip.video is not None]
        weight = self.encoder.fusion.weight
        inputs = batch_inputs(list(map(Clip, videos)), str(weight.device), weight.dtype, _TRANSFORMS.grey_gain)
        encoded = self.encoder(inputs)
        return self.projector.project([frames[: len(video)] for frames, video in zip(encoded, videos, strict=True)])

    def _whole_groups(self, video: np.ndarray) -> np.ndarray:
        """Cut before the encoder, as in training. A clip shorter than one group repeats its last frame."""
        stacking = self.projector.stacking
        return video.take(range(max(1, len(video) // stacking) * stacking), axis=0, mode="clip")


def _standardised_sound(clip: Clip) -> Tensor:
    assert clip.audio is not None
    audio = clip.audio if clip.video is None else fit_audio(clip.audio, len(clip.video))
    sound = torch.from_numpy(audio.astype(np.float32)) / 32768
    return functional.layer_norm(sound, sound.shape, eps=_TRANSFORMS.audio_eps)
