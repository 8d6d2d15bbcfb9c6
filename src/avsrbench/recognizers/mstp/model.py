"""MSTP as a recogniser and as a training task."""

from avsrbench.recognizers.event_baselines.recognizer import Baseline
from avsrbench.recognizers.event_baselines.task import BaselineTask
from avsrbench.recognizers.mstp import PRESETS
from avsrbench.recognizers.mstp.encoder import MstpEncoder


class Mstp(Baseline):
    family, encoder = "mstp", MstpEncoder


class MstpTask(BaselineTask):
    encoder, presets = MstpEncoder, PRESETS
