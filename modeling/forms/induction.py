"""A grammar from training pairs."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from graphparse.errors import GraphparseError
from graphparse.forms.alignment import leaf_offsets, sentence_case
from graphparse.forms.brackets import Brackets
from graphparse.forms.copying import Value, find_cues, find_values
from graphparse.forms.grammar import SPECIAL, Grammar, Symbol
from graphparse.forms.json_values import JsonValues
from graphparse.forms.normalise import fit_variable_names, for_training
from graphparse.forms.notation import LogicNotation, Notation
from graphparse.forms.schema import choices
from graphparse.forms.spacing import fit_spacing
from graphparse.forms.tools import calls, either_schema, learn_schema, subschemas, user_schema
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE, Node
from graphparse.forms.values import Source, Template
from graphparse.words import Word, cut_words, split_words

FIXED_ARITY = 5  # uses of a function, after which its one number of arguments is taken as a rule


def training_words(grammar: Grammar, text: str, tree: Node) -> list[Word]:
    """The sentence's words, also split wherever a slot of its tree starts or ends inside one."""
    words = split_words(text, grammar.cuts)
    if not grammar.whole_sentence:
        return words
    return cut_words(words, {offset for leaf in leaf_offsets(text, tree) for offset in (leaf[0], leaf[-1])})


def induce_grammar(
    notation: Notation,
    texts: Sequence[str],
    trees: Sequence[Node],
    words_of: Callable[[int, Grammar], list[Word]] | None = None,
    *,
    copy_text: bool = True,
    schema: Any = None,
    earlier: Grammar | None = None,
) -> Grammar:
    """`words_of` stands in for `split_words` on a row. An `earlier` grammar's symbols keep their ids."""
    grammar = Grammar(
        notation, variable_names=earlier.variable_names if earlier else fit_variable_names(notation, trees)
    )
    in_scope = [(text, tree) for text, tree in zip(texts, trees, strict=True) if tree.kind != OUT_OF_SCOPE]
    if isinstance(notation, Brackets):
        _fit_words(grammar, notation, in_scope)
    if isinstance(notation, JsonValues):
        forms = [tree for _, tree in in_scope]
        found = [call for tree in forms for call in calls(tree)]
        grammar.names_last = (
            sum(node.children[-1] is key is not node.children[0] for node, key in found) > len(found) / 2
        )
        grammar.json_schema = learn_schema(forms) if schema is None else user_schema(schema, forms)
    elif schema is not None:
        raise GraphparseError(f"a schema constrains JSON forms, but these are in the {notation.name} notation")

    trees = [for_training(grammar, tree) for tree in trees]
    sources: list[Source] = []
    values: list[Value] = []
    if not grammar.whole_sentence:
        words = (words_of(row, grammar) if words_of else split_words(text) for row, text in enumerate(texts))
        sources = [Source(text, found, notation) for text, found in zip(texts, words, strict=True)]
        values = find_values(notation, sources, trees, copy_text)
    ids = {symbol: index for index, symbol in enumerate(earlier.symbols if earlier else SPECIAL)}

    def number(symbol: Symbol) -> int:
        return ids.setdefault(symbol, len(ids))

    copied = Counter((value.row, value.label) for value in values if value.template)
    for row, tree in enumerate(trees):
        for node in tree.walk():
            if node.kind == LEAF and (grammar.whole_sentence or copied[row, node.label] > 0):
                copied[row, node.label] -= 1
                continue
            symbol = number(Symbol(node.kind, node.label))
            if node.kind != LEAF and not node.children and symbol not in grammar.childless:
                grammar.childless.append(symbol)
    if isinstance(notation, LogicNotation):
        grammar.arities = _fixed_arities(notation, trees, ids, earlier)
    for (position, template), _ in Counter((v.position, v.template) for v in values if v.template).most_common():
        grammar.templates.setdefault(position, []).append(number(Symbol.ending(template)))
    for position, label in sorted({(v.position, v.label) for v in values if not v.is_usually_found}):
        if position in grammar.templates:
            grammar.written.setdefault(position, []).append(ids[Symbol(LEAF, label)])
    for (position, label), cues in find_cues(values, sources).items():
        grammar.cues[f"{position}\t{ids[Symbol(LEAF, label)]}"] = cues
    if all(text == text.lower() for text in texts):
        grammar.lower_case = sorted({_phrase(notation, value) for value in values if value.template})
    if isinstance(notation, JsonValues) and grammar.json_schema:
        _admit_schema(grammar, notation, number, schema is not None, {value.position for value in values})
    if earlier:
        _keep_earlier(grammar, earlier, keep_schema=schema is None)
    return replace(grammar, symbols=list(ids))


