"""Whether two forms are the same: token for token, or up to variable names and the order of conjuncts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable

from graphparse.forms.notation import Notation
from graphparse.forms.tree import OUT_OF_SCOPE, Node

Colours = dict[str, int]


def strict_match(notation: Notation, first: Node, second: Node) -> bool:
    return notation.strict_key(first) == notation.strict_key(second)


def outline(notation: Notation, tree: Node) -> Hashable:
    """Equal for any two trees that are exact matches, and for few others."""
    variables = notation.variables(tree)

    def visit(node: Node) -> str:
        children = [visit(child) for child in node.children]
        order = sorted(children) if children and notation.commutes(node) else children
        return f"({'' if node.label in variables else node.label}{''.join(order)})"

    return None if tree.kind == OUT_OF_SCOPE else "".join(visit(tree).split())


def exact_match(notation: Notation, first: Node, second: Node) -> bool:
    """Equal under one one-to-one renaming of variables together with reordering under commutative operators.

    This is graph isomorphism, solved the usual way: variables are coloured by how they are used, and where several
    share a colour, each pairing is tried in turn.
    """
    if strict_match(notation, first, second):
        return True
    numbers: dict[Hashable, int] = {}
    left, right = _Form(notation, first, numbers), _Form(notation, second, numbers)

    def match(mine: Colours, theirs: Colours) -> bool:
        (my_shape, mine), (their_shape, theirs) = left.refine(mine), right.refine(theirs)
        if my_shape != their_shape:
            return False
        sizes = Counter(mine.values())
        name = next((name for name, colour in mine.items() if sizes[colour] > 1), None)
        if name is None:
            return True
        chosen = left.number(("chosen", mine[name]))
        rivals = [other for other, colour in theirs.items() if colour == mine[name]]
        return any(match(mine | {name: chosen}, theirs | {other: chosen}) for other in rivals)

    return match(dict.fromkeys(left.variables.values(), -1), dict.fromkeys(right.variables.values(), -1))


class _Form:
    """One side of a comparison. Both sides share `numbers`, so equal things get equal numbers."""

    def __init__(self, notation: Notation, tree: Node, numbers: dict[Hashable, int]) -> None:
        self.nodes = list(tree.walk())
        self.variables = notation.variables(tree)
        self.commuting = {id(node) for node in self.nodes if node.children and notation.commutes(node)}
        self.numbers = numbers

    def number(self, key: Hashable) -> int:
        return self.numbers.setdefault(key, len(self.numbers))

    def _shapes(self, colours: Colours) -> dict[int, int]:
        """A number for each subtree, blind to the order of conjuncts and to all of a variable but its colour."""
        shapes: dict[int, int] = {}
        for node in reversed(self.nodes):
            children = [shapes[id(child)] for child in node.children]
            name = self.variables.get(node.label)
            label = (colours[name], node.label[len(name) :]) if name else node.label
            order = sorted(children) if id(node) in self.commuting else children
            shapes[id(node)] = self.number((node.kind, label, *order))
        return shapes

    def refine(self, colours: Colours) -> tuple[int, Colours]:
        """Split colours by the places where variables occur, until none splits. Also gives the tree's shape."""
        while True:
            shapes = self._shapes(colours)
            places = {id(self.nodes[0]): -1}
            uses = defaultdict(list)
            for node in self.nodes:
                here = self.number((places[id(node)], shapes[id(node)]))
                if name := self.variables.get(node.label):
                    uses[name].append(here)
                for index, child in enumerate(node.children):
                    places[id(child)] = self.number(("under", here, -1 if id(node) in self.commuting else index))
            finer = {name: self.number(("used", *sorted(found))) for name, found in uses.items()}
            if len(set(finer.values())) == len(set(colours.values())):
                return shapes[id(self.nodes[0])], colours
            colours = finer
