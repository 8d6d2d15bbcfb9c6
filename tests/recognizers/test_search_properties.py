"""The beam searches, on models and batches that are drawn at random."""

from itertools import product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from avsrbench.recognizers.auto_avsr import search as auto_avsr
from avsrbench.recognizers.av_hubert import search as av_hubert
from avsrbench.recognizers.av_hubert.network import END, PAD
from avsrbench.recognizers.llama_avsr import search as llama_avsr
from tests.recognizers.test_auto_avsr_search import SIZES, random_network, slow_search

TOKENS, LONGEST = 4, 4
SEEDS = st.integers(0, 10**6)
LIMITS = st.lists(st.integers(1, LONGEST), min_size=1, max_size=3)
PENALTIES = st.sampled_from([0, 0.5, 1, 2])


class Table:
    """A decoder whose log-probabilities for each utterance are looked up by the length and the last token."""

    def __init__(self, gains):
        self.gains, self.rows, self.length = gains, torch.arange(len(gains)), 0

    def start(self, inputs, lengths=None):
        return self if lengths is not None else (self.step(END, self), self)  # Llama scores its prefix at once

    def step(self, tokens, state):
        self.length += 1
        return self.gains[self.rows, self.length - 1, tokens]

    def select(self, rows, utterances):
        self.rows = self.rows[rows]


def drawn(seed, utterances):
    shape = utterances, LONGEST + 1, TOKENS, TOKENS
    return (2 * torch.randn(shape, generator=torch.Generator().manual_seed(seed))).log_softmax(3)


def score(gains, tokens, penalty):
    steps = enumerate(zip([END, *tokens], tokens, strict=False))
    return sum(gains[length, last, token].item() for length, (last, token) in steps) / len(tokens) ** penalty


def as_av_hubert(gains, limits, beam, penalty):
    limits = torch.tensor(limits)
    return av_hubert.search(Table(gains), gains, limits, limits, av_hubert.SearchSettings(beam, penalty, 0))


def as_llama(gains, limits, beam, penalty):
    return llama_avsr.search(Table(gains), gains, limits, END, llama_avsr.SearchSettings(beam, penalty, 1, 1, 1))


def allowed(search, limit):
    """AV-HuBERT never says PAD and always ends. Llama is cut off at its limit."""
    words = sorted({*range(TOKENS)} - ({END, PAD} if search is as_av_hubert else {END}))
    ended = [
        [*said, END] for length in range(limit + (search is as_av_hubert)) for said in product(words, repeat=length)
    ]
    return ended if search is as_av_hubert else [*ended, *map(list, product(words, repeat=limit))]


@pytest.mark.parametrize("search", [as_av_hubert, as_llama])
@given(seed=SEEDS, limits=LIMITS, penalty=PENALTIES)
def test_a_beam_that_holds_everything_finds_the_best(search, seed, limits, penalty):
    gains = drawn(seed, len(limits))
    for winner, own, limit in zip(search(gains, limits, 200, penalty), gains, limits, strict=True):
        assert winner.score == pytest.approx(max(score(own, one, penalty) for one in allowed(search, limit)), abs=1e-4)


@pytest.mark.parametrize("search", [as_av_hubert, as_llama])
@given(seed=SEEDS, limits=LIMITS, penalty=PENALTIES, beam=st.integers(1, 5))
def test_a_winner_is_allowed_has_its_own_score_and_ignores_its_batch(search, seed, limits, penalty, beam):
    gains = drawn(seed, len(limits))
    for winner, own, limit in zip(search(gains, limits, beam, penalty), gains, limits, strict=True):
        assert winner.tokens in allowed(search, limit)
        assert winner.score == pytest.approx(score(own, winner.tokens, penalty), abs=1e-4)
        assert winner.tokens == search(own[None], [limit], beam, penalty)[0].tokens


@settings(max_examples=20)
@given(seed=SEEDS, lengths=LIMITS, beam=st.integers(1, 5), ctc_weight=st.sampled_from([0, 0.1, 0.5, 0.9]))
def test_the_joint_search_agrees_with_the_slow_one(seed, lengths, beam, ctc_weight):
    network, options = random_network(seed, vocabulary=4), auto_avsr.SearchSettings(beam, ctc_weight)
    encoded = torch.randn(len(lengths), max(lengths), SIZES.width)
    winners = auto_avsr.search(network, encoded, torch.tensor(lengths), options)
    for winner, frames, length in zip(winners, encoded, lengths, strict=True):
        best, tokens = slow_search(network, frames[:length], options)
        assert winner == (list(tokens), pytest.approx(best, abs=1e-4))
