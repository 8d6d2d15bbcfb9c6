"""Whisper and wav2vec2 with their real weights, on synthetic speech."""

import numpy as np
import pytest
import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from avsrbench import Clip, load_recognizer
from avsrbench.downloads import obtain
from avsrbench.errors import UserError
from avsrbench.recognizers import family_named
from avsrbench.scoring.text import normalise
from tests.support.speech import say

CHECKPOINTS = {"whisper": "openai/whisper-tiny", "wav2vec2": "facebook/wav2vec2-base-960h"}
SENTENCES = ["place white with green", "please", "green again please"]


@pytest.fixture(scope="module", params=CHECKPOINTS)
def model(request):
    return load_recognizer(request.param, checkpoint=CHECKPOINTS[request.param])


def test_the_version_stands_for_these_hypotheses_alone_and_in_a_batch(model):
    clips = [Clip(audio=say(sentence)) for sentence in SENTENCES]
    together, [alone] = model.transcribe(clips), model.transcribe(clips[1:2])
    assert [family_named(name).version for name in CHECKPOINTS] == [1, 1]
    assert [normalise(best.text) for best in together] == SENTENCES
    assert alone.tokens == together[1].tokens
    assert alone.score == pytest.approx(together[1].score, abs=1e-2) and alone.score < 0


def test_less_than_a_frame_decodes(model):
    [brief] = model.transcribe([Clip(audio=say("please")[4000:4100])])
    assert np.isfinite(brief.score)


def test_wav2vec2_scores_as_transformers_does():
    folder, audio = obtain(CHECKPOINTS["wav2vec2"]), say(SENTENCES[0])
    processor = Wav2Vec2Processor.from_pretrained(folder)
    with torch.inference_mode():
        inputs = processor(audio / 32768, sampling_rate=16000, return_tensors="pt")
        scores, units = Wav2Vec2ForCTC.from_pretrained(folder)(**inputs).logits[0].log_softmax(-1).max(-1)
    [best] = load_recognizer("wav2vec2", checkpoint=folder).transcribe([Clip(audio=audio)])
    assert (best.text, best.score) == (processor.decode(units), pytest.approx(scores.sum().item(), abs=1e-2))


def test_whisper_with_a_beam_hears_past_thirty_seconds():
    model = load_recognizer("whisper", checkpoint=CHECKPOINTS["whisper"], beam=3)
    long = np.concatenate([say(SENTENCES[0]), np.zeros(29 * 16000, np.int16), say(SENTENCES[2])])
    whole, short = model.transcribe([Clip(audio=long), Clip(audio=say("please"))])
    assert [normalise(best.text) for best in (whole, short)] == [f"{SENTENCES[0]} {SENTENCES[2]}", "please"]
    assert not whole.truncated and max(whole.tokens) < 50257 and -10 < short.score < 0


def test_a_checkpoint_of_the_other_family_says_what_it_is():
    with pytest.raises(UserError, match=r"is a whisper model\. Expected a wav2vec2"):
        load_recognizer("wav2vec2", checkpoint=CHECKPOINTS["whisper"])
