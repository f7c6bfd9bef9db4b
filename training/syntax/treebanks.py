"""Gzipped CoNLL-U and bracketed treebanks, read into one sentence type."""

from __future__ import annotations

import gzip
import re
from dataclasses import dataclass, replace
from pathlib import Path

ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "``": '"', "''": '"'}


@dataclass(frozen=True)
class Sentence:
    """Heads count from 1 (0 is the root). Phrases map a span to its chain of labels. None is not annotated."""

    words: list[str]
    tags: list[str]
    heads: list[int] | None = None
    relations: list[str] | None = None
    phrases: dict[tuple[int, int], str] | None = None

    def as_typed(self) -> Sentence:
        """The sentence as people type into a search box: in lower case, without its final punctuation."""
        size = len(self.words)
        if size > 1 and self.tags[-1] == "." and size not in (self.heads or ()) and (self.heads or [1])[-1]:
            size -= 1
        return Sentence(
            [word.lower() for word in self.words[:size]],
            self.tags[:size],
            self.heads and self.heads[:size],
            self.relations and self.relations[:size],
            self.phrases and {(i, min(j, size)): label for (i, j), label in self.phrases.items() if i < size},
        )


def read_dependencies(path: Path) -> list[Sentence]:
    sentences = []
    for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n"):
        rows = [row for line in block.split("\n") if (row := line.split("\t"))[0].isdigit()]
        words, tags, heads, relations = ([row[column] for row in rows] for column in (1, 4, 6, 7))
        sentences.append(Sentence(words, tags, [int(head) for head in heads], relations))
    return sentences


def read_tree(line: str) -> Sentence:
    words: list[str] = []
    tags: list[str] = []
    phrases: dict[tuple[int, int], str] = {}
    stack: list[tuple[str, int]] = []
    for tag, word, opened in re.findall(r"\((\S+) ([^\s()]+)\)|\((\S+)|\)", line):
        if word:
            words.append(ESCAPES.get(word, word))
            tags.append(tag)
        elif opened:
            stack.append((opened, len(words)))
        else:
            label, start = stack.pop()
            if stack:  # ROOT is implied
                span = (start, len(words))
                phrases[span] = f"{label}+{phrases[span]}" if span in phrases else label
    return Sentence(words, tags, phrases=phrases)


def read_treebank(folder: Path, name: str, split: str) -> list[Sentence]:
    """A treebank's split, with both kinds of annotation where it has both files."""
    conllu, brackets = folder / f"{name}-{split}.conllu.gz", folder / f"{name}-{split}.trees.gz"
    if not brackets.exists():
        return read_dependencies(conllu)
    trees = [read_tree(line) for line in gzip.decompress(brackets.read_bytes()).decode().splitlines()]
    if not conllu.exists():
        return trees
    return [
        replace(sentence, phrases=tree.phrases) if len(tree.words) == len(sentence.words) else sentence
        for sentence, tree in zip(read_dependencies(conllu), trees, strict=True)
    ]
