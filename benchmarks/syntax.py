"""Accuracy and speed of the built-in syntactic parser, beside Stanza's in the same run."""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import torch

from graphparse.syntax.builtin import BuiltinParser
from graphparse.syntax.english import WEIGHTS
from graphparse.syntax.graph import FEATURES
from graphparse.syntax.stanza_backend import StanzaParser
from graphparse.training.syntax.treebanks import Sentence, read_treebank

PUNCTUATION = {".", ",", ":", "``", "''"}  # ignored in brackets, as by evalb
Parser = BuiltinParser | StanzaParser


def labelled_attachment(parser: Parser, gold: list[Sentence]) -> float:
    """Punctuation counts, and so do subtypes of relations."""
    right = 0
    for sentence, found in zip(gold, parser.analyse([s.words for s in gold]), strict=True):
        arcs = zip(sentence.heads or (), sentence.relations or (), found.heads, found.relations, strict=True)
        right += sum((head, relation) == (guess + 1, label) for head, relation, guess, label in arcs)
    return right / sum(len(sentence.words) for sentence in gold)


def bracket_f1(parser: Parser, gold: list[Sentence]) -> float:
    right = total = 0
    for sentence, found in zip(gold, parser.analyse([s.words for s in gold]), strict=True):
        place = [sum(tag not in PUNCTUATION for tag in sentence.tags[:i]) for i in range(len(sentence.tags) + 1)]
        phrases = [(label, *span) for span, chain in (sentence.phrases or {}).items() for label in chain.split("+")]
        wanted, given = (
            Counter((label, place[i], place[j]) for label, i, j in side if place[i] < place[j])
            for side in (phrases, found.phrases)
        )
        right += (wanted & given).total()
        total += wanted.total() + given.total()
    return 2 * right / total


def sentences_a_second(parser: Parser, batches: list[list[list[str]]]) -> float:
    parser.analyse(batches[0])
    start = time.perf_counter()
    return sum(len(parser.analyse(batch)) for batch in batches) / (time.perf_counter() - start)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("treebanks", type=Path)
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--weights", type=Path, default=WEIGHTS)
    arguments.add_argument("--stanza-dir")
    options = arguments.parse_args()
    torch.set_num_threads(1)
    parsers: dict[str, Parser] = {"builtin": BuiltinParser(options.weights)}
    if options.stanza_dir:
        parsers["stanza"] = StanzaParser("en", options.stanza_dir, FEATURES)
    ewt, atis, gum = (read_treebank(options.treebanks, name, options.split) for name in ("ewt", "atis", "gum"))
    questions = [sentence.words for sentence in read_treebank(options.treebanks, "atis", "dev")]
    for name, parser in parsers.items():
        figures = {
            "ewt_las": labelled_attachment(parser, ewt),
            "ewt_las_as_typed": labelled_attachment(parser, [sentence.as_typed() for sentence in ewt]),
            "atis_las": labelled_attachment(parser, atis),
            "gum_f1": bracket_f1(parser, [sentence for sentence in gum if sentence.phrases]),
            "singly_per_second": sentences_a_second(parser, [[words] for words in questions]),
            "batched_per_second": sentences_a_second(parser, [questions]),
        }
        print(name, json.dumps({key: round(value, 3) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
