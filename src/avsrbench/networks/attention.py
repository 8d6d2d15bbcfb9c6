"""Multi-head attention: plain, cached for decoding, and with relative positions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

_QUERIES_AT_ONCE = 256  # keeps the memory of relative attention linear in the clip's length


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """Positions x width, sines and cosines interleaved, in float32."""
    rates = torch.exp(torch.arange(0, width, 2, device=positions.device) * (-math.log(10_000) / width))
    angles = positions[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


class KeyValueCache:
    """One layer's keys and values of the tokens so far, for each hypothesis of a search."""

    def __init__(self, spare: list[Tensor] | None = None) -> None:
        self._past: Tensor | None = None  # steps x hypotheses x 2 x heads x head width
        self._rows: Tensor | None = None
        self._storage: list[Tensor] = []  # that of `_past`, once there is one
        self._spare = [] if spare is None else spare

    @classmethod
    def for_layers(cls, count: int) -> list["KeyValueCache"]:
        """Each copies into the storage that the one before it left. Fresh memory would cost more than the copy."""
        spare: list[Tensor] = []
        return [cls(spare) for _ in range(count)]

    def select(self, rows: Tensor) -> None:
        """Continue from these hypotheses. The copy waits for `append`, which has to make one anyway."""
        self._rows = rows if self._rows is None else self._rows[rows]

    def append(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Take one step, hypotheses x heads x 1 x head width, and give all steps."""
        latest = torch.stack([keys[:, :, 0], values[:, :, 0]], dim=1)
        size = latest.numel() * (1 if self._past is None else len(self._past) + 1)
        storage = self._spare[0] if self._spare and len(self._spare[0]) >= size else latest.new_empty(3 * size // 2)
        self._spare[:], self._storage = self._storage, [storage]
        grown = storage[:size].view(-1, *latest.shape)
        grown[-1] = latest
        if self._past is not None:
            rows = torch.arange(len(latest), device=latest.device) if self._rows is None else self._rows
            torch.index_select(self._past, 1, rows, out=grown[:-1])
        self._past, self._rows = grown, None
        all_keys, all_values = grown.permute(2, 1, 3, 0, 4)
        return all_keys, all_values


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def keys_and_values(self, source: Tensor) -> tuple[Tensor, Tensor]:
        return self._split(self.key(source)), self._split(self.value(source))

    def forward(
        self, x: Tensor, keys: Tensor, values: Tensor, valid: Tensor | None = None, causal: bool = False
    ) -> Tensor:
        """`valid` is batch x keys. `x` may hold several consecutive rows for each row of `keys`, which they share."""
        queries = self._split(self.query(x).reshape(len(keys), -1, x.shape[2]))
        mask = None if valid is None else valid[:, None, None]
        attended = functional.scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
        return self.output(attended.transpose(1, 2).reshape(x.shape))

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(2, (self.heads, -1)).transpose(1, 2)


class RelativeAttention(Attention):
    """Self-attention whose logit is (q_i + u) . k_j + (q_i + v) . W sinusoids(i - j), as in Transformer-XL."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        nn.init.zeros_(self.output.weight)  # CTC finds its alignment sooner if frames first see only their neighbours
        self.position = nn.Linear(width, width, bias=False)
        self.content_bias = nn.Parameter(torch.zeros(heads, width // heads))
        self.position_bias = nn.Parameter(torch.zeros(heads, width // heads))

    def attend(self, x: Tensor, distances: Tensor, valid: Tensor) -> Tensor:
        """For T frames, `distances` holds the sinusoids of T-1, T-2, ..., 1-T."""
        frames = x.shape[1]
        keys, values = self.keys_and_values(x)
        positions = self._split(self.position(distances)[None]).transpose(2, 3)
        attended = []
        for part, queries in enumerate(self._split(self.query(x)).split(_QUERIES_AT_ONCE, dim=2)):
            start, count = part * _QUERIES_AT_ONCE, queries.shape[2]
            reachable = positions[..., frames - start - count : 2 * frames - 1 - start]
            by_distance = (queries + self.position_bias[:, None]) * queries.shape[3] ** -0.5 @ reachable
            columns = torch.arange(frames, device=x.device) + torch.arange(count - 1, -1, -1, device=x.device)[:, None]
            by_key = by_distance.gather(3, columns.expand(*queries.shape[:2], -1, -1))
            by_key = by_key.masked_fill(~valid[:, None, None], -math.inf)
            attended.append(
                functional.scaled_dot_product_attention(queries + self.content_bias[:, None], keys, values, by_key)
            )
        return self.output(torch.cat(attended, dim=2).transpose(1, 2).flatten(2))
