"""Whisper's decoder, a step at a time, over transformers' modules.

`generate` would do, but its word times need the attention of every head of every layer, where a few heads are enough.
"""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def _heads(attention: Any, projected: Tensor) -> Tensor:
    """Clips x heads x positions x head width."""
    return projected.view(*projected.shape[:2], attention.num_heads, -1).transpose(1, 2)


def _attend(attention: Any, query: Tensor, keys: Tensor, values: Tensor, causal: bool = False) -> Tensor:
    mixed = scaled_dot_product_attention(query, keys, values, is_causal=causal)
    output: Tensor = attention.out_proj(mixed.transpose(1, 2).flatten(2))
    return output


def _keys_and_values(attention: Any, hidden: Tensor) -> tuple[Tensor, Tensor]:
    keys, values = (_heads(attention, project(hidden)).contiguous() for project in (attention.k_proj, attention.v_proj))
    return keys, values


class Decoder:
    """Bound to the encoder's output for one batch."""

    def __init__(self, model: Any, encoded: Tensor) -> None:
        self._decoder = model.model.decoder
        self._output = model.proj_out
        self._cross = [_keys_and_values(layer.encoder_attn, encoded) for layer in self._decoder.layers]
        self._past: list[tuple[Tensor, Tensor]] = []

    def _run(self, tokens: Tensor, watched: Collection[tuple[int, int]] = ()) -> tuple[Tensor, list[Tensor]]:
        past = self._past
        self._past = []
        scores = []
        first = past[0][0].shape[2] if past else 0
        positions = self._decoder.embed_positions.weight[first : first + tokens.shape[1]]
        hidden = self._decoder.embed_tokens(tokens) + positions
        for index, layer in enumerate(self._decoder.layers):
            own = layer.self_attn
            normed = layer.self_attn_layer_norm(hidden)
            keys, values = _keys_and_values(own, normed)
            if past:
                keys, values = torch.cat([past[index][0], keys], dim=2), torch.cat([past[index][1], values], dim=2)
            self._past.append((keys, values))
            hidden = hidden + _attend(own, _heads(own, own.q_proj(normed)), keys, values, causal=not past)

            cross = layer.encoder_attn
            keys, values = self._cross[index]
            query = _heads(cross, cross.q_proj(layer.encoder_attn_layer_norm(hidden)))
            scores += [query[:, head] @ keys[:, head].mT * cross.scaling for at, head in watched if at == index]
            hidden = hidden + _attend(cross, query, keys, values)
            hidden = hidden + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(hidden))))
        return self._decoder.layer_norm(hidden), scores

    def start(self, tokens: Tensor) -> Tensor:
        """Begin again with these tokens (clips x positions), and give the next one's logits (clips x vocabulary)."""
        self._past = []
        logits: Tensor = self._output(self._run(tokens)[0][:, -1])
        return logits

    def step(self, tokens: Tensor) -> Tensor:
        """Add one token to each clip, and give the next one's logits."""
        logits: Tensor = self._output(self._run(tokens[:, None])[0][:, -1])
        return logits

    def attention(self, tokens: Tensor, watched: Collection[tuple[int, int]]) -> Tensor:
        """Clips x watched (layer, head) x positions x frames, before the softmax."""
        self._past = []
        return torch.stack(self._run(tokens, watched)[1], dim=1)
