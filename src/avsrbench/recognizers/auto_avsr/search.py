"""The joint CTC and attention beam search. It finds for each utterance what the official search finds for it alone."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from avsrbench.networks.beams import Beams, Winner
from avsrbench.networks.padding import within
from avsrbench.recognizers.auto_avsr.ctc import CtcPrefixScorer
from avsrbench.recognizers.auto_avsr.network import BLANK, LanguageModel, Network

_CANDIDATES_PER_BEAM = 1.5
# The official search gives up when the hypotheses that finished two, three and four steps ago are all hopeless.
_STEPS_REMEMBERED, _STEPS_JUDGED, _HOPELESS_MARGIN = 5, 3, 10.0


@dataclass(frozen=True)
class SearchSettings:
    """The defaults are the official ones."""

    beam: int = 40
    ctc_weight: float = 0.1
    lm_weight: float = 0.3  # if there is a language model


def search(
    network: Network,
    encoded: Tensor,
    lengths: Tensor,
    settings: SearchSettings,
    language_model: LanguageModel | None = None,
) -> list[Winner]:
    """A winner lacks the end mark if it was cut off, at one token for each frame."""
    scorer = _JointScorer(network, encoded, lengths, settings, language_model)
    beams = Beams(len(encoded), network.end, encoded.device)
    recently_finished = beams.scores.new_full((len(encoded), _STEPS_REMEMBERED), -math.inf)
    for length in range(1, encoded.shape[1] + 1):
        gains, candidates = scorer.score(beams.last_tokens)
        best = beams.best_extensions(gains, settings.beam, candidates)
        finishing = (best.tokens == network.end) | (lengths[beams.active] == length)[:, None]
        finished = best._replace(scores=best.scores.masked_fill(~finishing, -math.inf))
        running = best._replace(scores=best.scores.masked_fill(finishing, -math.inf))
        beams.finish(finished)

        recently_finished = torch.cat([recently_finished[:, 1:], finished.scores.amax(1, keepdim=True)], dim=1)
        judged = recently_finished[:, :_STEPS_JUDGED]
        given_up = (judged.isfinite() & (judged < beams.best_finished[:, None] - _HOPELESS_MARGIN)).all(1)
        # No score ever rises, so a finished hypothesis that leads all running ones has won.
        decided = beams.best_finished >= running.scores.amax(1)
        rows, kept = beams.advance(running, given_up | decided)
        if not len(rows):
            break
        if kept is not None:
            recently_finished = recently_finished[kept]
        scorer.follow(rows, kept, beams.last_tokens)
    return beams.winners()


class _JointScorer:
    """Weighs the decoder, CTC and the language model, and keeps their states in step with the beams."""

    def __init__(
        self,
        network: Network,
        encoded: Tensor,
        lengths: Tensor,
        settings: SearchSettings,
        language_model: LanguageModel | None,
    ) -> None:
        self.settings, self.end = settings, network.end
        self.decoder = network.decoder
        self.decoder_state = network.decoder.start(encoded, within(lengths, encoded.shape[1]))
        self.language = (language_model, language_model.start()) if language_model and settings.lm_weight else None
        self.ctc = None
        if settings.ctc_weight:
            self.ctc = CtcPrefixScorer(network.ctc_log_probabilities(encoded), lengths, network.end)

    def score(self, last_tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The gains in score and the tokens that give them, both hypotheses x candidates."""
        decoded = self.decoder.step(last_tokens, self.decoder_state)
        gains = (1 - self.settings.ctc_weight) * decoded
        if self.language is not None:
            model, state = self.language
            gains += self.settings.lm_weight * model.step(last_tokens, state)
        # CTC is asked only about the decoder's favourites, and about ending.
        count = min(int(_CANDIDATES_PER_BEAM * self.settings.beam), self.end + 1)
        favourites = (gains if self.ctc is None else decoded).topk(count, sorted=False).indices
        candidates = functional.pad(favourites.masked_fill(favourites == self.end, BLANK), (0, 1), value=self.end)
        gains = gains.gather(1, candidates)
        if self.ctc is not None:
            gains += self.settings.ctc_weight * self.ctc.gains(candidates)
        return gains.masked_fill(candidates == BLANK, -math.inf), candidates

    def follow(self, rows: Tensor, utterances: Tensor | None, tokens: Tensor) -> None:
        self.decoder_state.select(rows, utterances)
        if self.language is not None:
            self.language[1].select(rows)
        if self.ctc is not None:
            self.ctc.extend(rows, tokens)
