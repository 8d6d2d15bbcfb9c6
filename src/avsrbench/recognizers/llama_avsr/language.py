"""transformers' Llama layers, run so that all hypotheses of an utterance share one copy of its prefix.

`generate` would compute and store the prefix once for each hypothesis, which is most of its work.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import LlamaConfig
from transformers.models.llama.modeling_llama import (
    LlamaDecoderLayer,
    LlamaRMSNorm,
    LlamaRotaryEmbedding,
    apply_rotary_pos_emb,
)

from avsrbench.networks.attention import KeyValueCache
from avsrbench.networks.padding import within
from avsrbench.networks.transformer import DecodingState, Memory

Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]  # given a layer's number, queries, keys and values


class Llama(nn.Module):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.ModuleList(LlamaDecoderLayer(config, index) for index in range(config.num_hidden_layers))
        self.norm = LlamaRMSNorm(config.hidden_size, config.rms_norm_eps)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        # No submodule, since its rates must stay in float32 at any precision. It has no weights to load.
        with torch.device("cpu"):
            self._rotation = LlamaRotaryEmbedding(config).forward

    def embed(self, tokens: Sequence[int]) -> Tensor:
        return self.embed_tokens(torch.tensor(tokens, dtype=torch.long, device=self.lm_head.weight.device))

    def start(self, prefixes: Sequence[Tensor]) -> tuple[Tensor, DecodingState]:
        """Log probabilities of the first token after each prefix (length x width), and the state for `step`."""
        x = pad_sequence(list(prefixes), batch_first=True)
        lengths = torch.tensor([len(prefix) for prefix in prefixes], device=x.device)
        memory = Memory([], within(lengths, x.shape[1]))

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            memory.layers.append((keys.contiguous(), values.contiguous()))
            return functional.scaled_dot_product_attention(queries, keys, values, is_causal=True, enable_gqa=True)

        x = self._through_layers(x, torch.arange(x.shape[1], device=x.device)[None], attend)
        last = x[torch.arange(len(x), device=x.device), lengths - 1]
        return self._log_probabilities(last), DecodingState(memory, KeyValueCache.for_layers(len(self.layers)))

    def step(self, tokens: Tensor, state: DecodingState) -> Tensor:
        """Log probabilities of the token after each of `tokens`, in float32."""
        assert state.memory is not None
        valid = state.memory.valid
        positions = (valid.sum(1) + state.steps).repeat_interleave(len(tokens) // len(valid))
        attend = partial(_attend_to_prefix_and_past, state.memory, state.caches)
        x = self._through_layers(self.embed_tokens(tokens)[:, None], positions[:, None], attend)
        state.steps += 1
        return self._log_probabilities(x[:, 0])

    def _through_layers(self, x: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        cosines, sines = self._rotation(x, positions)
        layer: Any
        for index, layer in enumerate(self.layers):
            attention, normed = layer.self_attn, layer.input_layernorm(x)
            queries, keys, values = (
                projection(normed).unflatten(2, (-1, attention.head_dim)).transpose(1, 2)
                for projection in (attention.q_proj, attention.k_proj, attention.v_proj)
            )
            queries, keys = apply_rotary_pos_emb(queries, keys, cosines, sines)
            x = x + attention.o_proj(attend(index, queries, keys, values).transpose(1, 2).flatten(2))
            x = x + layer.mlp(layer.post_attention_layernorm(x))
        return x

    def _log_probabilities(self, x: Tensor) -> Tensor:
        return self.lm_head(self.norm(x)).float().log_softmax(1)


def _attend_to_prefix_and_past(
    prefix: Memory, caches: Sequence[KeyValueCache], layer: int, queries: Tensor, keys: Tensor, values: Tensor
) -> Tensor:
    """One softmax over the utterance's prefix and the hypothesis's own tokens.

    Axes: u utterances, b beam, h key heads, g queries for each key head, t keys, d head width.
    """
    utterances, prefix_length = prefix.valid.shape
    prefix_keys, prefix_values = prefix.layers[layer]
    own_keys, own_values = (past.unflatten(0, (utterances, -1)) for past in caches[layer].append(keys, values))
    grouped = queries.reshape(*own_keys.shape[:3], -1, queries.shape[3]) * queries.shape[3] ** -0.5
    to_prefix = torch.einsum("ubhgd,uhtd->ubhgt", grouped, prefix_keys)
    to_prefix.masked_fill_(~prefix.valid[:, None, None, None], -math.inf)
    weights = torch.cat([to_prefix, grouped @ own_keys.mT], dim=4).softmax(4)
    attended = torch.einsum("ubhgt,uhtd->ubhgd", weights[..., :prefix_length], prefix_values)
    return (attended + weights[..., prefix_length:] @ own_values).reshape(queries.shape)
