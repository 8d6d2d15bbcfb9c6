"""PocketSphinx as a model. It runs in an environment of its own, which needs only `pip install pocketsphinx`."""

import json
import sys
import wave
from pathlib import Path

from pocketsphinx import Decoder

manifest, hypotheses = map(Path, sys.argv[1:])
decoder = Decoder(samprate=16_000)
with hypotheses.open("w", encoding="utf-8") as output:
    for clip in map(json.loads, manifest.read_text(encoding="utf-8").splitlines()):
        with wave.open(clip["audio"]) as sound:
            samples = sound.readframes(sound.getnframes())
        decoder.reinit_feat()  # forgets the last clip's noise, so that the order of the clips cannot matter
        decoder.start_utt()
        decoder.process_raw(samples, full_utt=True)
        decoder.end_utt()
        best = decoder.hyp()
        print(json.dumps({"id": clip["id"], "text": best.hypstr if best else ""}), file=output)
