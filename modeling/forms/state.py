"""A form under construction. `State.advance` is the one place that says which steps are well formed."""

from __future__ import annotations

from typing import NamedTuple

from graphparse.forms.grammar import CLOSE, COPY, START, Grammar
from graphparse.forms.notation import MAX_DEPTH
from graphparse.forms.schema import Alive, Schema
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE, ROOT, Node
from graphparse.forms.values import Source, Template


class Frame(NamedTuple):
    """An open node. `place` names its own position; `rules` is None where there is no schema."""

    symbol: int
    kind: str
    label: str
    children: tuple[Node, ...]
    parent: Frame | None
    place: str
    depth: int
    rules: Alive | None


class State(NamedTuple):
    """Immutable, so hypotheses share their past. Words from `copying` up to `cursor` are being copied."""

    grammar: Grammar
    source: Source
    frame: Frame
    cursor: int = 0
    copying: int | None = None

    @classmethod
    def initial(cls, grammar: Grammar, source: Source) -> State:
        rules = grammar.schema.start if grammar.schema else None
        return cls(grammar, source, Frame(START, ROOT, "", (), None, "", 0, rules))

    @property
    def tree(self) -> Node | None:
        """The form, once it is finished."""
        return self.frame.children[0] if self.frame.kind == ROOT and self.frame.children else None

    @property
    def position(self) -> str:
        frame = self.frame
        return self.grammar.notation.position(frame.place, frame.kind, frame.label, frame.children)

    def advance(self, step: int) -> State | None:
        """The state after the step, or None where the step is not allowed."""
        grammar = self.grammar
        if step >= len(grammar.symbols):
            return self._copy(step - len(grammar.symbols))
        kind, label = grammar.symbols[step]
        if self.copying is not None:
            if grammar.whole_sentence:
                state = self._end_span(self.copying, Template(grammar.whole_sentence))
                return state and state.advance(step)
            template = grammar.endings_at(self.position).get(step)
            return template and self._end_span(self.copying, template)
        if step == CLOSE:
            return self._close()
        if kind == OUT_OF_SCOPE and self.frame.kind == ROOT:
            return self._replace(frame=self.frame._replace(children=(Node(kind, label),)))
        if kind == COPY or not self._admits(kind):
            return None
        if kind != LEAF:
            return self._open(step, kind, label)
        cues = grammar.cues.get(f"{self.position}\t{step}") if grammar.cues else None
        if grammar.whole_sentence or (cues and self.source.lower_words.isdisjoint(cues)):
            return None
        return self._leaf(Node(LEAF, label))

    def _admits(self, kind: str) -> bool:
        frame = self.frame
        follows_words = frame.kind in ("intent", "slot") and frame.children and frame.children[-1].kind == LEAF
        return kind in self.grammar.notation.shapes[frame.kind].admits and not (kind == LEAF and follows_words)

    def _copy(self, word: int) -> State | None:
        must_continue = self.copying is not None or self.grammar.whole_sentence
        if word >= len(self.source.words) or (must_continue and word != self.cursor) or not self._admits(LEAF):
            return None
        start = word if self.copying is None else self.copying
        if not self.grammar.whole_sentence:
            templates = tuple(self.grammar.endings_at(self.position).values())
            if not any(self._rules(LEAF, token) != () for token in self.source.tokens(start, word + 1, templates)):
                return None
        return State(self.grammar, self.source, self.frame, word + 1, start)

    def _end_span(self, start: int, template: Template) -> State | None:
        token = self.source.token(start, self.cursor, template)
        return self._leaf(Node(LEAF, token, span=self.source.offsets(start, self.cursor))) if token else None

    def _rules(self, kind: str, label: str) -> Alive | None:
        frame, schema = self.frame, self.grammar.schema
        return schema.enter(frame.rules or (), frame.kind, len(frame.children), kind, label) if schema else None

    def _leaf(self, node: Node) -> State | None:
        return self._attach(self.frame, node, self._rules(LEAF, node.label))

    def _open(self, step: int, kind: str, label: str) -> State | None:
        grammar, frame = self.grammar, self.frame
        depth = frame.depth + grammar.notation.shapes[kind].nests
        no_words_left = grammar.whole_sentence and self.cursor == len(self.source.words)
        is_repeated_key = kind in ("key", "keyword") and any(
            c.kind == kind and c.label == label for c in frame.children
        )
        if depth > MAX_DEPTH or is_repeated_key or (no_words_left and step not in grammar.childless):
            return None
        if (rules := self._rules(kind, label)) == ():
            return None
        return State(
            grammar, self.source, Frame(step, kind, label, (), frame, self.position, depth, rules), self.cursor
        )

    def _close(self) -> State | None:
        frame, grammar = self.frame, self.grammar
        if frame.parent is None or len(frame.children) < grammar.limits(frame.symbol, frame.kind)[0]:
            return None
        if grammar.whole_sentence and frame.parent.kind == ROOT and self.cursor < len(self.source.words):
            return None
        return self._attach(frame.parent, Node(frame.kind, frame.label, frame.children), frame.rules)

    def _attach(self, frame: Frame, node: Node, inner: Alive | None) -> State | None:
        """Add a finished node to `frame`, which closes by itself once it is full."""
        rules = None if inner is None else Schema.leave(frame.rules or (), inner, node.kind, node.children)
        if rules == ():
            return None
        frame = frame._replace(children=(*frame.children, node), rules=rules)
        state = State(self.grammar, self.source, frame, self.cursor)
        is_full = len(frame.children) == self.grammar.limits(frame.symbol, frame.kind)[1]
        return state._close() if is_full and frame.parent else state
