import math
import pkgutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from avsrbench import Clip, load_recognizer
from avsrbench.errors import UserError
from avsrbench.networks.trained import read_description
from avsrbench.recognizers import family_named
from avsrbench.recognizers.event_baselines import Voxels
from avsrbench.recognizers.event_baselines.voxels import voxel_grids
from avsrbench.recognizers.snn_lip.neurons import Neurons, Synapses
from avsrbench.records import Events
from avsrbench.training import Example, train, training_settings
from avsrbench.training.mixing import Mixing
from avsrbench.training.task import Batch
from tests.training.toy import outputs_in

FAMILIES = ("mstp", "snn_lip")
WORDS = ("bin", "lay", "set")
SENTENCES = ("bin lay", "lay set bin", "set", "set bin", "lay bin set", "bin set lay", "lay")


def events_at(points, microseconds, size=128):
    t, x, y, p = np.array(points, np.int64).reshape(-1, 4).T
    return Events(
        t.astype(np.uint32), x.astype(np.uint16), y.astype(np.uint16), p.astype(np.uint8), size, size, microseconds
    )


def sensed(word, seed):
    """Each word is a burst of events in stripes of its own."""
    random = np.random.default_rng(seed)
    microseconds = int(random.integers(200_000, 400_000))
    t, (x, y) = np.sort(random.integers(0, microseconds, 2000)), random.integers(0, 128, (2, 2000))
    p = {"bin": x // 8, "lay": y // 8, "set": x // 8 + y // 8}[word] % 2
    return Clip(events=events_at(np.stack([t, x, y, p], 1), microseconds))


def filmed(text, seed):
    """Each word is a pattern of stripes that fades in and out."""
    rows, columns = np.mgrid[:64, :128] // 8
    patterns = {"bin": columns % 2, "lay": rows % 2, "set": (rows + columns) % 2}
    dots = (np.arange(64)[:, None] % 4 == 0) & (np.arange(128) % 4 == 0)  # few pixels, so few events
    shown = [level * dots * (2 * patterns[word] - 1) for word in text.split() for level in (0, 0, 30, 60, 30)]
    lips = 120 + np.array([*shown, 0 * rows, 0 * rows]) + np.random.default_rng(seed).integers(0, 3, (64, 128))
    return Clip(lips=lips.astype(np.uint8), flow=np.zeros((len(lips) - 1, 2, 2, 16, 32), np.float16))


def examples_of(make, texts):
    clips = [(text, make(text, seed)) for seed, text in enumerate(texts)]
    return [
        Example(str(n), text, round(clip.seconds * 25), (str(n),), partial(replace, clip))
        for n, (text, clip) in enumerate(clips)
    ]


def task_of(family, preset, texts, **given):
    settings = training_settings(family, {"preset": preset, **given}, "here")
    build = pkgutil.resolve_name(family_named(family).training.task)
    return build(modality="vo", texts=texts, settings=settings, files={}, device="cpu")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("make", "texts", "reads", "epochs"), [(sensed, WORDS * 3, "words", 15), (filmed, SENTENCES * 2, "sentences", 20)]
)
def test_a_few_clips_are_learned_and_read_alike_in_any_batch(tmp_path, family, make, texts, reads, epochs):
    examples, checkpoint = examples_of(make, texts), tmp_path / "model.safetensors"
    settings = {"preset": "tiny", "epochs": epochs, "batch_clips": 4, "threshold": 0.15}
    train(family, "vo", examples, settings, device="cpu", **outputs_in(tmp_path))
    assert read_description(checkpoint)["reads"] == reads

    model, clips = load_recognizer(family, checkpoint=checkpoint, device="cpu"), [item.load() for item in examples]
    assert model.simulation == {"rule": "sensor", "threshold": 0.15}
    together, alone = model.transcribe(clips), [model.transcribe([clip])[0] for clip in clips[:3]]
    assert tuple(best.text for best in together) == texts
    assert [best.score for best in alone] == pytest.approx([best.score for best in together[:3]], abs=1e-4)

    nothing = [Clip(events=events_at([], 1)), Clip(video=np.zeros((1, 96, 96), np.uint8))]
    halved = load_recognizer(family, checkpoint=checkpoint, device="cpu", precision="bfloat16")
    assert halved.transcribe([clips[0], *nothing])[0].text == texts[0]
    [other] = set(FAMILIES) - {family}
    with pytest.raises(UserError, match=f"is a model of the family {family}.*not a model of the family {other}"):
        load_recognizer(other, checkpoint=checkpoint)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("texts", [WORDS, SENTENCES])
@pytest.mark.parametrize("preset", ["small", pytest.param("full", marks=pytest.mark.slow)])
def test_gradient_reaches_every_weight_in_bfloat16_whatever_the_transcripts(family, preset, texts):
    torch.manual_seed(0)
    task, clips = task_of(family, preset, texts), [sensed("bin", 0), sensed("lay", 1), Clip(events=events_at([], 1))]
    with torch.autocast("cpu", torch.bfloat16):
        task.losses(Batch(clips, ["bin", "unheard", ""], [""] * 3, done=0.1), "all")["loss"].backward()
    without = [name for name, weight in task.network.named_parameters() if not 0 < weight.grad.abs().sum() < math.inf]
    assert without == []


