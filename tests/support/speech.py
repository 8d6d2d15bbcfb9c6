"""Whole sentences in the demo's vocabulary, spoken by a Piper voice."""

import json
from functools import cache

import numpy as np
import onnxruntime

from avsrbench.demo.lexicon import PRONUNCIATIONS
from avsrbench.downloads import hub_file

VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@cache
def voice():
    ids = json.loads(hub_file(VOICE[0], f"{VOICE[1]}.json").read_text(encoding="utf-8"))["phoneme_id_map"]
    return ids, onnxruntime.InferenceSession(hub_file(*VOICE))


@cache
def say(sentence):
    """As int16 at 16 kHz."""
    ids, model = voice()
    symbols = [ids[symbol][0] for symbol in "_".join(f"^{' '.join(map(PRONUNCIATIONS.get, sentence.split()))}.$")]
    inputs = {"input": [symbols], "input_lengths": [len(symbols)], "scales": np.float32([0, 1, 0])}
    sound = model.run(None, inputs)[0].ravel()
    length = len(sound) * 16_000 // 22_050
    return np.pad(np.fft.irfft(np.fft.rfft(sound), length) * 20_000, 3200).astype(np.int16)