def _fixed_arities(
    notation: Notation, trees: Sequence[Node], ids: dict[Symbol, int], earlier: Grammar | None
) -> dict[str, int]:
    """Of the functions that are often seen and always have the same number of positional arguments."""
    counts: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for node in (node for tree in trees for node in tree.walk()):
        if node.kind in ("call", "list") and node.label not in ("", "[]", "{}") and not notation.commutes(node):
            is_positional = all(child.kind != "keyword" for child in node.children)
            counts[ids[Symbol(node.kind, node.label)]][len(node.children) * is_positional] += 1
    known = len(earlier.symbols) if earlier else 0
    fixed = {
        s: min(seen) for s, seen in counts.items() if s >= known and len(seen) == 1 and seen.total() >= FIXED_ARITY
    }
    fixed |= {int(s): n for s, n in (earlier.arities if earlier else {}).items() if set(counts[int(s)]) <= {n}}
    return {str(symbol): arity for symbol, arity in fixed.items() if arity}


def _keep_earlier(grammar: Grammar, earlier: Grammar, keep_schema: bool) -> None:
    """Whatever the earlier grammar could build, the new one still can."""
    if grammar.whole_sentence != earlier.whole_sentence:
        raise GraphparseError(
            "these trees and those of the model to go on from differ in whether they hold all the words"
        )
    grammar.childless = sorted({*grammar.childless, *earlier.childless})
    grammar.lower_case = sorted({*grammar.lower_case, *earlier.lower_case})
    grammar.cuts = earlier.cuts | grammar.cuts
    for position, endings in earlier.templates.items():
        grammar.templates[position] = list(dict.fromkeys([*grammar.templates.get(position, ()), *endings]))
    grammar.cues = {
        key: sorted({*words, *earlier.cues.get(key, ())})
        for key, words in grammar.cues.items()
        if key in earlier.cues or int(key.rpartition("\t")[2]) >= len(earlier.symbols)
    }
    if keep_schema and grammar.json_schema:
        grammar.json_schema = earlier.json_schema and either_schema(grammar.json_schema, earlier.json_schema)


def _phrase(notation: Notation, value: Value) -> str:
    """A copied value as its sentence has it, give or take separators."""
    template = value.template or Template()
    content = notation.unquote(value.label)[1].removeprefix(template.prefix).removesuffix(template.suffix)
    return content.lower().replace("_", " ")


def _fit_words(grammar: Grammar, notation: Brackets, pairs: Sequence[tuple[str, Node]]) -> None:
    """Whether trees hold all the words, and how they split and space them."""
    grammar.whole_sentence = sentence_case(pairs)
    gaps: list[tuple[str, str, bool]] = []
    cuts: defaultdict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for text, tree in pairs:
        leaves, words = leaf_offsets(text, tree), split_words(text)
        starts = {offset for leaf in leaves for offset in leaf}
        for word in words:
            cuts[word.text.lower()][tuple(i for i in range(1, len(word.text)) if word.start + i in starts)] += 1
        for left, right in pairwise(cut_words(words, starts)):
            if left.end == right.start and any(leaf[0] < left.end < leaf[-1] for leaf in leaves):
                gaps.append((left.text.lower(), right.text.lower(), right.start in starts))
    notation.word_spacing = fit_spacing(gaps)
    if grammar.whole_sentence:
        grammar.cuts = {word: list(usual) for word, seen in cuts.items() if (usual := seen.most_common(1)[0][0])}


def _admit_schema(
    grammar: Grammar, notation: JsonValues, number: Callable[[Symbol], int], is_given: bool, seen: set[str]
) -> None:
    """Give symbols to what the schema allows and training does not show, so that required keys can be supplied."""
    grammar.childless.append(number(Symbol("object", "{}")))
    if not is_given:
        return
    grammar.childless.append(number(Symbol("array", "[]")))
    rules = [rule for _, rule in subschemas(grammar.json_schema or {})]
    keys = list(dict.fromkeys(key for rule in rules for key in rule.get("properties", ())))
    for key in keys:
        number(Symbol("key", key))
    for value in [True, False, None, *(choice for rule in rules for choice in choices(rule) or ())]:
        number(Symbol(LEAF, notation.literal('"', value) or "" if isinstance(value, str) else json.dumps(value)))
    plain = [number(Symbol.ending(template)) for template in (Template(quote='"'), Template("number"))]
    grammar.templates["*"] = plain
    for position in seen:
        grammar.templates.setdefault(position, [])
