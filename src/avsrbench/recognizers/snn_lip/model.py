"""SNN-Lip as a recogniser and as a training task."""

from avsrbench.recognizers.event_baselines.recognizer import Baseline
from avsrbench.recognizers.event_baselines.task import BaselineTask
from avsrbench.recognizers.snn_lip import PRESETS
from avsrbench.recognizers.snn_lip.encoder import SpikingEncoder


class SnnLip(Baseline):
    family, encoder = "snn_lip", SpikingEncoder
    batch_clips = 1  # kernels round differently for each batch size, and one flipped spike changes all that follows


class SnnLipTask(BaselineTask):
    encoder, presets = SpikingEncoder, PRESETS
