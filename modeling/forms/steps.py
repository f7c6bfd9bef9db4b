"""From a training form to decoder steps, and from steps back to a form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphparse.errors import FormError
from graphparse.forms.alignment import Aligner, holds_sentence
from graphparse.forms.brackets import squeeze
from graphparse.forms.grammar import CLOSE, Grammar, Symbol
from graphparse.forms.state import State
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE, Node
from graphparse.forms.values import Source, convert_text

WORDS_DIFFER = "the tree's words differ from the sentence's, though the other trees hold all their words"


class Derivation(NamedTuple):
    """The steps that build a form, and before each one the symbol of the open node."""

    steps: list[int]
    parents: list[int]


def to_steps(grammar: Grammar, source: Source, tree: Node) -> Derivation:
    """Raises FormError where the grammar cannot build the tree from this sentence."""
    state = State.initial(grammar, source)
    derivation = Derivation([], [])
    aligner = None if grammar.whole_sentence or not grammar.endings else Aligner(source)
    if (
        grammar.whole_sentence
        and tree.kind != OUT_OF_SCOPE
        and not holds_sentence(source.text, tree, grammar.whole_sentence)
    ):
        raise FormError(WORDS_DIFFER)

    def take(steps: Iterable[int], problem: str) -> None:
        nonlocal state
        for step in steps:
            derivation.steps.append(step)
            derivation.parents.append(state.frame.symbol)
            if (following := state.advance(step)) is None:
                raise FormError(problem)
            state = following

    def visit(node: Node) -> None:
        if node.kind == LEAF and grammar.whole_sentence:
            return take(_shift(state, node), WORDS_DIFFER)
        if node.kind == LEAF and aligner and (steps := _copy(state, aligner, node)):
            return take(steps, f"{node.label} is not allowed at {state.position}")
        symbol = grammar.ids.get(Symbol(node.kind, node.label))
        if symbol is None:
            raise FormError(f"{node.label} is neither a known label nor a value that can be copied from the sentence")
        take([symbol], f"{node.label} is not allowed at {state.position or 'the top'}")
        most = grammar.limits(symbol, node.kind)[1] if node.kind in grammar.notation.shapes else 0
        if most not in (None, len(node.children)):
            raise FormError(f"{node.label} has {len(node.children)} argument(s) here, and always {most} in training")
        for child in node.children:
            visit(child)
        if most is None:
            take([CLOSE], f"{node.label} at {state.frame.place or 'the top'} lacks something that it requires")
        return None

    visit(tree)
    return derivation


def _shift(state: State, leaf: Node) -> Iterator[int]:
    source, cursor = state.source, state.cursor
    remaining = len(squeeze(leaf.label))
    while remaining > 0 and cursor < len(source.words):
        remaining -= len(convert_text(state.grammar.whole_sentence or "", squeeze(source.raw(cursor, cursor + 1))))
        yield len(state.grammar.symbols) + cursor
        cursor += 1
    if remaining:
        raise FormError(f"{leaf.label!r} ends inside a word of the sentence")


def _copy(state: State, aligner: Aligner, leaf: Node) -> list[int]:
    """Copy wherever the position copies, with its commonest template, from the nearest span ahead of the last one."""
    grammar = state.grammar
    is_known = Symbol(LEAF, leaf.label) in grammar.ids
    position = state.position
    if is_known and (
        position not in grammar.templates or grammar.ids[Symbol(LEAF, leaf.label)] in grammar.written.get(position, ())
    ):
        return []
    matches = aligner.matches(leaf.label)
    for symbol, template in grammar.endings_at(position).items():
        if template in matches:
            start, end = min(matches[template], key=lambda span: (span[0] < state.cursor, span[0] - span[1]))
            return [*range(len(grammar.symbols) + start, len(grammar.symbols) + end), symbol]
    return []


def from_steps(grammar: Grammar, source: Source, steps: Iterable[int]) -> Node | None:
    """The tree that the steps build, or None. Steps after its end are padding."""
    state: State | None = State.initial(grammar, source)
    for step in steps:
        if (state := state.advance(step) if state and step >= 0 else None) is None:
            return None
        if state.tree:
            return state.tree
    return None
