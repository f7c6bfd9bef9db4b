"""The generator's processor: sentences and forms in, tensors out, and steps back to forms."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from transformers import BatchFeature

from graphparse.entities import Lexicon
from graphparse.errors import FormError, GraphparseError, InputError
from graphparse.forms.detect import detect_notation
from graphparse.forms.grammar import PAD, Grammar
from graphparse.forms.induction import induce_grammar, training_words
from graphparse.forms.normalise import for_output, for_training
from graphparse.forms.state import State
from graphparse.forms.steps import from_steps, to_steps
from graphparse.forms.tree import Node
from graphparse.forms.values import Source
from graphparse.generator.encoder import UNKNOWN_NODE
from graphparse.generator.graph_encoders import CONSTITUENT, DEPENDENCY, WORD
from graphparse.pieces import DEFAULT_ENCODER, Pieces
from graphparse.pretrained import BaseProcessor
from graphparse.syntax.backends import GraphBuilder
from graphparse.syntax.builtin import BuiltinParser
from graphparse.syntax.graph import FEATURES, Graph
from graphparse.tensors import IGNORED, pad
from graphparse.words import Word, check_size, split_words

SYNTAX_FOLDER = "syntax"
KINDS = {"word": WORD, "dependency": DEPENDENCY, "constituent": CONSTITUENT}
CHUNK = 2000
SHAPES = ("lower", "Title", "UPPER", "digits", "other")

Text = str | Graph | Mapping[str, Any]


class Sentence:
    """What the search needs of one input. Not a tuple, so that Trainer passes it on untouched."""

    def __init__(self, grammar: Grammar, packed: str) -> None:
        self.grammar, self.packed = grammar, packed

    def start(self) -> State:
        text, words = json.loads(self.packed)
        words = [Word(word, start, end, tuple(map(tuple, entities))) for word, start, end, entities in words]
        return State.initial(self.grammar, self.grammar.source(text, words))


def as_graph(text: Text) -> Graph | None:
    return None if isinstance(text, str) else Graph.of(text)


def as_text(text: Text) -> str:
    return text if isinstance(text, str) else Graph.of(text).text


def _shape(word: str) -> str:
    tests = (word.islower(), word.istitle(), word.isupper(), any(map(str.isdigit, word)), True)
    return SHAPES[tests.index(True)]


class Graph2SeqProcessor(BaseProcessor):
    """Make one with `fit` or `from_pretrained`. Wherever it takes a sentence, it also takes a ready-made graph."""

    def __init__(
        self,
        grammar: Grammar | dict[str, Any],
        node_vocabulary: list[str],
        pieces: Pieces | None = None,
        encoder: str | None = None,
        syntax: str | GraphBuilder = "builtin",
        features: str | Iterable[str] = FEATURES,
        language: str = "en",
        lexicon: Mapping[str, Sequence[Sequence[str]]] | None = None,
        reads_graphs: bool = False,
    ) -> None:
        self.grammar = grammar if isinstance(grammar, Grammar) else Grammar.from_dict(grammar)
        self.node_vocabulary, self.pieces, self.encoder = node_vocabulary, pieces, encoder
        self.graphs = GraphBuilder(syntax, features, language) if isinstance(syntax, str) else syntax
        self.lexicon = None if lexicon is None else Lexicon(lexicon)
        self.reads_graphs = reads_graphs
        self._node_ids = {text: index for index, text in enumerate(node_vocabulary)}

    @classmethod
    def fit(
        cls,
        text: Sequence[Text],
        text_target: Sequence[str],
        encoder: str | None = DEFAULT_ENCODER,
        *,
        notation: str | None = None,
        copy_text: bool = True,
        schema: Any = None,
        start_from: Graph2SeqProcessor | None = None,
        **options: Any,
    ) -> Self:
        """Learn the grammar and vocabularies of training pairs. `options` are the constructor's, from `syntax` on.

        With `start_from`, that processor's symbols and nodes keep their ids, and new ones follow.
        """
        text, forms = list(text), list(text_target)
        spelling = detect_notation(forms, notation)
        pieces = start_from.pieces if start_from else Pieces.of_encoder(encoder) if encoder else None
        reads_graphs = not all(isinstance(item, str) for item in text)
        draft = cls(Grammar(spelling), [], pieces, encoder, reads_graphs=reads_graphs, **options)
        trees = [spelling.read(form) for form in forms]
        draft.grammar = induce_grammar(
            spelling,
            [as_text(item) for item in text],
            trees,
            lambda row, grammar: draft._words(text[row], grammar),
            copy_text=copy_text,
            schema=schema,
            earlier=start_from.grammar if start_from else None,
        )
        keys = {key for source, graph in draft._analyse(text, trees) for key in draft._keys(source, graph)}
        known = start_from.node_vocabulary if start_from else ["<pad>", "<unknown>"]
        draft.node_vocabulary = [*known, *sorted(keys - set(known))]
        draft._node_ids = {key: index for index, key in enumerate(draft.node_vocabulary)}
        return draft

    @property
    def model_input_names(self) -> list[str]:
        return ["node_ids", "node_kinds", "edges", "sentences", *(["input_ids", "word_pieces"] if self.pieces else [])]

    def _words(self, text: Text, grammar: Grammar, tree: Node | None = None) -> list[Word]:
        if graph := as_graph(text):
            words: list[Word] = []
            for node in graph.nodes[: graph.word_count]:
                start = words[-1].end + 1 if words else 0
                words.append(Word(node, start, start + len(node)))
            return words
        if self.is_blank(text := str(text)):
            raise InputError("the input is blank")
        words = training_words(grammar, text, tree) if tree else split_words(text, grammar.cuts)
        return self.lexicon.anonymise(text, words) if self.lexicon else words

    def is_blank(self, text: Text) -> bool:
        """Raises an error for an input that this processor refuses."""
        if not isinstance(text, str | Graph | Mapping):
            raise InputError(f"an input must be a string, not {type(text).__name__}")
        if graph := as_graph(text):
            check_size(graph.text)
            return False
        check_size(text := str(text))
        if self.reads_graphs and text.strip():
            raise InputError("this model was trained on ready-made graphs, and reads no sentences")
        return not text.strip()

    def source(self, text: Text, tree: Node | None = None) -> Source:
        return self.grammar.source(as_text(text), self._words(text, self.grammar, tree))

    def _analyse(self, texts: Sequence[Text], trees: Sequence[Node | None]) -> Iterator[tuple[Source, Graph]]:
        for first in range(0, len(texts), CHUNK):
            chunk = texts[first : first + CHUNK]
            sources = list(map(self.source, chunk, trees[first : first + CHUNK]))
            plain = [[word.text for word in s.words] for t, s in zip(chunk, sources, strict=True) if isinstance(t, str)]
            built = iter(self.graphs(plain))
            yield from zip(sources, (as_graph(text) or next(built) for text in chunk), strict=True)

    def _keys(self, source: Source, graph: Graph) -> list[str]:
        """What each node is embedded by. An encoder reads the words, so theirs add only their letter case."""
        keys = [f"<{_shape(word.text)}>" if self.pieces else word.text.lower() for word in source.words]
        return keys + [f"{kind} {text}" for kind, text in zip(graph.kinds, graph.nodes, strict=True) if kind != "word"]

    def _windows(self, pieces: Pieces, words: list[Word]) -> dict[str, Any]:
        """A sentence longer than the encoder's window is read in several."""
        flat: list[int] = []
        firsts, room = [], pieces.window - 2
        for word in words:
            window, place = divmod(len(flat), room)
            firsts.append(window * pieces.window + place + 1)
            flat += pieces(word.text)
        windows = [[pieces.first, *flat[i : i + room], pieces.last] for i in range(0, len(flat), room)]
        return {"input_ids": windows, "word_pieces": firsts}

    def encode(
        self, texts: Sequence[Text], forms: Sequence[str] | None = None, strict: bool = True
    ) -> list[dict[str, Any]]:
        """Unpadded features for each input. Unless `strict`, a form that cannot be built gets no labels."""
        trees = [self.grammar.notation.read(form) for form in forms] if forms is not None else [None] * len(texts)
        rows = []
        for (source, graph), tree in zip(self._analyse(texts, trees), trees, strict=True):
            row = {
                "node_ids": [self._node_ids.get(key, UNKNOWN_NODE) for key in self._keys(source, graph)],
                "node_kinds": [KINDS.get(kind, CONSTITUENT) for kind in graph.kinds],
                "edges": [[a for a, _ in graph.edges], [b for _, b in graph.edges]],
                "sentences": json.dumps([source.text, source.words]),
                **(self._windows(self.pieces, source.words) if self.pieces else {}),
            }
            if tree:
                try:
                    row["labels"], row["decoder_parents"] = to_steps(
                        self.grammar, source, for_training(self.grammar, tree)
                    )
                except FormError as error:
                    if strict:
                        raise FormError(f"{source.text!r}: {error}") from None
                    row["labels"], row["decoder_parents"] = [IGNORED], [PAD]
            rows.append(row)
        return rows

    def __call__(
        self,
        text: Text | Sequence[Text],
        text_target: str | Sequence[str] | None = None,
        return_tensors: str | None = None,
        strict: bool = True,
        padding: Any = True,
    ) -> BatchFeature:
        """Lists for `Dataset.map` or, with `return_tensors="pt"`, a padded batch. `strict` is `encode`'s."""
        is_single = isinstance(text, str | Graph | Mapping)
        forms = [text_target] if isinstance(text_target, str) else text_target
        rows = self.encode([text] if is_single else list(text), forms, strict)  # type: ignore[list-item, arg-type]
        return self._batch(rows, is_single, return_tensors)

    def pad(self, rows: Sequence[Mapping[str, Any]], **_: Any) -> BatchFeature:
        """The data collator."""
        padding = {"node_ids": 0, "node_kinds": 0, "edges": -1, "input_ids": -1, "word_pieces": 0}
        padding |= {"labels": IGNORED, "decoder_parents": PAD}
        batch: dict[str, Any] = {
            key: pad([row[key] for row in rows], value, 2 if key in ("edges", "input_ids") else 1)
            for key, value in padding.items()
            if key in rows[0]
        }
        return BatchFeature(batch | {"sentences": [Sentence(self.grammar, row["sentences"]) for row in rows]})

    def write(self, tree: Node) -> str:
        return self.grammar.notation.write(for_output(self.grammar, tree))

    def decode(self, steps: Any, text: Text) -> str:
        """The form that the steps build from their sentence; empty where they build none."""
        tree = from_steps(self.grammar, self.source(text), [int(step) for step in steps])
        return self.write(tree) if tree else ""

    def batch_decode(self, sequences: Any, text: Text | Sequence[Text]) -> list[str]:
        """Steps point at words, so decoding needs the sentences too: one for each row, or each equal group of rows."""
        texts: list[Any] = [text] if isinstance(text, str | Graph | Mapping) else list(text)
        if len(sequences) % len(texts):
            raise GraphparseError(f"{len(sequences)} sequences cannot come from {len(texts)} sentences")
        return [self.decode(steps, texts[row * len(texts) // len(sequences)]) for row, steps in enumerate(sequences)]

    def settings(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder,
            "syntax": self.graphs.backend,
            "features": self.graphs.features,
            "language": self.graphs.language,
            "reads_graphs": self.reads_graphs,
            "lexicon": self.lexicon and self.lexicon.entries,
            "node_vocabulary": self.node_vocabulary,
            "grammar": self.grammar.to_dict(),
        }

    def _save_parts(self, folder: Path) -> None:
        if self.graphs.is_builtin and not self.reads_graphs and isinstance(self.graphs.parser, BuiltinParser):
            self.graphs.parser.save(folder / SYNTAX_FOLDER)

    def _load_parts(self, folder: Path) -> None:
        if self.graphs.is_builtin and not self.reads_graphs:
            self.graphs.parser = BuiltinParser(folder / SYNTAX_FOLDER)
