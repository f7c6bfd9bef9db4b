"""The built-in English parser."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch

from graphparse.syntax.decoding import best_heads, nested_phrases
from graphparse.syntax.english import WEIGHTS
from graphparse.syntax.graph import Analysis, Phrase
from graphparse.syntax.network import SyntaxNetwork

FILES = ("syntax.safetensors", "inventory.json", "NOTICE.md")
WINDOW = 128  # longer sentences are parsed in parts, so that the cost stays linear
BATCH_WORDS = 1500
PHRASE_THRESHOLD = 0.4  # the chance above which a span counts as a phrase


class BuiltinParser:
    def __init__(self, folder: Path = WEIGHTS) -> None:
        self.network = SyntaxNetwork.load(folder)
        self._files = {name: (folder / name).read_bytes() for name in FILES}  # the folder may be gone when saving

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name, content in self._files.items():
            (folder / name).write_bytes(content)

    def identity(self) -> list[bytes]:
        return list(self._files.values())

    def analyse(self, sentences: Sequence[Sequence[str]]) -> list[Analysis]:
        parts = [list(words[i : i + WINDOW]) for words in sentences for i in range(0, len(words), WINDOW)]
        by_length = defaultdict(list)
        for index, part in enumerate(parts):
            by_length[len(part)].append(index)
        done: dict[int, Analysis] = {}
        for length, indices in by_length.items():
            size = max(1, BATCH_WORDS // length)
            for batch in (indices[i : i + size] for i in range(0, len(indices), size)):
                done.update(zip(batch, self._analyse([parts[index] for index in batch]), strict=True))
        finished = (done[index] for index in range(len(parts)))
        return [_join([next(finished) for _ in range(0, len(words), WINDOW)]) for words in sentences]

    @torch.inference_mode()
    def _analyse(self, batch: list[list[str]]) -> list[Analysis]:
        network, inventory = self.network, self.network.inventory
        states = network(torch.tensor([network.features(words) for words in batch]))
        arcs, roles = network.arcs(states)
        heads = [best_heads(scores) for scores in arcs.numpy()]
        relation_scores = network.relations(roles, torch.tensor(heads))
        relation_scores[..., inventory.relations.index("root")] = -torch.inf
        phrase_scores, spans = network.phrases(states)
        chances = 1 - phrase_scores.softmax(-1)[..., 0]  # (batch, span): that the span is a phrase
        rows, columns = (chances > PHRASE_THRESHOLD).nonzero(as_tuple=True)
        labels = phrase_scores[rows, columns, 1:].argmax(-1) + 1
        candidates = defaultdict(list)
        for row, chance, start, end, label in zip(
            *(values.tolist() for values in (rows, chances[rows, columns], *spans[:, columns], labels)), strict=True
        ):
            candidates[row].append((chance, start, end, inventory.phrases[label]))
        tags, relations = network.tag(states[:, 1:-1]).argmax(-1).tolist(), relation_scores.argmax(-1).tolist()
        return [
            Analysis(
                [inventory.tags[tag] for tag in tags[row]],
                [head - 1 for head in heads[row]],
                [
                    inventory.relations[r] if head else "root"
                    for r, head in zip(relations[row], heads[row], strict=True)
                ],
                nested_phrases(candidates[row]),
            )
            for row in range(len(batch))
        ]


def _join(parts: list[Analysis]) -> Analysis:
    """One analysis, in which the roots of later parts hang from the first one's."""
    if len(parts) == 1:
        return parts[0]
    whole = Analysis([], [], [], [])
    for part in parts:
        shift, root = len(whole.tags), whole.heads.index(-1) if whole.heads else -1
        whole.tags.extend(part.tags)
        whole.heads.extend(head + shift if head >= 0 else root for head in part.heads)
        whole.relations.extend("parataxis" if shift and name == "root" else name for name in part.relations)
        whole.phrases.extend(Phrase(label, start + shift, end + shift) for label, start, end in part.phrases)
    return whole