@pytest.mark.parametrize("family", FAMILIES)
def test_a_clip_that_mixup_replaces_is_scored_on_its_partners_text(monkeypatch, family):
    clips, losses = [filmed("bin lay", 0), filmed("set bin", 1)], []
    monkeypatch.setattr(Mixing, "draw", lambda lengths: Mixing("mixup", 1.0, torch.ones(2, lengths.max())))
    for augment in (False, True):
        torch.manual_seed(0)
        task = task_of(family, "tiny", SENTENCES, augment=augment)
        losses.append(task.losses(Batch(clips, ["bin lay", "set bin"], [""] * 2), "all")["loss"].item())
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_padding_reaches_neither_the_clips_nor_the_batch_norms(family):
    torch.manual_seed(0)
    network = task_of(family, "tiny", WORDS).network.double()
    streams = [sensed(word, seed).events for seed, word in enumerate(WORDS)]
    grids, lengths = voxel_grids(streams, network.voxels, "cpu", words=False)
    assert len(set(lengths.tolist())) > 1
    grids = [grid.double() for grid in grids]
    longer = [torch.cat([grid, 0 * grid], 1) for grid in grids]
    torch.testing.assert_close(network.encoder(longer, lengths), network.encoder(grids, lengths))


@pytest.mark.parametrize(("family", "parameters"), [("mstp", 62_574_676), ("snn_lip", 11_799_098)])
def test_the_full_presets_have_the_published_size(family, parameters):
    task = task_of(family, "tiny", WORDS)
    with torch.device("meta"):
        encoder = task.encoder(**task.presets["full"].sizes, dropout=0.5)
    assert sum(weight.numel() for weight in encoder.parameters()) + 100 * (encoder.features + 1) == parameters


@pytest.mark.parametrize(("family", "golden"), [("mstp", [-13.642, -8.978]), ("snn_lip", [-15.73, -9.319])])
def test_golden_scores(family, golden):
    """If these change, so do users' hypotheses and models: raise the family's version with them."""
    torch.manual_seed(0)
    task, clips = task_of(family, "tiny", SENTENCES), [filmed("bin lay", 0), sensed("set", 1)]
    found = [best.score for best in task.network.hypotheses([task.prepared(clip).events for clip in clips])]
    assert (family_named(family).version, found) == ("1.1", pytest.approx(golden, rel=2e-3))


def test_an_event_is_shared_between_its_two_nearest_bins():
    # The window starts at pixel 60. The last two events lie outside it.
    events = events_at([(0, 60, 60, 1), (75_000, 67, 62, 0), (80_000, 59, 60, 1), (119_999, 60, 68, 1)], 120_000)
    (slow, fast), lengths = voxel_grids([events], Voxels(8, 8, 2, bins=(1, 3)), "cpu", words=True)
    expected = torch.zeros(1, 3, 4, 4)
    expected[0, 0, 0, 0], expected[0, 1, 1, 3], expected[0, 2, 1, 3] = 1, -0.75, -0.25
    torch.testing.assert_close(slow, expected)
    assert (lengths.tolist(), fast.shape[1], fast[0, 5, 1, 3]) == ([3], 9, -1)

    stretched = Voxels(8, 8, 2, word_frames=30)
    assert [voxel_grids([events], stretched, "cpu", words=words)[1].item() for words in (True, False)] == [30, 3]


def test_jitter_shifts_and_mirrors_both_grids_alike():
    torch.manual_seed(0)
    events = events_at([(0, 54, 64, 1)], 80_000)
    (slow, fast), _ = voxel_grids([events] * 200, Voxels(32, 32, 1, bins=(1, 2)), "cpu", words=True, jitter=True)
    assert slow.sum(1).equal(fast.sum(1))
    _, _, rows, columns = slow.nonzero().T.tolist()
    assert (set(rows), set(columns)) == ({*range(12, 21)}, {*range(2, 11), *range(21, 30)})


def test_neurons_follow_their_equations_forwards_and_backwards():
    torch.manual_seed(0)
    steps, neurons = [3, 3, 3, 2, 1, 1], Neurons()
    neurons.rate_logit.data.fill_(0.4)
    current, weights = (1 + torch.randn(sum(steps), 20)).requires_grad_(), torch.randn(sum(steps), 20)
    potential, expected = torch.zeros(3, 20), []
    for now in current.split(steps):
        charged = potential[: len(now)].lerp(now, neurons.rate_logit.sigmoid())
        smooth, fired = torch.erf(2 * (charged - 1)) / 2, (charged >= 1).float()
        expected.append(fired + (smooth - smooth.detach()))
        potential = charged * (1 - fired)
    found, expected = neurons(current, steps), torch.cat(expected)
    assert found.equal(expected)
    assert 0.1 < found.mean() < 0.9
    gradients = (torch.autograd.grad(spikes, [current, neurons.rate_logit], weights) for spikes in (found, expected))
    torch.testing.assert_close(*gradients)


def test_a_synapse_adds_spikes_and_decays_between_them():
    assert Synapses()(torch.tensor([1.0, 1, 0, 0, 1]), [1] * 5).tolist() == [1, 2, 1, 0.5, 1.5]
