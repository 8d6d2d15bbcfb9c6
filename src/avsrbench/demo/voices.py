"""Speaks the vocabulary with two Piper voices, both trained on public-domain recordings."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from avsrbench.demo.lexicon import PRONUNCIATIONS
from avsrbench.downloads import hub_file
from avsrbench.textfiles import read_text

VOICES = {"female": "ljspeech", "male": "john"}
VOICE_RATE = 22_050

_PACES = {"ljspeech": 0.8, "john": 0.75}  # words spoken alone are slow, and six must fit in GRID's three seconds
_LONGEST = 0.55  # seconds; what lasts longer is a drawn-out final hiss
_LOUDNESS = 3000  # root mean square, on the scale of int16


def record_vocabulary(output: Path) -> None:
    words = {f"{gender}/{word}": sound for gender, voice in VOICES.items() for word, sound in _speak(voice)}
    with output.open("wb") as file:
        np.savez(file, allow_pickle=False, **words)


def _speak(voice: str) -> Iterator[tuple[str, np.ndarray]]:
    import onnxruntime

    name = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
    ids = json.loads(read_text(hub_file("rhasspy/piper-voices", f"{name}.json")))["phoneme_id_map"]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hub_file("rhasspy/piper-voices", name), options, ["CPUExecutionProvider"])
    scales = np.array([0, _PACES[voice], 0], np.float32)  # no noise in the sound or its timing, so every run agrees
    for word, sounds in PRONUNCIATIONS.items():
        symbols = [ids[symbol][0] for symbol in "_".join(f"^{sounds}.$")]
        inputs = {"input": np.array([symbols]), "input_lengths": np.array([len(symbols)]), "scales": scales}
        yield word, _trimmed(model.run(None, inputs)[0].ravel())


def _trimmed(sound: np.ndarray) -> np.ndarray:
    """Without the silence around it, and at a common loudness."""
    envelope = np.convolve(np.abs(sound), np.ones(VOICE_RATE // 100), "same")
    audible = np.flatnonzero(envelope > 0.03 * envelope.max())
    # A voice may breathe or click well after the word, so only the stretch with the most sound is kept.
    stretches = np.split(audible, np.flatnonzero(np.diff(audible) > 0.15 * VOICE_RATE) + 1)
    word = max(stretches, key=lambda stretch: envelope[stretch].sum())
    sound = sound[word[0] : word[-1]][: round(_LONGEST * VOICE_RATE)]
    return np.clip(sound * _LOUDNESS / sound.std(), -32767, 32767).astype(np.int16)
