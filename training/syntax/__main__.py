"""Train the built-in syntactic parser: python -m graphparse.training.syntax TREEBANKS OUTPUT."""

from __future__ import annotations

import argparse
import random
from collections import Counter, defaultdict
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from tqdm import trange
from transformers import AutoModel, AutoTokenizer

from graphparse.hardware import has_fast_bf16
from graphparse.pieces import DEFAULT_ENCODER
from graphparse.syntax.english import WEIGHTS
from graphparse.syntax.network import RESERVED, UNKNOWN, Inventory, SyntaxNetwork, normalise
from graphparse.training.syntax.treebanks import Sentence, read_treebank

TREEBANKS = ("ewt", "gum", "atis", "masc")
BATCH_WORDS = 700
IGNORED = -100


def new_network(sentences: list[Sentence]) -> SyntaxNetwork:
    """A network whose word vectors start from the principal components of a pretrained encoder's."""
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    counts = Counter(normalise(word) for sentence in sentences for word in sentence.words)
    known = {word for word in tokenizer.get_vocab() if word.isascii() and word.isalpha()}
    phrases = Counter(label for sentence in sentences for label in (sentence.phrases or {}).values())
    inventory = Inventory(
        words=sorted(known | {word for word, count in counts.items() if count >= 3}),
        tags=sorted({tag for sentence in sentences for tag in sentence.tags} - {"_"}),
        relations=sorted({relation for sentence in sentences for relation in sentence.relations or ()}),
        phrases=["", *sorted(label for label, count in phrases.items() if count >= 10)],
    )
    network = SyntaxNetwork(inventory)
    table = AutoModel.from_pretrained(DEFAULT_ENCODER).get_input_embeddings().weight.detach()
    pieces = tokenizer(inventory.words, add_special_tokens=False)["input_ids"]
    vectors = torch.stack([table[ids or [tokenizer.unk_token_id]].mean(0) for ids in pieces])
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[: network.words.embedding_dim].T
    network.words.weight.data[RESERVED:] = vectors / vectors.std() * 0.6
    return network


def batches(sentences: list[Sentence], rng: random.Random) -> list[list[Sentence]]:
    """One epoch, in batches of one length. A quarter of the sentences appear as typed."""
    by_length = defaultdict(list)
    for sentence in rng.sample(sentences, len(sentences)):
        sentence = sentence.as_typed() if rng.random() < 0.25 else sentence
        by_length[len(sentence.words)].append(sentence)
    result = []
    for length, group in by_length.items():
        count = max(1, round(len(group) * (length + 2) / BATCH_WORDS))
        result += [group[i::count] for i in range(count)]
    return rng.sample(result, len(result))


def summed_loss(network: SyntaxNetwork, batch: list[Sentence]) -> Tensor:
    def loss(scores: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(scores.flatten(0, 1).float(), targets.flatten(), reduction="sum")

    def ids(names: list[str], rows: list[list[str]]) -> Tensor:
        index = {name: i for i, name in enumerate(names)}
        return torch.tensor([[index.get(name, IGNORED) for name in row] for row in rows])

    inventory = network.inventory
    features = torch.tensor([network.features(sentence.words) for sentence in batch])
    features[:, 1:-1, 0].masked_fill_(torch.rand(len(batch), features.shape[1] - 2) < 0.1, UNKNOWN)
    states = network(features)
    total = loss(network.tag(states[:, 1:-1]), ids(inventory.tags, [sentence.tags for sentence in batch]))
    if rows := [i for i, sentence in enumerate(batch) if sentence.heads]:
        heads = torch.tensor([batch[i].heads for i in rows])
        arcs, roles = network.arcs(states[rows])
        relations = ids(inventory.relations, [batch[i].relations or [] for i in rows])
        total = total + loss(arcs, heads) + loss(network.relations(roles, heads), relations)
    if rows := [i for i, sentence in enumerate(batch) if sentence.phrases]:
        scores, spans = network.phrases(states[rows])
        chart = torch.zeros(len(rows), features.shape[1], features.shape[1], dtype=torch.long).numpy()
        index = {name: i for i, name in enumerate(inventory.phrases)}
        for row, i in enumerate(rows):
            for (start, end), label in (batch[i].phrases or {}).items():
                chart[row, start, end] = index.get(label, IGNORED)
        total = total + loss(scores, torch.from_numpy(chart)[:, spans[0], spans[1]])
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", type=Path, help="folder of {ewt,gum,atis,masc}-train.{conllu,trees}.gz")
    parser.add_argument("output", type=Path, help="folder for the weights; a run that was stopped there resumes")
    parser.add_argument("--epochs", type=int, default=24)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    sentences = [
        s for name in TREEBANKS for s in read_treebank(arguments.treebanks, name, "train") if len(s.words) < 70
    ]
    network = new_network(sentences)
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    progress, done = arguments.output / "progress.pt", 0
    if progress.exists():
        done, weights, moments = torch.load(progress)
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    for epoch in trange(done, arguments.epochs, desc="Epochs"):
        epoch_batches = batches(sentences, random.Random(epoch))
        for step, batch in enumerate(epoch_batches):
            share = (epoch + step / len(epoch_batches)) / arguments.epochs
            optimizer.param_groups[0]["lr"] = 3e-3 * min(share / 0.01, 1.0, (1 - share) / 0.7)
            with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bf16(torch.device("cpu"))):
                loss = summed_loss(network, batch) / BATCH_WORDS
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
            optimizer.step()
            optimizer.zero_grad()
        network.save(arguments.output)
        torch.save((epoch + 1, network.state_dict(), optimizer.state_dict()), progress.with_suffix(".part"))
        progress.with_suffix(".part").replace(progress)
    progress.unlink(missing_ok=True)
    (arguments.output / "NOTICE.md").write_bytes((WEIGHTS / "NOTICE.md").read_bytes())


if __name__ == "__main__":
    main()
