"""BERT's word embeddings, as the targets of the flow and as the weights of the output layer."""

import math
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

PAD = 0
_START_TEMPERATURE = 0.07


class Lexicon(nn.Module):
    words: Tensor  # W-bar: tokens x BERT's width, standardised and of unit length
    projection: Tensor  # BERT's width x the model's; fixed, since a learned target could collapse

    def __init__(self, tokens: int, embedding_width: int, width: int) -> None:
        super().__init__()
        self.register_buffer("words", torch.empty(tokens, embedding_width))
        self.register_buffer("projection", torch.empty(embedding_width, width))
        self.phi = nn.Linear(width, embedding_width, bias=False)
        self.log_tau = nn.Parameter(torch.tensor(math.log(_START_TEMPERATURE)))

    @torch.no_grad()
    def tie(self, embeddings: Tensor) -> None:
        """Project on the embeddings' main directions, and start phi as the way back."""
        standardised = (embeddings - embeddings.mean(0)) / embeddings.std(0).clamp(min=1e-6)
        self.words.copy_(functional.normalize(standardised, dim=1))
        directions = torch.linalg.eigh(self.words.T @ self.words).eigenvectors[:, -self.phi.in_features :]
        # A rotation spreads the variance evenly over the model's width.
        self.projection.copy_(directions @ nn.init.orthogonal_(self.projection[: directions.shape[1]].clone()))
        self.phi.weight.copy_(self.projection)

    def targets(self, tokens: Tensor) -> Tensor:
        """x_1, with unit variance."""
        return functional.layer_norm((self.words[tokens] @ self.projection).float(), self.projection.shape[1:])

    def forward(self, x: Tensor) -> Tensor:
        """The logits of Eq. 3."""
        return (functional.normalize(self.phi(x), dim=-1) @ self.words.T).float() / self.log_tau.exp()

    def nearest(self, x: Tensor) -> Tensor:
        """The likeliest tokens, for which the norm and the temperature do not matter."""
        return (x @ self._folded).max(-1).indices

    def train(self, mode: bool = True) -> "Lexicon":
        vars(self).pop("_folded", None)
        return super().train(mode)

    @cached_property
    def _folded(self) -> Tensor:
        """Width x tokens: for a few slots, twice as fast as the other way round."""
        return self.phi.weight.detach().T @ self.words.T
