"""The fast search against a slow one that follows the definition: no batch, no cache and no early stop."""

import itertools
import math
from collections import defaultdict

import pytest
import torch

from avsrbench.recognizers.auto_avsr.ctc import CtcPrefixScorer
from avsrbench.recognizers.auto_avsr.network import BLANK, Network
from avsrbench.recognizers.auto_avsr.search import SearchSettings, search
from avsrbench.recognizers.auto_avsr.sizes import Sizes

SIZES = Sizes(width=8, heads=2, hidden=8, encoder_layers=1, decoder_layers=2, resnet_depth=1, audio_widths=(2,))


def ctc_by_enumeration(log_probabilities):
    """The probability of each labelling, and of each prefix of one, summed over every path."""
    whole, prefix = defaultdict(float), defaultdict(float)
    table = log_probabilities.double().exp().tolist()
    for path in itertools.product(range(len(table[0])), repeat=len(table)):
        labels = tuple(token for token, _ in itertools.groupby(path) if token != BLANK)
        whole[labels] += math.prod(row[token] for row, token in zip(table, path, strict=True))
    for labels, probability in whole.items():
        for length in range(len(labels) + 1):
            prefix[labels[:length]] += probability
    return whole, prefix


def log(probability):
    return math.log(probability) if probability else -math.inf


@pytest.mark.parametrize("tokens", [(), (1,), (1, 1), (2, 1, 2)])
def test_prefix_scores_are_sums_over_all_paths(tokens):
    padded = torch.randn(1, 7, 4, generator=torch.Generator().manual_seed(0)).log_softmax(2)
    whole, prefix = ctc_by_enumeration(padded[0, :4])
    scorer = CtcPrefixScorer(padded, torch.tensor([4]), end=3)
    for token in tokens:
        scorer.extend(torch.tensor([0]), torch.tensor([token]))
    expected = [log(value / prefix[tokens]) for value in (prefix[*tokens, 1], prefix[*tokens, 2], whole[tokens])]
    assert scorer.gains(torch.tensor([[1, 2, 3]]))[0].tolist() == pytest.approx(expected, abs=1e-5)


def slow_search(network, encoded, settings):
    frames, end, weight = len(encoded), network.end, settings.ctc_weight
    if weight:
        whole, prefix = ctc_by_enumeration(network.ctc_log_probabilities(encoded[None])[0])
    running, finished = [(0.0, ())], []
    for step in range(frames):
        extended = []
        for score, tokens in running:
            logits = network.decoder(torch.tensor([[end, *tokens]]), encoded[None], torch.ones(1, frames, dtype=bool))
            decoded = logits[0, -1].log_softmax(0)
            for token in {*decoded.argsort(descending=True)[: int(1.5 * settings.beam)].tolist(), end} - {BLANK}:
                gain = (1 - weight) * decoded[token].item()
                if weight:
                    gain += weight * log((whole[tokens] if token == end else prefix[*tokens, token]) / prefix[tokens])
                if gain > -math.inf:
                    extended.append((score + gain, (*tokens, token)))
        kept = sorted(extended, reverse=True)[: settings.beam]
        finished += [item for item in kept if item[1][-1] == end or step == frames - 1]
        running = [item for item in kept if item not in finished]
        # The official rule counts the start mark in a length.
        recent = [[score for score, tokens in finished if len(tokens) + 1 == step - back] for back in range(3)]
        if all(scores and max(scores) < max(finished)[0] - 10 for scores in recent):
            break
    return max(finished)


def random_network(seed, vocabulary):
    torch.manual_seed(seed)
    network = Network("ao", vocabulary, SIZES).eval().requires_grad_(False)
    network.decoder.output.weight *= 8
    network.ctc.weight *= 4
    return network


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("beam", "ctc_weight"), [(1, 0.3), (2, 0.1), (3, 0.7), (3, 0.0), (40, 0.1)])
def test_the_winner_is_that_of_the_slow_search(seed, beam, ctc_weight):
    network, settings = random_network(seed, vocabulary=5), SearchSettings(beam, ctc_weight)
    encoded, lengths = torch.randn(4, 5, SIZES.width), torch.tensor([3, 5, 1, 4])
    for winner, frames, length in zip(search(network, encoded, lengths, settings), encoded, lengths, strict=True):
        score, tokens = slow_search(network, frames[:length], settings)
        assert winner == (list(tokens), pytest.approx(score, abs=1e-4))


def scripted(network, end_scores):
    """Make the decoder sure of token 1, with these log-probabilities of ending. Returns the list of steps taken."""
    steps = []

    def step(tokens, state):
        steps.append(len(tokens))
        return torch.tensor([-99.0, -0.01, -50.0, end_scores[len(steps) - 1]]).expand(len(tokens), -1)

    network.decoder.step = step
    return steps


@pytest.mark.parametrize(
    ("end_scores", "winner", "steps"),
    [
        ([-5, -5, 0, -5, -5, -5, -5, -5, -5], [1, 1, 3], 3),  # certain at once; the official search goes on
        ([-5, -20, -20, -20, -20, -20, 0, 0, 0], [3], 6),  # the official search gives up before the better ending
        ([-5, -20, -14, -20, -20, -20, 0, 0, 0], [1] * 6 + [3], 7),
    ],
)
def test_when_the_search_stops(end_scores, winner, steps):
    network = random_network(0, vocabulary=4)
    taken = scripted(network, end_scores)
    [found] = search(network, torch.zeros(1, 9, SIZES.width), torch.tensor([9]), SearchSettings(2, ctc_weight=0))
    assert (found.tokens, len(taken)) == (winner, steps)
