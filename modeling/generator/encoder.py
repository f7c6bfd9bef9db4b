"""From a batch of graphs to the states that the decoder attends over."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from graphparse.generator.configuration import Graph2SeqConfig
from graphparse.generator.graph_encoders import DEPENDENCY, WORD, Edges
from graphparse.tensors import Bidirectional, Dropout, coarse, take

UNKNOWN_NODE = 1


class Encoded(NamedTuple):
    states: Tensor  # (batch, node, hidden); words come first
    mask: Tensor  # (batch, node): True where the decoder may attend
    word_mask: Tensor  # (batch, word): True on real words
    summary: Tensor  # (batch, hidden)


class Encoder(nn.Module):
    """Node embeddings, then whichever of a pretrained encoder, an RNN and a graph encoder the config has."""

    def __init__(self, config: Graph2SeqConfig, backbone: Any, graph_encoder: nn.Module | None) -> None:
        super().__init__()
        size = config.hidden_size
        pretrained: Any = config.encoder_config
        self.config, self.backbone, self.graph = config, backbone, graph_encoder
        self.embedding = nn.Embedding(config.node_vocab_size, size)
        self.narrow = nn.Linear(pretrained.hidden_size, size) if pretrained else None
        self.sequence = Bidirectional(config.word_encoder, size, size) if config.word_encoder != "none" else None
        self.output_size: int = getattr(graph_encoder, "output_size", size)
        self.summarise = nn.Linear(self.output_size, size)
        self.dropout = Dropout(config.encoder_dropout)

    def read(self, input_ids: Tensor, word_pieces: Tensor) -> Tensor:
        """The pretrained state of each word's first piece. input_ids (batch, window, piece) is -1 on padding."""
        windows = input_ids.flatten(0, 1)
        is_real = windows >= 0
        is_real[:, 0] = True  # a window of padding alone would have nothing to attend to
        states = self.backbone(input_ids=windows.clamp(min=0), attention_mask=is_real).last_hidden_state
        return take(states.reshape(len(input_ids), -1, states.shape[-1]), word_pieces)

    def forward(self, node_ids: Tensor, node_kinds: Tensor, edges: Tensor, pretrained: Tensor | None) -> Encoded:
        """`pretrained` is what `read` gives, where the config has a pretrained encoder."""
        word_mask = node_kinds == WORD
        if self.training and self.config.word_dropout:
            hidden = torch.rand(node_ids.shape, device=node_ids.device) < self.config.word_dropout
            node_ids = node_ids.masked_fill(hidden & word_mask, UNKNOWN_NODE)
        width = int(word_mask.sum(1).max()) if pretrained is None else pretrained.shape[1]
        word_mask = word_mask[:, :width]
        nodes = self.embedding(node_ids)  # (batch, node, hidden)
        words = nodes[:, :width]
        if self.narrow:
            words = words + self.narrow(pretrained)
        words = self.dropout(words)
        if self.sequence:
            read = self.sequence(words, word_mask)
            words = words + read if self.narrow else read
        nodes = torch.cat([words.to(nodes.dtype).where(word_mask[..., None], nodes[:, :width]), nodes[:, width:]], 1)
        mask = node_kinds > 0
        if self.graph:
            nodes = self._hop(self.graph, nodes, mask, node_kinds, edges)
        if self.config.attend_to == "words":
            nodes, mask = nodes[:, :width], word_mask
        elif self.config.graph_encoder == "tree_lstm":
            mask = mask & (node_kinds != DEPENDENCY)
        summary = self.summarise(nodes).masked_fill(~mask[..., None], -torch.inf).amax(1)
        return Encoded(self.dropout(nodes), mask, word_mask, summary)

    @staticmethod
    def _hop(graph: nn.Module, nodes: Tensor, mask: Tensor, kinds: Tensor, edges: Tensor) -> Tensor:
        """Run the graph encoder on the real nodes alone. edges (batch, 2, edge) is -1 on padding."""
        counts = mask.sum(1)
        sources, targets = (edges + (counts.cumsum(0) - counts)[:, None, None]).transpose(0, 1)[:, edges[:, 0] >= 0]
        rows = mask.flatten().nonzero()[:, 0]
        spare = coarse(len(rows)) - len(rows)  # nodes of kind 0, without edges
        inputs = nn.functional.pad(nodes.flatten(0, 1).index_select(0, rows), (0, 0, 0, spare))
        states = graph(inputs, Edges(sources, targets, nn.functional.pad(kinds[mask], (0, spare))))[: len(rows)]
        padded = states.new_zeros(mask.numel(), states.shape[1]).index_copy(0, rows, states)
        return padded.view(*mask.shape, -1)
