"""The built-in parser's network: one BiLSTM under heads for tags, arcs, relations and phrases."""

from __future__ import annotations

import json
import re
import zlib
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from graphparse.packing import recur

UNKNOWN, START, END = 0, 1, 2
RESERVED = 3
SPELLING_BUCKETS = 6000
MAX_DISTANCE = 16


@dataclass(frozen=True)
class Inventory:
    """What the network reads and predicts. A phrase is a chain of labels joined by '+'; the first is '' (none)."""

    words: list[str]
    tags: list[str]
    relations: list[str]
    phrases: list[str]


def normalise(word: str) -> str:
    return re.sub(r"\d", "0", word.lower().replace("’", "'"))


@lru_cache(maxsize=1 << 16)
def spelling(word: str) -> tuple[int, ...]:
    """Hashed affixes and shape: all that is known of a word outside the vocabulary."""
    plain = normalise(word)
    shape = re.sub(r"(.)\1+", r"\1\1", "".join("X" if c.isupper() else "x" if c.isalpha() else c for c in word[:12]))
    parts = [plain[:2], plain[-1:], plain[-2:], plain[-3:], plain[-4:], re.sub(r"\d", "0", shape)]
    return tuple(zlib.crc32(f"{i}{part}".encode(errors="replace")) % SPELLING_BUCKETS for i, part in enumerate(parts))


class SyntaxNetwork(nn.Module):
    """Reads batches of sentences of one length, so nothing is ever padded."""

    def __init__(self, inventory: Inventory, hidden: int = 128, dropout: float = 0.22) -> None:
        super().__init__()
        self.inventory = inventory
        self.word_ids = {word: RESERVED + i for i, word in enumerate(inventory.words)}
        self.dropout = dropout
        self.words = nn.Embedding(RESERVED + len(inventory.words), 112)
        self.spellings = nn.Embedding(SPELLING_BUCKETS, 48)
        self.layers = nn.ModuleList(
            nn.LSTM(size, hidden, batch_first=True, bidirectional=True) for size in (160, 2 * hidden)
        )
        self.norm = nn.LayerNorm(2 * hidden)
        self.tag = nn.Linear(2 * hidden, len(inventory.tags))
        self.roles = nn.Linear(2 * hidden, 2 * 160 + 2 * 96)
        self.arc = nn.Linear(160, 160)
        self.distance = nn.Parameter(torch.zeros(2 * MAX_DISTANCE + 1))
        self.relation = nn.Linear(96, len(inventory.relations))
        self.edges = nn.Linear(4 * hidden, 2 * 160)
        self.phrase = nn.Linear(160, len(inventory.phrases))
        nn.init.normal_(self.spellings.weight, std=0.2)
        nn.init.zeros_(self.arc.weight)

    def features(self, words: list[str]) -> list[tuple[int, ...]]:
        """A row for each word, between rows for the start and the end: its id, then its spelling."""
        inner = [(self.word_ids.get(normalise(word), UNKNOWN), *spelling(word)) for word in words]
        return [(START, *spelling("")), *inner, (END, *spelling(""))]

    def _drop(self, states: Tensor) -> Tensor:
        """Dropout with one mask for the whole sentence."""
        if not self.training:
            return states
        return states * nn.functional.dropout(torch.ones_like(states[:, :1]), self.dropout)

    def forward(self, features: Tensor) -> Tensor:
        """(batch, word + 2, feature) -> (batch, word + 2, state); the start stands for the root."""
        states = torch.cat([self.words(features[..., 0]), self.spellings(features[..., 1:]).sum(2)], -1)
        for depth, layer in enumerate(self.layers):
            output = recur(layer, self._drop(states))  # type: ignore[arg-type]
            states = states + output if depth else output
        return self._drop(self.norm(states))

    def arcs(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Scores (batch, word, head), where head 0 is the root, and the states that `relations` needs."""
        roles = self.roles(states[:, :-1])
        dependent, head = nn.functional.leaky_relu(roles[..., :320], 0.1).chunk(2, -1)
        place = torch.arange(roles.shape[1], device=roles.device)
        offset = (place - place[1:, None]).clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        offset[:, 0] = MAX_DISTANCE
        return self.arc(dependent[:, 1:]) @ head.transpose(1, 2) * 0.3 + self.distance[offset], roles[..., 320:]

    def relations(self, roles: Tensor, heads: Tensor) -> Tensor:
        """(batch, word, relation) for the arcs from heads (batch, word)."""
        dependent, head = roles.chunk(2, -1)
        return self.relation((dependent[:, 1:] + head.take_along_dim(heads[..., None], 1)).relu())

    def phrases(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Scores (batch, span, phrase), and the spans (2, span) as start and end between words."""
        opening, closing = self.edges(torch.cat([states[:, :-1], states[:, 1:]], -1)).chunk(2, -1)
        spans = torch.triu_indices(opening.shape[1], opening.shape[1], 1, device=states.device)
        return self.phrase((opening.index_select(1, spans[0]) + closing.index_select(1, spans[1])).relu()), spans

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: value.half() for name, value in self.state_dict().items()}, folder / "syntax.safetensors")
        (folder / "inventory.json").write_text(json.dumps(asdict(self.inventory)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> SyntaxNetwork:
        with torch.random.fork_rng(devices=[]):  # loading must not move a caller's random stream
            network = cls(Inventory(**json.loads((folder / "inventory.json").read_bytes())))
        network.load_state_dict(load_file(folder / "syntax.safetensors"))
        return network.eval().requires_grad_(False)
