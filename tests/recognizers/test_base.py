"""What every recogniser inherits: batching, recovery from lack of memory, flags and measurements."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from avsrbench import Clip, Hypothesis, Recognizer
from avsrbench.errors import UserError
from avsrbench.events.flow import FLOW_SHAPE
from avsrbench.networks.devices import torch_dtype
from avsrbench.records import Events, repeats_itself


def blank(frames):
    return Clip(video=np.zeros((frames, 96, 96), np.uint8))


class FrameCounter(Recognizer):
    def __init__(self, room=10**6, error=None):
        super().__init__("vo")
        self.room, self.error, self.attempts = room, error or MemoryError(), []

    def decode(self, clips):
        self.attempts.append(len(clips) * len(clips[0].video))
        if self.attempts[-1] > self.room:
            raise self.error
        return [Hypothesis(str(len(clip.video))) for clip in clips]


def allocation_failure():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(1 << 60, dtype=torch.uint8)
    return caught.value


@pytest.mark.parametrize("error", [MemoryError(), torch.OutOfMemoryError("CUDA out of memory."), allocation_failure()])
def test_batches_shrink_for_good_after_running_out_of_memory(error):
    model, lengths = FrameCounter(room=70, error=error), [10, 30, 20, 30, 5, 25, 30]
    assert [found.text for found in model.transcribe(list(map(blank, lengths)))] == list(map(str, lengths))
    assert max(model.attempts) > 70 >= model.batch_frames
    model.attempts.clear()
    model.transcribe(list(map(blank, lengths)))
    assert max(model.attempts) <= 70


class Keeper(Recognizer):
    reads_events = True

    def decode(self, clips):
        [self.clip] = clips
        return [Hypothesis("")]


def seen_by_a_model_of_events(**streams):
    model = Keeper("vo")
    model.transcribe([Clip(**streams)])
    return model.clip


def events(t=(0, 999), x=(0, 127), microseconds=1000):
    return Events(np.array(t), np.array(x), np.zeros(len(t), int), np.ones(len(t), int), 128, 128, microseconds)


def test_a_model_of_events_gets_lips_or_events_and_nothing_else():
    lips, flow, video = np.ones((3, 64, 128), np.uint8), np.ones((2, *FLOW_SHAPE), np.float16), blank(5).video
    clip = seen_by_a_model_of_events(lips=lips, flow=flow, video=video, audio=np.ones(9, np.int16))
    assert (clip.lips is lips, clip.flow is flow, clip.video, clip.audio) == (True, True, None, None)
    assert seen_by_a_model_of_events(video=video).lips.shape == (5, 64, 128)
    assert seen_by_a_model_of_events(events=events(), video=video).lips is None


@pytest.mark.parametrize(
    ("streams", "message"),
    [
        ({}, "needs lips, events or video"),
        ({"lips": blank(3).video}, "T x 64 x 128"),
        ({"lips": np.zeros((3, 64, 128), np.uint8), "flow": np.zeros((3, *FLOW_SHAPE))}, "flow of 3 lip crops"),
        ({"events": events(t=(0, 1000))}, "The t of .* between 0 and 999"),
        ({"events": events(x=(-1, 5))}, "The x of"),
        ({"events": events(x=(1,))}, "equally long"),
        ({"events": events(microseconds=0)}, "above zero"),
    ],
)
def test_a_model_of_events_refuses_a_malformed_clip(streams, message):
    with pytest.raises(UserError, match=message):
        seen_by_a_model_of_events(**streams)


def test_one_clip_that_does_not_fit_is_explained():
    with pytest.raises(UserError, match=r"One clip of 2\.0 s does not fit"):
        FrameCounter(room=40).transcribe([blank(50), blank(5)])


def test_other_errors_are_not_retried():
    model = FrameCounter(room=0, error=RuntimeError("shapes differ"))
    with pytest.raises(RuntimeError, match="shapes differ"):
        model.transcribe([blank(5), blank(5)])
    assert model.attempts == [10]


@pytest.mark.parametrize("returned", [[], ["plain text"]])
def test_a_decode_that_breaks_its_contract_is_named(returned):
    model = FrameCounter()
    model.decode = lambda clips: returned
    with pytest.raises(UserError, match=r"FrameCounter\.decode must return one Hypothesis"):
        model.transcribe([blank(1)])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", False),
        ("no no no that is not it", False),
        ("i think i think so", False),
        ("it costs 1000000000", False),
        ("and the the the the the the", True),
        ("Thank you. Thank you, thank you!", True),
        ("so we went on and we went on and we went on and", True),
        ("he sang lalalalalala", True),
    ],
)
def test_loops_are_flagged_in_any_family(text, expected):
    model = FrameCounter()
    model.decode = lambda clips: [Hypothesis(text)]
    assert model.transcribe([blank(1)])[0].repeats is repeats_itself(text) is expected


def test_parameters_are_found_in_holders_and_counted_once():
    model = FrameCounter()
    assert model.parameter_count is None
    model.first = torch.nn.Linear(3, 2)
    model.pipeline = SimpleNamespace(parts=[model.first, torch.nn.Linear(4, 1, bias=False)])
    assert model.parameter_count == 8 + 4


def test_peak_memory_is_in_bytes_and_measuring_needs_no_torch():
    program = """
import sys, numpy
from avsrbench import Recognizer
model = type("Model", (Recognizer,), {"decode": None})("vo")
before = model.peak_memory()
numpy.ones(100_000_000, "uint8")
assert 80e6 < model.peak_memory() - before < 120e6
assert model.device_name and model.parameter_count is None and "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_float32_is_not_tf32():
    torch.backends.cudnn.allow_tf32 = True
    assert torch_dtype("float32") is torch.float32
    assert not torch.backends.cudnn.allow_tf32
    assert not torch.backends.cuda.matmul.allow_tf32


def test_recognisers_import_no_library_of_other_stages():
    """So that decoding runs on a GPU machine that has little besides torch and transformers."""
    program = """
import pkgutil, sys
from avsrbench.recognizers import families
for family in sorted(families().values(), key=lambda family: family.reads_events):
    pkgutil.resolve_name(family.recognizer)
    assert family.reads_events or "cv2" not in sys.modules  # for optical flow
print(*sys.modules.keys() & {"ai_edge_litert", "av", "jiwer", "snakemake"})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
