from dataclasses import replace

import numpy as np
import pytest
import torch

from avsrbench import Clip, load_recognizer
from avsrbench.errors import UnreadableError, UserError
from avsrbench.events.flow import FLOW_SHAPE
from avsrbench.events.simulation import events_of_counts
from avsrbench.networks.checkpoints import read_checkpoint
from avsrbench.recognizers import family_named
from avsrbench.recognizers.lipsflow.learned import learned_events
from avsrbench.recognizers.lipsflow.presets import PRESETS
from avsrbench.recognizers.lipsflow.task import FROZEN, PRETRAINING, WHOLE, LipsFlowTask
from avsrbench.training import train, trained_on, training_settings
from avsrbench.training.task import Batch
from tests.support.lips import text_model, toy_example, toy_lips

TEXTS = ["red green", "blue white red", "white", "green blue"]
CLIPS = [Clip(lips=toy_lips(text)) for text in TEXTS]
SPEAKERS = ["a", "b", "a", "b"]
WITHOUT_EXTRAS = {"speaker_weight": 0, "sentence_weight": 0}


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return text_model(tmp_path_factory.mktemp("bert"))


def task_with(bert, **given):
    torch.manual_seed(0)
    settings = training_settings("lipsflow", {"preset": "tiny", **given}, "test")
    return LipsFlowTask("vo", TEXTS, settings, {"embeddings": bert, "sentence_encoder": bert}, "cpu")


def train_in(folder, bert, copies=(0, 1), **given):
    """Each text twice, so that validation takes none away."""
    examples = [toy_example(text, who, number) for text, who in zip(TEXTS, SPEAKERS, strict=True) for number in copies]
    settings = {"preset": "tiny", "embeddings": str(bert), "sentence_encoder": str(bert), "batch_clips": 4} | given
    paths = {name: folder / name for name in ("checkpoint", "curve_csv", "curve_png", "state")}
    train("lipsflow", "vo", examples, settings, **paths, device="cpu")
    return paths["checkpoint"]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory, bert):
    return train_in(tmp_path_factory.mktemp("lipsflow"), bert, epochs=20)


@pytest.mark.parametrize(
    "variant",
    [
        {"input": "rgb", "decoder": "autoregressive"},
        {"input": "concat", "decoder": "autoregressive"},
        {"input": "cross_attention", "decoder": "autoregressive"},
        {"input": "cross_attention", "decoder": "diffusion"},
        {"input": "cross_attention"},
        {"decoder": "direct", **WITHOUT_EXTRAS},
        WITHOUT_EXTRAS,
        {"sentence_weight": 0},
        {"vocabulary": "all", "stages": 2, "augment": True},
    ],
    ids=lambda variant: "-".join(f"{name}={value}" for name, value in variant.items()),
)
def test_each_variant_overfits_a_few_clips(bert, variant):
    """It stops as soon as it has. Most need two or three rounds, so the limit leaves a wide margin."""
    task = task_with(bert, **variant)
    clips, optimizer = list(map(task.prepared, CLIPS)), torch.optim.Adam(task.network.parameters(), 5e-3)
    *earlier, last = task.stages(task.settings)
    for stage in [*earlier, *[last] * 20]:
        task.network.train().requires_grad_(True)
        for module in stage.frozen:
            module.eval().requires_grad_(False)
        for _ in range(15):
            optimizer.zero_grad()
            task.losses(Batch(clips, TEXTS, SPEAKERS), stage.name)["loss"].backward()
            optimizer.step()
        task.network.eval()
        with torch.no_grad():
            if (found := task.transcribe(clips, WHOLE)) == TEXTS:
                break
    assert found == TEXTS


def test_the_trainers_two_stages_overfit_a_few_clips(tmp_path, bert):
    trained = train_in(tmp_path, bert, stages=2, epochs=32, learning_rate=0.01)
    model = load_recognizer("lipsflow", checkpoint=trained)
    assert [best.text for best in model.transcribe(CLIPS)] == TEXTS


