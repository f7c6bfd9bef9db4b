"""Corrupt 3% of a benchmark's training forms, and count how many of the 50 most suspect rows are corrupted ones.

In a corrupted form, one label is replaced by another of the same kind and number of children, as a slip would be.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from graphparse.cli.main import quieten_libraries
from graphparse.forms.matching import exact_match
from graphparse.forms.tree import LEAF, Node
from graphparse.training.folds import out_of_fold
from graphparse.training.generation import GeneratorRecipe
from graphparse.training.job import Job
from graphparse.training.settings import Settings
from graphparse.training.suspects import suspects

SHARE, TOP = 0.03, 50


def relabelled(node: Node, target: Node, label: str) -> Node:
    children = tuple(relabelled(child, target, label) for child in node.children)
    return replace(node, label=label if node is target else node.label, children=children)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data")
    arguments.add_argument("--epochs", type=int)
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    quieten_libraries()
    job = Job.read(options.data, None, Settings.of(epochs=options.epochs, seed=options.seed))
    pairs, rng = job.table.pairs, random.Random(options.seed)
    trees = [job.notation.read(pair.form) for pair in pairs]
    labels = defaultdict(list)
    for node in (node for tree in trees for node in tree.walk()):
        labels[node.kind, len(node.children)].append(node.label)
    corrupted: set[str] = set()
    while len(corrupted) < SHARE * len(pairs):
        tree = trees[row := rng.randrange(len(pairs))]
        if nodes := [node for node in tree.walk() if node.kind != LEAF]:
            wrong = relabelled(tree, node := rng.choice(nodes), rng.choice(labels[node.kind, len(node.children)]))
            if not exact_match(job.notation, tree, wrong):
                pairs[row] = pairs[row]._replace(form=job.notation.write(wrong))
                corrupted.add(pairs[row].place)
    with tempfile.TemporaryDirectory() as folder:
        found = out_of_fold(GeneratorRecipe(job), pairs, Path(folder), job.settings.folds)
    ranked = suspects(job.notation, pairs, [question for _, question, _ in found])
    hits = sum(row["place"] in corrupted for row in ranked[:TOP])
    print(f"{hits} of the top {TOP} are among the {len(corrupted)} corrupted rows")


if __name__ == "__main__":
    main()
