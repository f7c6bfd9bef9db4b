"""Layers that keep their weights in the CPU kernels' own layout while parsing.

Otherwise each call rearranges its weights first, which for one sentence takes as long as the arithmetic. The operators
are those that torch.compile uses for frozen weights. Training, GPUs and CPUs without bf16 take the ordinary path.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from graphparse.hardware import has_fast_bf16

SAMPLES = 16
LSTM_MODE = 2  # oneDNN's number for it


class _Packed(NamedTuple):
    """`samples` are live views of a few weights: a change through `.data` shows nowhere else."""

    weights: Any
    samples: list[Any]
    made_from: list[tuple[int, int, bytes]]


_packed: dict[int, _Packed] = {}


@cache
def _has_kernels() -> bool:
    return torch.backends.mkldnn.is_available() and has_fast_bf16(torch.device("cpu"))


def _applies(inputs: Tensor, weight: Tensor) -> bool:
    is_parsing = torch.is_inference_mode_enabled() and not weight.is_inference() and inputs.dtype is weight.dtype
    return is_parsing and weight.is_cpu and _has_kernels() and not torch.is_autocast_enabled("cpu")


def _marks(weights: tuple[Tensor, ...], samples: list[Any]) -> list[tuple[int, int, bytes]]:
    return [(w.data_ptr(), w._version, sample.tobytes()) for w, sample in zip(weights, samples, strict=True)]


def _pack(reorder: Callable[..., Any], *weights: Tensor) -> Any:
    """`reorder(*weights)`, kept for as long as they live unchanged."""
    key = id(weights[0])
    if (known := _packed.get(key)) is None:
        weakref.finalize(weights[0], _packed.pop, key, None)
    elif known.made_from == _marks(weights, known.samples):
        return known.weights
    samples = [w.detach().view(-1).view(torch.int16).numpy()[:: w.numel() // SAMPLES | 1] for w in weights]
    known = _packed[key] = _Packed(reorder(*(w.detach() for w in weights)), samples, _marks(weights, samples))
    return known.weights


def _reorder_linear(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 16)


def _reorder_lstm(first: Tensor, second: Tensor) -> list[Tensor]:
    shape = [16, 1, first.shape[1]]
    return torch.ops.mkldnn._reorder_mkldnn_rnn_layer_weight(first, second, second.shape[1], False, True, False, shape)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if weight.dtype is torch.bfloat16 and _applies(inputs, weight):
        return torch.ops.mkldnn._linear_pointwise.default(inputs, _pack(_reorder_linear, weight), bias, "none", [], "")
    return nn.functional.linear(inputs, weight, bias)


def recur(rnn: nn.LSTM | nn.GRU, inputs: Tensor) -> Tensor:
    """`rnn(inputs)[0]`, for one batch-first layer with biases."""
    if rnn.mode == "LSTM" and inputs.is_cpu and torch.is_autocast_enabled("cpu"):
        # torch picks the kernel before autocast acts, and would pick one that a CPU without bf16 lacks.
        return rnn(inputs.to(torch.get_autocast_dtype("cpu")))[0]
    is_supported = rnn.mode == "LSTM" and inputs.dtype in (torch.float32, torch.bfloat16)
    if not is_supported or not _applies(inputs, rnn.get_parameter("weight_ih_l0")):
        return rnn(inputs)[0]
    steps, zeros = inputs.transpose(0, 1).contiguous(), inputs.new_zeros(len(inputs), rnn.hidden_size)
    layout: Any = [], LSTM_MODE, rnn.hidden_size, 1, True, False, False, False  # not packed sequences, nor training
    layer: Any = torch.mkldnn_rnn_layer
    directions: Any = rnn.all_weights
    outputs = [
        layer(steps, *_pack(_reorder_lstm, *w[:2]), *w[2:], zeros, zeros, bool(reverse), *layout)[0]
        for reverse, w in enumerate(directions)
    ]
    return torch.cat(outputs, -1).transpose(0, 1)


class PackedLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


def pack_linears(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = PackedLinear
