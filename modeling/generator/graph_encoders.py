"""Graph encoders. Each maps node states (node, hidden) and `Edges` to node states (node, output_size).

A batch is one graph of all its sentences' nodes, without padding, so a hop costs in proportion to the edges.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from graphparse.generator.configuration import Graph2SeqConfig
from graphparse.packing import PackedLinear

WORD, DEPENDENCY, CONSTITUENT = 1, 2, 3  # node kinds; 0 is padding


class Edges(NamedTuple):
    """Edge e runs from node sources[e] to node targets[e]. `kinds` has an entry for each node."""

    sources: Tensor
    targets: Tensor
    kinds: Tensor

    def neighbours(self) -> tuple[Neighbours, Neighbours]:
        """For each node, those that it points to, and those that point to it."""
        count = len(self.kinds)
        return Neighbours.of(self.sources, self.targets, count), Neighbours.of(self.targets, self.sources, count)


class Neighbours(NamedTuple):
    """Node n's neighbours are members[offsets[n] : offsets[n + 1]]."""

    members: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, owners: Tensor, members: Tensor, count: int) -> Neighbours:
        owners, order = owners.sort(stable=True)
        return cls(members[order], torch.searchsorted(owners, torch.arange(count, device=owners.device)))

    def pool(self, states: Tensor, mode: str) -> Tensor:
        """The 'max', 'mean' or 'sum' over each node's neighbours; zeros where it has none."""
        return nn.functional.embedding_bag(self.members, states.contiguous(), self.offsets, mode=mode)


class ScaledLinear(PackedLinear):
    """Its weights start with standard deviation gain / sqrt(inputs)."""

    def __init__(self, inputs: int, outputs: int, gain: float) -> None:
        super().__init__(inputs, outputs)
        self.gain = gain


class MaxAggregator(nn.Module):
    """One hop in one direction: relu(W [own; max of dense(neighbours)] + b).

    W is held as [I, 0] + STEP * update. That is the same family of functions, but it starts close to the identity and
    moves slowly under Adam. Ten plain ReLU layers diverge at the paper's learning rate, whatever their initial scale.
    """

    STEP = 0.2

    def __init__(self, size: int) -> None:
        super().__init__()
        self.message = nn.Linear(size, size)
        self.update = ScaledLinear(2 * size, size, gain=1.0)

    def forward(self, states: Tensor, neighbours: Neighbours) -> Tensor:
        pooled = neighbours.pool(self.message(states), "max")
        return torch.add(states, self.update(torch.cat([states.to(pooled.dtype), pooled], -1)), alpha=self.STEP).relu()


class Graph2SeqEncoder(nn.Module):
    """Xu et al. (2018): a state for each direction, and an aggregator for each hop."""

    def __init__(self, config: Graph2SeqConfig) -> None:
        super().__init__()
        self.output_size = 2 * config.hidden_size
        self.directions = nn.ModuleList(
            nn.Sequential(*(MaxAggregator(config.hidden_size) for _ in range(config.hops))) for _ in range(2)
        )

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        finals = []
        for hops, neighbours in zip(self.directions, edges.neighbours(), strict=True):
            states = nodes
            for hop in hops.children():
                states = hop(states, neighbours)
            finals.append(states)
        return torch.cat(finals, -1)


class ResidualHop(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.message = ScaledLinear(size, 2 * (size // 4), gain=1.0)
        self.update = ScaledLinear(2 * (size // 4), size, gain=0.1)

    def forward(self, states: Tensor, neighbours: tuple[Neighbours, Neighbours]) -> Tensor:
        messages = self.message(states).relu().chunk(2, -1)
        pooled = [side.pool(message, "mean") for side, message in zip(neighbours, messages, strict=True)]
        return states + self.update(torch.cat(pooled, -1))


class ResidualEncoder(nn.Module):
    """Narrow hops that start close to the identity, so a pretrained encoder's states lose nothing."""

    def __init__(self, config: Graph2SeqConfig) -> None:
        super().__init__()
        self.hops = nn.ModuleList(ResidualHop(config.hidden_size) for _ in range(config.hops))

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        neighbours = edges.neighbours()
        for hop in self.hops:
            nodes = hop(nodes, neighbours)
        return nodes


class TreeLSTM(nn.Module):
    """Child-sum TreeLSTM (Tai et al. 2015), run on all the nodes of one height at once."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(size, 4 * size)
        self.from_children = nn.Linear(size, 3 * size, bias=False)
        self.forget = nn.Linear(size, size, bias=False)

    def forward(self, nodes: Tensor, parents: Tensor, children: Tensor) -> Tensor:
        height = torch.zeros(len(nodes), dtype=torch.long, device=nodes.device)
        for _ in range(len(nodes)):
            before, height = height, height.scatter_reduce(0, parents, height[children] + 1, "amax")
            if torch.equal(before, height):
                break
        inputs, forget_inputs = self.from_input(nodes).float().split(3 * nodes.shape[1], -1)
        hidden = cell = torch.zeros_like(forget_inputs)
        for level in range(int(height.max()) + 1):
            rows, chosen = (height == level).nonzero()[:, 0], height[parents] == level
            above, below = parents[chosen], children[chosen]
            slots, zeros = torch.searchsorted(rows, above), hidden.new_zeros(len(rows), hidden.shape[1])
            summed = zeros.index_add(0, slots, hidden[below]).to(nodes.dtype)
            entry, output, update = (inputs[rows] + self.from_children(summed)).chunk(3, -1)
            kept = (forget_inputs[above] + self.forget(hidden[below].to(nodes.dtype))).sigmoid() * cell[below]
            new_cell = entry.sigmoid() * update.tanh() + zeros.index_add(0, slots, kept)
            cell = cell.index_copy(0, rows, new_cell)
            hidden = hidden.index_copy(0, rows, output.sigmoid() * new_cell.tanh())
        return hidden.to(nodes.dtype)


class TreeLSTMEncoder(nn.Module):
    """Words take their state from the dependency tree and nonterminals from the constituency tree."""

    def __init__(self, config: Graph2SeqConfig) -> None:
        super().__init__()
        self.dependency, self.constituency = TreeLSTM(config.hidden_size), TreeLSTM(config.hidden_size)

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        sources, targets, kinds = edges
        # Each relation node has one edge in and one out, and they are listed in the same order.
        heads, dependents = sources[kinds[targets] == DEPENDENCY], targets[kinds[sources] == DEPENDENCY]
        in_phrase = kinds[sources] == CONSTITUENT
        words = self.dependency(nodes, heads, dependents)
        phrases = self.constituency(nodes, sources[in_phrase], targets[in_phrase])
        return torch.where(kinds[:, None] == CONSTITUENT, phrases, words + nodes)


GRAPH_ENCODERS = {"graph2seq": Graph2SeqEncoder, "residual": ResidualEncoder, "tree_lstm": TreeLSTMEncoder}
