"""The two decoders. Each scores any number of steps at once, so training and search run the same code.

A decoder's `prepare` gives its memory and first state, as lists of tensors whose first axis is the batch.
Its output is log-probabilities (batch, step, symbol + word).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from graphparse.generator.configuration import Graph2SeqConfig
from graphparse.generator.encoder import Encoded
from graphparse.packing import linear
from graphparse.tensors import RECURRENT, Dropout, attend, mask_bias, take

HEADS = 4


class Context(NamedTuple):
    """What is known before each step, all (batch, step): the step before, the open node, the next word to copy."""

    previous: Tensor
    parents: Tensor
    cursors: Tensor


def _lstm_step(inputs: Tensor, hidden: Tensor, cell: Tensor, weights: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """`torch.lstm_cell`, on packed weights."""
    gates = linear(inputs, weights[0], weights[2]) + linear(hidden, weights[1], weights[3])
    entry, forget, _, output = gates.sigmoid().chunk(4, -1)
    cell = torch.addcmul(forget * cell, entry, gates.narrow(1, 2 * cell.shape[1], cell.shape[1]).tanh())
    return output * cell.tanh(), cell


class Recurrence(nn.Module):
    """An LSTM or GRU layer whose state is one tensor (batch, 1 or 2, hidden). One vector a row starts all of it."""

    def __init__(self, cell: str, inputs: int, size: int) -> None:
        super().__init__()
        self.rnn = RECURRENT[cell](inputs, size, batch_first=True)
        self.parts = 2 if cell == "lstm" else 1

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        state = state.to(inputs.dtype)
        parts = state.unbind(1) if state.dim() == 3 else (state,) * self.parts
        if inputs.shape[1] == 1:  # the fused kernel repacks its weights on every call, which a single step cannot repay
            rnn: Any = self.rnn
            weights = rnn.weight_ih_l0, rnn.weight_hh_l0, rnn.bias_ih_l0, rnn.bias_hh_l0
            if self.parts == 2:
                parts = _lstm_step(inputs[:, 0], parts[0], parts[1], weights)
            else:
                parts = (torch.gru_cell(inputs[:, 0], parts[0], *weights),)
            return parts[0][:, None], torch.stack(parts, 1)
        first = tuple(part[None].contiguous() for part in parts)
        outputs, last = self.rnn(inputs, first if self.parts == 2 else first[0])
        return outputs, (torch.cat(last) if self.parts == 2 else last).transpose(0, 1)


class ParallelDecoder(nn.Module):
    """Recurrent layers, each followed by attention. All that depends on the sentence alone is projected once."""

    def __init__(self, config: Graph2SeqConfig, memory_size: int) -> None:
        super().__init__()
        size, layers = config.hidden_size, config.decoder_layers
        self.symbols = config.vocab_size
        self.embedding = nn.Embedding(config.vocab_size + 1, size)  # the last row stands for any copied word
        self.parent = nn.Embedding(config.vocab_size, size)
        self.project = nn.Linear(memory_size, (3 + 2 * layers) * size)
        self.layers = nn.ModuleList(Recurrence(config.decoder_cell, size, size) for _ in range(layers))
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(layers))
        self.mix = nn.Linear(size, size)
        self.output = nn.Linear(size, config.vocab_size + 1)  # the last column favours the word at the cursor
        self.dropout = Dropout(config.dropout)

    def prepare(self, encoded: Encoded) -> tuple[list[Tensor], list[Tensor]]:
        copied, upcoming, pointers, *attention = self.project(encoded.states).chunk(3 + 2 * len(self.layers), -1)
        words, real = encoded.word_mask.shape[1], encoded.word_mask[..., None]
        # At cursor i: word i - 1, which was copied last, and word i, which would be next.
        around = nn.functional.pad(copied[:, :words], (0, 0, 1, 0)) + nn.functional.pad(
            upcoming[:, :words] * real, (0, 0, 0, 1)
        )
        heads = [part.unflatten(-1, (HEADS, -1)).transpose(1, 2).contiguous() for part in attention]
        pointers = (pointers[:, :words] * pointers.shape[-1] ** -0.5).transpose(1, 2)
        biases = mask_bias(encoded.word_mask, around)[:, None], mask_bias(encoded.mask, around)[:, None, None]
        first = [encoded.summary.tanh()] * len(self.layers)
        return [around, pointers, *biases, *heads], first

    def forward(self, context: Context, memory: list[Tensor], state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        around, pointers, word_bias, node_bias, *heads = memory
        stream = self.embedding(context.previous.clamp(max=self.symbols)) + self.parent(context.parents)
        stream = self.dropout(stream.to(around.dtype) + take(around, context.cursors))  # (batch, step, hidden)
        following = []
        for depth, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            hidden, last = layer(stream, state[depth])
            queries = (stream + hidden).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            read = attend(queries, heads[2 * depth], heads[2 * depth + 1], node_bias)
            stream = norm(stream + self.dropout(hidden + read.transpose(1, 2).flatten(2))).to(around.dtype)
            following.append(last)
        symbols, shift = self.output(self.dropout(stream + self.mix(stream).relu())).float().split(self.symbols, -1)
        is_next = context.cursors[..., None] == torch.arange(word_bias.shape[-1], device=shift.device)
        words = torch.baddbmm(word_bias, stream, pointers) + shift * is_next
        return torch.cat([symbols, words], -1).log_softmax(-1), following


class InputFeedingDecoder(nn.Module):
    """The papers' decoder: one layer, additive attention, and the last attentional state fed to the next step."""

    def __init__(self, config: Graph2SeqConfig, memory_size: int) -> None:
        super().__init__()
        size = config.hidden_size
        self.symbols, self.is_gated = config.vocab_size, config.copying == "gate"
        self.embedding = nn.Embedding(config.vocab_size + 1, size)
        self.parent = nn.Embedding(config.vocab_size, size)
        self.project = nn.Linear(memory_size, 2 * size)
        self.layer = Recurrence(config.decoder_cell, 2 * size, size)
        self.query, self.energy = nn.Linear(size, size, bias=False), nn.Linear(size, 1, bias=False)
        self.combine = nn.Linear(size + memory_size, size)
        self.output = nn.Linear(size, config.vocab_size)
        self.gate = nn.Linear(2 * size + memory_size, 1) if self.is_gated else None
        self.dropout = Dropout(config.dropout)

    def prepare(self, encoded: Encoded) -> tuple[list[Tensor], list[Tensor]]:
        keys, copied = self.project(encoded.states).chunk(2, -1)
        biases = [mask_bias(mask, keys).float() for mask in (encoded.mask, encoded.word_mask)]
        first = [encoded.summary, torch.zeros_like(encoded.summary)]
        return [encoded.states.to(keys.dtype), keys.contiguous(), copied, *biases], first

    def forward(self, context: Context, memory: list[Tensor], state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        values, keys, copied, node_bias, word_bias = memory
        word = context.previous - self.symbols
        inputs = self.embedding(context.previous.clamp(max=self.symbols)) + self.parent(context.parents)
        inputs = self.dropout(inputs + take(copied, word.clamp(min=0)) * (word >= 0)[..., None]).to(keys.dtype)
        (recurrent, fed), steps = state, []
        for step in inputs.unbind(1):
            hidden, recurrent = self.layer(torch.cat([step, fed], -1)[:, None], recurrent)  # (batch, 1, hidden)
            energies = self.energy((keys + self.query(hidden)).tanh())[..., 0].float() + node_bias  # (batch, node)
            read = torch.cat([hidden, energies.softmax(-1)[:, None].to(values.dtype) @ values], -1)[:, 0]
            fed = self.dropout(self.combine(read).tanh())
            steps.append((fed, energies, read))
        outputs, energies, reads = (torch.stack(part, 1) for part in zip(*steps, strict=True))
        symbols = self.output(outputs).float()
        words = energies[..., : word_bias.shape[1]] + word_bias[:, None]
        if self.gate is None:
            return torch.cat([symbols, words], -1).log_softmax(-1), [recurrent, fed]
        gate, log_sigmoid = self.gate(torch.cat([reads, inputs], -1)).float(), nn.functional.logsigmoid
        mixed = [log_sigmoid(gate) + symbols.log_softmax(-1), log_sigmoid(-gate) + words.log_softmax(-1)]
        return torch.cat(mixed, -1), [recurrent, fed]
