"""Networks that turn a pair of question and form into one vector.

Each takes input_ids, owners and parents, all (pair, piece). A form's piece is owned by the index of its token, and
`parents` has the index of that token's parent in the tree.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from graphparse.packing import recur
from graphparse.reranker.configuration import GTCVConfig
from graphparse.tensors import Dropout, attend, mask_bias, take

QUESTION, SEPARATOR, PADDING = -1, -2, -3  # owners outside the form; SEPARATOR is the last piece of a pair
NO_PARENT = -4


def tree_mask(owners: Tensor, parents: Tensor) -> Tensor:
    """(pair, piece, piece): True where the first piece may attend to the second."""
    seer, seen = owners[:, :, None], owners[:, None, :]
    return (seen != PADDING) & ((seer < 0) | (seen < 0) | (seen == seer) | (seen == parents[:, :, None]))


class GraphBlock(nn.Module):
    """A standard transformer block."""

    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.project, self.merge = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.feed_forward = nn.Sequential(nn.Linear(size, 4 * size), nn.GELU(), nn.Linear(4 * size, size))
        self.first_norm, self.second_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        queries, keys, values = self.project(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        read = attend(queries, keys, values, mask_bias(mask[:, None], queries)).transpose(1, 2).flatten(2)
        states = self.first_norm(states + self.dropout(self.merge(read)))
        return self.second_norm(states + self.dropout(self.feed_forward(states)))


class BertMatcher(nn.Module):
    """g = [Z; h0]: the mean of the graph blocks' states, and the backbone's first state."""

    def __init__(self, config: GTCVConfig, backbone: Any) -> None:
        super().__init__()
        size, heads = backbone.config.hidden_size, backbone.config.num_attention_heads
        self.backbone = backbone
        self.blocks = nn.ModuleList(GraphBlock(size, heads, config.dropout) for _ in range(config.graph_layers))
        self.output_size = size * (2 if self.blocks else 1)

    def forward(self, input_ids: Tensor, owners: Tensor, parents: Tensor) -> Tensor:
        is_real = owners != PADDING
        has_segments = getattr(self.backbone.config, "type_vocab_size", 0) > 1
        segments = {"token_type_ids": (owners != QUESTION).long()} if has_segments else {}
        states = self.backbone(input_ids=input_ids, attention_mask=is_real, **segments).last_hidden_state
        first: Tensor = states[:, 0]
        if not self.blocks:
            return first
        mask = tree_mask(owners, parents)
        for block in self.blocks:
            states = block(states, mask)
        return torch.cat([(states * is_real[..., None]).sum(1) / is_real.sum(1, keepdim=True), first], -1)


class MatchLSTM(nn.Module):
    """An LSTM reads the form piece by piece, each beside what it attends to in the question."""

    backbone = None

    def __init__(self, config: GTCVConfig) -> None:
        super().__init__()
        size = self.output_size = config.hidden_size
        self.embedding = nn.Embedding(config.vocab_size, size)
        self.question, self.form = nn.LSTM(size, size, batch_first=True), nn.LSTM(size, size, batch_first=True)
        self.keys, self.query, self.energy = nn.Linear(size, size), nn.Linear(2 * size, size), nn.Linear(size, 1)
        self.match = nn.LSTMCell(2 * size, size)
        self.dropout = Dropout(config.dropout)

    def forward(self, input_ids: Tensor, owners: Tensor, parents: Tensor) -> Tensor:
        embedded = self.dropout(self.embedding(input_ids))
        asked, lengths = (owners == QUESTION).sum(1, keepdim=True), (owners >= 0).sum(1)
        place = torch.arange(owners.shape[1], device=owners.device)
        question = recur(self.question, embedded[:, : int(asked.max())])
        form = recur(self.form, take(embedded, (asked + place[: int(lengths.max())]).clamp(max=len(place) - 1)))
        keys, is_padding = self.keys(question), place[: question.shape[1]] >= asked
        hidden = cell = torch.zeros_like(form[:, 0])
        for step, piece in enumerate(form.unbind(1)):
            energies = self.energy((keys + self.query(torch.cat([piece, hidden], -1))[:, None]).tanh())[..., 0]
            read = (energies.masked_fill(is_padding, -torch.inf).softmax(-1)[:, None] @ question)[:, 0]
            following, cell = self.match(torch.cat([read, piece], -1), (hidden, cell))
            hidden = torch.where((step < lengths)[:, None], following, hidden)
        return hidden