@pytest.mark.parametrize(
    ("input", "decoder"),
    [("events", "flow"), ("rgb", "direct"), ("concat", "autoregressive"), ("cross_attention", "diffusion")],
)
def test_the_papers_recipe_takes_odd_batches_in_bfloat16(monkeypatch, bert, input, decoder):
    narrow = replace(PRESETS["tiny"].sizes, factors=(2, 2, 5))
    monkeypatch.setitem(PRESETS, "compact", replace(PRESETS["compact"], sizes=narrow))
    task, frame = task_with(bert, preset="compact", input=input, decoder=decoder), Clip(lips=CLIPS[0].lips[:1])
    mixed = Batch([CLIPS[2], frame, frame], ["white", "", "red " * 99], ["a", "b", ""], done=0.1)
    for batch, stage in [(mixed, PRETRAINING), (mixed, WHOLE), (Batch([frame], [""], ["a"]), WHOLE)]:
        with torch.autocast("cpu", torch.bfloat16):
            loss = task.losses(batch, stage)["loss"]
        loss.backward()
    assert all(value.grad.isfinite().all() for value in task.network.front_end.parameters())
    task.network.eval()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        assert len(task.transcribe(mixed.clips, WHOLE)) == 3


def test_a_model_has_seen_the_clips_of_its_front_end(tmp_path, bert, checkpoint):
    later = train_in(tmp_path, bert, copies=[2], epochs=1, front_end=str(checkpoint), **WITHOUT_EXTRAS)
    assert trained_on(later) == {f"{text} {number}" for text in TEXTS for number in range(3)}


def test_only_a_fresh_encoder_is_guided(bert, checkpoint):
    def guided(task, stage):
        task.network.eval()
        early, late = (task.losses(Batch(CLIPS, TEXTS, SPEAKERS, done), stage)["ctc_loss"] for done in (0, 1))
        return bool(early != late)

    task = task_with(bert, stages=2, **WITHOUT_EXTRAS)
    given = LipsFlowTask("vo", TEXTS, task.settings, {"embeddings": bert, "front_end": checkpoint}, "cpu")
    assert [guided(task, PRETRAINING), guided(task, FROZEN), guided(given, FROZEN)] == [True, False, True]


def test_a_given_front_end_is_frozen_and_needs_no_pretraining(bert, checkpoint):
    settings = training_settings("lipsflow", {"preset": "tiny", "stages": 2, "epochs": 40, **WITHOUT_EXTRAS}, "test")
    files = {"embeddings": bert, "front_end": checkpoint}
    task = LipsFlowTask("vo", TEXTS, settings, files, "cpu")
    _, frozen, whole = stages = task.stages(settings)
    assert [stage.epochs for stage in stages] == [0, 10, 20]
    assert [stage.epochs for stage in task_with(bert, **WITHOUT_EXTRAS).stages(settings)] == [10, 10, 20]
    assert frozen.learning_rate == pytest.approx(5 * whole.learning_rate)
    assert (list(frozen.frozen), list(whole.frozen)) == ([task.network.front_end], [])
    stem = "front_end.events.stem.weight"
    assert torch.equal(task.network.get_parameter(stem), read_checkpoint(checkpoint)[stem])
    with pytest.raises(UserError, match="another `preset` or `input`"):
        LipsFlowTask("vo", TEXTS, settings | {"input": "rgb"}, files, "cpu")


ENCODER = {"front_end.thresholds", "front_end.events", "conformer"}
GENERATION = ENCODER | {"speaker", "length.share", "decoder"}


@pytest.mark.parametrize(
    ("loss", "reached"),
    [
        ("ctc", ENCODER | {"ctc"}),
        ("length", ENCODER | {"length.share", "length.classes"}),
        ("alignment", ENCODER | {"length.share"}),
        ("speaker", {"front_end.thresholds", "front_end.events", "speaker"}),
        ("path", GENERATION),
        ("token", GENERATION | {"lexicon.phi", "lexicon.log_tau"}),
        ("sentence", GENERATION | {"lexicon.phi", "lexicon.log_tau"}),
    ],
)
def test_each_loss_reaches_just_its_parts(bert, checkpoint, loss, reached):
    task = task_with(bert)
    task.network.load_state_dict(read_checkpoint(checkpoint))  # some weights start at zero, and pass nothing back
    task.losses(Batch(CLIPS, TEXTS, SPEAKERS), WHOLE)[f"{loss}_loss"].backward()
    moved = [name for name, value in task.network.named_parameters() if value.grad is not None and value.grad.any()]
    parts = GENERATION | {"ctc", "length.classes", "lexicon.phi", "lexicon.log_tau"}
    assert {part for part in parts if any(name.startswith(part) for name in moved)} == reached
    assert all(value.grad is None for value in task.sentence_loss._encoder.parameters())


