import numpy as np
import pytest

from avsrbench import Clip, Hypothesis, Recognizer
from avsrbench.decoding.decoder import Decoder
from avsrbench.journal import Journal

IDS = [str(number) for number in range(100)]


class Echo(Recognizer):
    batch_frames = 8

    def __init__(self, fail_on=None):
        super().__init__("ao")
        self.batches, self.fail_on = [], fail_on

    def decode(self, clips):
        if len(self.batches) == self.fail_on:
            raise KeyboardInterrupt
        self.batches.append(len(clips))
        return [Hypothesis(str(clip.audio[0])) for clip in clips]


def decode(folder, model, fingerprint="model"):
    decoder = Decoder(lambda: model, Journal(folder / "journal", fingerprint))
    runs, found = decoder(IDS, lambda id: Clip(audio=np.full(1280, int(id) % 10, np.int16)))
    assert [found[id]["text"] for id in IDS] == [id[-1] for id in IDS]
    return runs


def test_equal_clips_are_decoded_once_in_full_batches(tmp_path):
    [run] = decode(tmp_path, model := Echo())
    assert (model.batches, run["clip_seconds"]) == ([4, 4, 2], pytest.approx(0.8))


def test_an_interruption_loses_one_batch_and_each_run_is_recorded(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        decode(tmp_path, Echo(fail_on=1))
    runs = decode(tmp_path, model := Echo())
    assert (model.batches, [run["clip_seconds"] for run in runs]) == ([4, 2], pytest.approx([0.32, 0.48]))
    assert decode(tmp_path, None) == runs  # not even loaded


def test_a_clip_past_the_models_own_limit_is_excluded_and_the_rest_are_decoded(tmp_path):
    model = Echo()
    model.longest_seconds = 2
    decoder = Decoder(lambda: model, Journal(tmp_path / "journal", "model"))
    _, found = decoder(["3", "1"], lambda id: Clip(audio=np.ones(16_000 * int(id), np.int16)))
    assert "lasts 3 s; the limit is 2 s" in found["3"]["excluded"] and found["1"]["text"] == "1"


def test_another_model_starts_afresh(tmp_path):
    decode(tmp_path, Echo())
    decode(tmp_path, model := Echo(), fingerprint="other beam")
    assert sum(model.batches) == 10
