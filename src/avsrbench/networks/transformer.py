"""A pre-norm Transformer that serves as an encoder, a decoder or a language model. Embeddings are the caller's."""

from collections.abc import Callable
from dataclasses import dataclass, field

from torch import Tensor, nn
from torch.nn import functional

from avsrbench.networks.attention import Attention, KeyValueCache
from avsrbench.networks.padding import Packing


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int, activation: Callable[[Tensor], Tensor] = functional.relu_) -> None:
        super().__init__()
        self.expand = nn.Linear(width, hidden)
        self.activation = activation
        self.contract = nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.contract(self.activation(self.expand(x)))


@dataclass
class Memory:
    """What a decoder attends to: projected once for each utterance, and shared by all its hypotheses."""

    layers: list[tuple[Tensor, Tensor]]  # keys and values
    valid: Tensor  # utterances x frames

    def select(self, utterances: Tensor) -> "Memory":
        return Memory([(keys[utterances], values[utterances]) for keys, values in self.layers], self.valid[utterances])


@dataclass
class DecodingState:
    """What a search carries from step to step. Every utterance has equally many hypotheses, in consecutive rows."""

    memory: Memory | None = None
    caches: list[KeyValueCache] = field(default_factory=list)
    steps: int = 0

    def select(self, rows: Tensor, utterances: Tensor | None = None) -> None:
        """Continue from the hypotheses in `rows`, and with only `utterances` if some have ended."""
        for cache in self.caches:
            cache.select(rows)
        if self.memory is not None and utterances is not None:
            self.memory = self.memory.select(utterances)


class TransformerLayer(nn.Module):
    def __init__(
        self, width: int, heads: int, feed_forward: FeedForward, cross_attention: bool, eps: float, dropout: float
    ) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width, eps)
        self.attention = Attention(width, heads)
        if cross_attention:
            self.cross_attention_norm = nn.LayerNorm(width, eps)
            self.cross_attention = Attention(width, heads)
        self.feed_forward_norm = nn.LayerNorm(width, eps)
        self.feed_forward = feed_forward
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        x: Tensor,
        valid: Tensor | None = None,
        causal: bool = False,
        memory: tuple[Tensor, Tensor, Tensor] | None = None,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        normed = self.attention_norm(x)
        keys, values = self.attention.keys_and_values(normed)
        if cache is not None:
            keys, values = cache.append(keys, values)
        x = x + self.dropout(self.attention(normed, keys, values, valid, causal))
        if memory is not None:
            x = x + self.dropout(self.cross_attention(self.cross_attention_norm(x), *memory))
        if valid is None or x.is_cuda:
            return x + self.dropout(self.feed_forward(self.feed_forward_norm(x)))
        frames = Packing(valid)  # a CPU pays for each row of padding, and a GPU for waiting to learn which they are
        return x + self.dropout(frames.unpack(self.feed_forward(self.feed_forward_norm(frames.pack(x)))))


class Transformer(nn.Module):
    def __init__(
        self,
        width: int,
        heads: int,
        hidden: int,
        layers: int,
        *,
        cross_attention: bool = False,
        activation: Callable[[Tensor], Tensor] = functional.relu_,
        eps: float = 1e-5,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            TransformerLayer(width, heads, FeedForward(width, hidden, activation), cross_attention, eps, dropout)
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width, eps)

    def forward(
        self, x: Tensor, valid: Tensor | None = None, *, causal: bool = False, memory: Memory | None = None
    ) -> Tensor:
        """Whole sequences, batch x length x width. A causal pass needs no `valid`, since padding comes last."""
        for index, layer in enumerate(self.layers):
            x = layer(x, valid, causal, _of_layer(memory, index))
        return self.norm(x)

    def remember(self, encoded: Tensor, valid: Tensor) -> Memory:
        return Memory(cross_attention_memory(self, encoded), valid)

    def start(self, memory: Memory | None = None) -> DecodingState:
        return DecodingState(memory, KeyValueCache.for_layers(len(self.layers)))

    def step(self, x: Tensor, state: DecodingState) -> Tensor:
        """The output for one more token of each hypothesis, hypotheses x width."""
        x = x[:, None]
        for index, layer in enumerate(self.layers):
            x = layer(x, memory=_of_layer(state.memory, index), cache=state.caches[index])
        state.steps += 1
        return self.norm(x[:, 0])


def cross_attention_memory(stack: nn.Module, source: Tensor) -> list[tuple[Tensor, Tensor]]:
    """The keys and values of `source` for each layer's `cross_attention`."""
    attentions = (module for name, module in stack.named_modules() if name.endswith(".cross_attention"))
    return [attention.keys_and_values(source) for attention in attentions]


def _of_layer(memory: Memory | None, index: int) -> tuple[Tensor, Tensor, Tensor] | None:
    return None if memory is None else (*memory.layers[index], memory.valid)