@pytest.mark.parametrize("steps", [1, 2, 4, 10])
def test_a_trained_model_reads_alone_what_it_reads_in_a_batch(checkpoint, steps):
    model = load_recognizer("lipsflow", checkpoint=checkpoint, steps=steps)
    together = model.transcribe(CLIPS)
    assert [best.text for best in together] == TEXTS
    for clip, best in zip(CLIPS, together, strict=True):
        [alone] = model.transcribe([clip])
        assert alone.tokens == best.tokens
        np.testing.assert_allclose(alone.speaker, best.speaker, atol=1e-4)


def test_the_ctc_head_has_no_say_in_decoding(checkpoint):
    model = load_recognizer("lipsflow", checkpoint=checkpoint, precision="bfloat16")
    del model.network.ctc
    assert [best.text for best in model.transcribe(CLIPS)] == TEXTS


def test_its_own_events_read_like_the_lips_that_they_came_from(checkpoint):
    model, events = load_recognizer("lipsflow", checkpoint=checkpoint), learned_events(checkpoint)(CLIPS[1])
    assert (events.width, events.height, events.microseconds) == (32, 16, 13 * 40_000)
    as_sensor = replace(events, x=events.x * 4, y=events.y * 4, width=128, height=64)
    from_events, from_lips = model.transcribe([Clip(events=as_sensor), CLIPS[1]])
    assert from_events.text == TEXTS[1]
    np.testing.assert_allclose(from_events.speaker, from_lips.speaker, atol=1e-4)


def test_one_frame_no_events_and_a_mirrored_view_are_decoded(checkpoint):
    mirrored = Clip(lips=CLIPS[0].lips[:, :, ::-1])
    silent = events_of_counts(torch.zeros(1, 128, 128, dtype=torch.int8))
    model = load_recognizer("lipsflow", checkpoint=checkpoint)
    for best in model.transcribe([Clip(lips=CLIPS[0].lips[:1]), Clip(events=silent), mirrored]):
        assert np.linalg.norm(best.speaker) == pytest.approx(1, abs=1e-3)


def test_mistakes_are_named(tmp_path, bert):
    both = train_in(tmp_path, bert, epochs=1, input="concat", decoder="autoregressive", **WITHOUT_EXTRAS)
    with pytest.raises(UserError, match="takes no `steps`"):
        load_recognizer("lipsflow", checkpoint=both, steps=4)
    events = events_of_counts(torch.ones(40, 128, 128, dtype=torch.int8))
    with pytest.raises(UserError, match="reads video frames"):
        load_recognizer("lipsflow", checkpoint=both).transcribe([Clip(events=events)])
    torch.save({"ctc.ctc_lo.weight": torch.zeros(1)}, tmp_path / "other.pth")
    with pytest.raises(UserError, match=r"an Auto-AVSR checkpoint .* not a LipsFlow model"):
        load_recognizer("lipsflow", checkpoint=tmp_path / "other.pth")


def test_clips_that_cannot_be_read_are_refused(bert, checkpoint):
    model, lips = load_recognizer("lipsflow", checkpoint=checkpoint), CLIPS[0].lips
    with pytest.raises(UserError, match="flow holds values that are not finite"):
        model.transcribe([Clip(lips=lips, flow=np.full((len(lips) - 1, *FLOW_SHAPE), np.nan))])
    square = events_of_counts(torch.ones(1, 128, 128, dtype=torch.int8))
    with pytest.raises(UnreadableError, match=r"lasts 10 s; the limit is 9\.38 s"):
        model.check_length(Clip(events=replace(square, width=2048, height=2048, microseconds=10_000_000)))
    task = task_with(bert, **WITHOUT_EXTRAS)
    with pytest.raises(UserError, match="pictures of one size"):
        task.losses(Batch([CLIPS[0], Clip(events=square)], TEXTS[:2], SPEAKERS[:2]), WHOLE)


def test_golden_losses(bert):
    """If these change, so do users' hypotheses and models: raise the family's version with them."""
    task = task_with(bert)
    task.network.eval()
    losses = task.losses(Batch(CLIPS, TEXTS, SPEAKERS), WHOLE)
    found = [losses[f"{name}_loss"].item() for name in ("ctc", "length", "speaker")]
    assert (family_named("lipsflow").version, found) == ("1.1", pytest.approx([4.398, 2.953, 5.688], rel=1e-2))
