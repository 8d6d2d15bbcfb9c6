"""Ways from noise, x_0, to a sentence, x_1. They know a network only as a function that estimates x_1."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor

Estimate = Callable[[Tensor, Tensor], Tensor]  # of x_1, from x_t and each clip's t
Noise = Callable[[], Tensor]  # a fresh standard normal draw of the shape of x_1


class Path(ABC):
    steps: int  # in decoding, by default
    training_steps: int  # of the sample on which the token and sentence losses are taken

    @abstractmethod
    def at(self, t: Tensor, x_0: Tensor, x_1: Tensor) -> Tensor:
        """x_t."""

    @abstractmethod
    def advance(self, x_t: Tensor, x_1: Tensor, t: float, later: float, noise: Noise) -> Tensor:
        """The state at `later`, given an estimate of x_1."""

    def loss(self, estimate: Estimate, x_1: Tensor) -> Tensor:
        """Batch x slots, at a uniform t."""
        t = torch.rand(len(x_1), device=x_1.device)
        return (estimate(self.at(t[:, None, None], torch.randn_like(x_1), x_1), t) - x_1).square().mean(2)

    def sample(self, estimate: Estimate, noise: Noise, steps: int) -> Tensor:
        x = noise()
        for step in range(steps):
            t = step / steps
            x = self.advance(x, estimate(x, x.new_full((len(x),), t)), t, (step + 1) / steps, noise)
        return x


class StraightFlow(Path):
    """x_t = (1 - t) x_0 + t x_1, solved by Euler's method.

    The velocity is (x_1 - x_t) / (1 - t), so the loss is the velocity's squared error, weighted by (1 - t)^2.
    """

    steps = training_steps = 2

    def at(self, t: Tensor, x_0: Tensor, x_1: Tensor) -> Tensor:
        return torch.lerp(x_0, x_1, t)

    def advance(self, x_t: Tensor, x_1: Tensor, t: float, later: float, noise: Noise) -> Tensor:
        velocity = (x_1 - x_t) / (1 - t)
        return x_t + (later - t) * velocity


class Diffusion(Path):
    """DDPM with the cosine schedule and ancestral sampling."""

    steps, training_steps = 50, 1

    def at(self, t: Tensor, x_0: Tensor, x_1: Tensor) -> Tensor:
        return (math.pi / 2 * t).cos() * x_0 + (math.pi / 2 * t).sin() * x_1

    def advance(self, x_t: Tensor, x_1: Tensor, t: float, later: float, noise: Noise) -> Tensor:
        signal, next_signal = (math.sin(math.pi / 2 * time) ** 2 for time in (t, later))
        kept = signal / next_signal
        mean = (next_signal**0.5 * (1 - kept) * x_1 + kept**0.5 * (1 - next_signal) * x_t) / (1 - signal)
        return mean + math.sqrt((1 - kept) * (1 - next_signal) / (1 - signal)) * noise()
