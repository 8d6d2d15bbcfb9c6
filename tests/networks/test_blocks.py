import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

from avsrbench.networks.attention import RelativeAttention, sinusoids
from avsrbench.networks.conformer import Conformer
from avsrbench.networks.padding import within
from avsrbench.networks.resnet import AudioResNet, VideoResNet, silu
from avsrbench.networks.transformer import Transformer

LENGTHS = torch.tensor([40, 1, 7])


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def perturbed(module):
    """Fresh biases are zero, which would hide padding that leaks."""
    for parameter in module.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return module.eval()


@pytest.mark.parametrize("activation", [silu, nn.PReLU])
def test_the_video_front_end_is_a_3d_convolution_of_each_clip_alone(activation):
    network = perturbed(VideoResNet(activation, widths=(4, 8)))
    video = torch.randn(3, 40, 24, 24) * within(LENGTHS, 40)[:, :, None, None]
    for clip, features, length in zip(video, network(video, LENGTHS), LENGTHS, strict=True):
        x = functional.conv3d(clip[None, :length], network.stem.weight, stride=(1, 2, 2), padding=(2, 3, 3))
        x = functional.max_pool2d(network.stem_activation(network.stem_norm(x.transpose(0, 1))), 3, 2, 1)
        assert_close(features[:length], network.trunk(x).mean((2, 3)))


def test_padding_does_not_reach_the_audio_front_end():
    network = perturbed(AudioResNet(silu, widths=(4, 8, 8)))
    audio = torch.randn(3, 40 * 640) * within(640 * LENGTHS, 40 * 640)
    for clip, features, length in zip(audio, network(audio, LENGTHS), LENGTHS, strict=True):
        assert_close(features[:length], network(clip[None, : 640 * length], length[None])[0])


@pytest.mark.parametrize("build", [lambda: Conformer(8, 2, 16, 2, kernel=5), lambda: Transformer(8, 2, 16, 2)])
def test_padding_does_not_reach_an_encoder(build):
    network, x = perturbed(build()), torch.randn(3, 40, 8)
    for clip, encoded, length in zip(x, network(x, within(LENGTHS, 40)), LENGTHS, strict=True):
        assert_close(encoded[:length], network(clip[None, :length], within(length[None], length))[0])


@pytest.mark.parametrize("frames", [1, 5, 300])
def test_relative_attention_follows_its_formula(frames):
    attention, x = perturbed(RelativeAttention(8, 2)), torch.randn(frames, 8)
    q, k, v = (part(x).view(frames, 2, 4) for part in (attention.query, attention.key, attention.value))
    i_minus_j = torch.arange(frames)[:, None] - torch.arange(frames)
    p = attention.position(sinusoids(i_minus_j.flatten(), 8)).view(frames, frames, 2, 4)
    logits = torch.einsum("ihd,jhd->hij", q + attention.content_bias, k)
    logits += torch.einsum("ihd,ijhd->hij", q + attention.position_bias, p)
    expected = attention.output(torch.einsum("hij,jhd->ihd", (logits / 2).softmax(2), v).flatten(1))
    distances = sinusoids(torch.arange(frames - 1, -frames, -1), 8)
    assert_close(attention.attend(x[None], distances, torch.ones(1, frames, dtype=bool))[0], expected)


def test_cached_steps_follow_hypotheses_as_they_branch_and_end():
    decoder = perturbed(Transformer(8, 2, 16, 2, cross_attention=True))
    encoded, valid = torch.randn(3, 40, 8), within(LENGTHS, 40)
    state = decoder.start(decoder.remember(encoded, valid))
    history, owners = torch.empty(3, 0, 8), torch.arange(3)
    for rows, kept in (([0, 1, 2], None), ([0, 0, 1, 1, 2, 2], None), ([1, 0, 5, 5], [0, 2]), ([3, 2], [1])):
        state.select(torch.tensor(rows), kept and torch.tensor(kept))
        history, owners = torch.cat([history[rows], torch.randn(len(rows), 1, 8)], dim=1), owners[rows]
        whole = decoder(history, causal=True, memory=decoder.remember(encoded[owners], valid[owners]))
        assert_close(decoder.step(history[:, -1], state), whole[:, -1])


@torch.enable_grad()
def test_a_resnet_trained_in_parts_keeps_no_activations_and_has_each_parts_gradient(monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda count, device: torch.tensor([6, 8, 7, 9, 11, 10, 1, 2, 3, 4, 5, 0]))
    torch.manual_seed(0)
    whole, halved = (VideoResNet(silu, (4, 8), 1, 3, parts=parts).double() for parts in (1, 2))
    halved.load_state_dict(whole.state_dict())
    video, lengths, kept = torch.randn(2, 6, 16, 16).double().requires_grad_(), torch.tensor([6, 6]), []
    expected = torch.cat([whole(clip[None], lengths[:1]) for clip in video])
    with torch.autograd.graph.saved_tensors_hooks(lambda saved: kept.append(saved) or saved, lambda saved: saved):
        found = halved(video, lengths)
    assert sum(saved.numel() for saved in kept) < video.numel()
    assert_close(
        torch.autograd.grad(found.square().sum(), [video, *halved.parameters()]),
        torch.autograd.grad(expected.square().sum(), [video, *whole.parameters()]),
    )
