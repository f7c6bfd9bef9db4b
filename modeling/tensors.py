"""Padding, and recurrent layers that ignore it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graphparse.packing import recur

IGNORED = -100
RECURRENT: dict[str, type[nn.LSTM | nn.GRU]] = {"lstm": nn.LSTM, "gru": nn.GRU}


def coarse(size: int) -> int:
    """The next size with at most three significant bits. CPU kernels are compiled for each new shape, so few pay."""
    unit = 1 << max(0, size.bit_length() - 3)
    return -(-size // unit) * unit


def pad(rows: Sequence[Any], value: int, dimensions: int = 1) -> Tensor:
    """Ragged lists, one or two deep, as a tensor (row, ...) that is at least 1 long on every axis."""
    shape = [max(1, *map(len, rows))]
    if dimensions == 2:
        shape.append(max((len(inner) for row in rows for inner in row), default=1))
    if len(rows) > 1:
        shape[-1] = coarse(shape[-1]) if shape[-1] < 256 else shape[-1]
    padded = np.full((len(rows), *shape), value, np.int64)
    for target, row in zip(padded, rows, strict=True):
        for line, values in [(target, row)] if dimensions == 1 else zip(target, row, strict=False):
            line[: len(values)] = values
    return torch.from_numpy(padded)


def take(states: Tensor, indices: Tensor) -> Tensor:
    """states (batch, item, hidden) at indices (batch, any) -> (batch, any, hidden)."""
    flat = indices + torch.arange(len(states), device=indices.device)[:, None] * states.shape[1]
    return nn.functional.embedding(flat, states.flatten(0, 1))


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Dot-product attention over (batch, head, item, size).

    On a CPU the fused kernel is slow both backwards and in bf16.
    """
    if not queries.requires_grad:
        parts = queries.float(), keys.float(), values.float(), bias.float()
        return nn.functional.scaled_dot_product_attention(*parts).to(queries.dtype)
    return (queries @ keys.mT * queries.shape[-1] ** -0.5 + bias).softmax(-1) @ values


def mask_bias(mask: Tensor, like: Tensor) -> Tensor:
    """0 where the mask is True, and -inf elsewhere."""
    return like.new_zeros(mask.shape).masked_fill(~mask, -torch.inf)


class Dropout(nn.Module):
    """Dropout whose mask comes from 16 random bits an element: on a CPU, several times faster than nn.Dropout."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or not self.p:
            return states
        bits = torch.empty((states.numel() + 3) // 4, dtype=torch.int64, device=states.device).random_(-(2**63), None)
        kept = bits.view(torch.int16)[: states.numel()].view(states.shape) >= round(self.p * 2**16) - 2**15
        return states * kept.to(states.dtype).mul_(1 / (1 - self.p))


def use_fast_dropout(model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(dropout := getattr(module, "dropout", None), nn.Dropout):
            module.dropout = Dropout(dropout.p)


class Bidirectional(nn.Module):
    """Two RNNs, one over each row reversed within its length. Unlike packing, this keeps the fused CPU kernels."""

    def __init__(self, cell: str, inputs: int, outputs: int) -> None:
        super().__init__()
        self.ahead = RECURRENT[cell](inputs, outputs // 2, batch_first=True)
        self.behind = RECURRENT[cell](inputs, outputs - outputs // 2, batch_first=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch, item, inputs) -> (batch, item, outputs). The mask is True on each row's leading, real items."""
        mirror = (mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)).clamp(min=0)
        return torch.cat([recur(self.ahead, states), take(recur(self.behind, take(states, mirror)), mirror)], -1)
