"""Trims DeBERTa's relative attention to the distances that a window holds. Answers are the same."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def trim_relative_attention(stack: Any, reach: int) -> None:
    """`reach` is the longest input in tokens. The library scores 512 distances for any input."""
    table = stack.rel_embeddings.weight.detach()
    middle = len(table) // 2
    reach = min(reach, middle)
    near = table[middle - reach : middle + reach].clone()
    stack.rel_embeddings = nn.Embedding.from_pretrained(near, freeze=False)
    for layer in stack.layer:
        attention = layer.attention.self
        attention.pos_ebd_size = reach
        if attention.share_att_key and set(attention.pos_att_type) == {"c2p", "p2c"}:
            attention.disentangled_attention_bias = partial(_position_scores, attention)


def _position_scores(
    attention: Any, query: Tensor, key: Tensor, distances: Tensor, table: Tensor, terms: int
) -> Tensor:
    heads, width = attention.num_attention_heads, attention.attention_head_size
    rows = (distances[0] + attention.pos_ebd_size).clamp(0, len(table) - 1)
    first, last = rows[0, -1], rows[-1, 0] + 1

    def against_positions(content: Tensor, project: nn.Module, columns: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            # An export projects the whole table once, as it loads. With three dimensions the
            # product shares the tokens' 8-bit weights.
            positions = project(table[None])[0, first:last]
        else:
            positions = project(table[first:last])
        positions = positions.view(-1, heads, width).permute(1, 2, 0) / (width * terms) ** 0.5
        scores = content.view(-1, heads, content.size(1), width) @ positions
        scores = scores.flatten(0, 1)
        return torch.gather(scores, -1, columns.expand(scores.size(0), -1, -1))

    of_queries = against_positions(query, attention.key_proj, rows - first)
    of_keys = against_positions(key, attention.query_proj, rows.T - first)
    return of_queries + of_keys.transpose(1, 2)
