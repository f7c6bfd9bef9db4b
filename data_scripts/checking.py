"""What is wrong with a file of examples, found without torch."""

from __future__ import annotations

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from graphparse.data_scripts.pairs import Pair, Table
from graphparse.errors import DataError, FormError, InputError
from graphparse.forms.alignment import holds_sentence, sentence_case
from graphparse.forms.copying import find_values
from graphparse.forms.detect import detect_notation
from graphparse.forms.induction import induce_grammar, training_words
from graphparse.forms.matching import exact_match
from graphparse.forms.normalise import for_training
from graphparse.forms.notation import Notation
from graphparse.forms.steps import WORDS_DIFFER, to_steps
from graphparse.forms.tools import user_schema
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE, Node
from graphparse.forms.values import Source
from graphparse.words import check_size, split_words

logger = logging.getLogger(__name__)


@dataclass
class Checked:
    """A table's readable rows with their trees. `errors` stop training."""

    notation: Notation
    rows: list[tuple[Pair, Node]]
    errors: list[str]

    @classmethod
    def of(cls, table: Table, notation: Notation | str | None = None, schema: Any = None) -> Checked:
        if not isinstance(notation, Notation):
            notation = detect_notation([pair.form for pair in table.pairs], notation)
        checked = cls(notation, [], list(table.problems))
        sample = [pair.text for pair in table.pairs[:50] if pair.text and not pair.graph]
        if notation.name == "tokens" and (other := detect_notation(sample).name) != "tokens":
            checked.errors.append(
                f"{table.pairs[0].place}: the sentences look like forms ({other}), and the forms do not. Without a "
                "header, the last two columns are the sentence and the form; add a header with `text` and `form`."
            )
        for pair in table.pairs:
            try:
                check_size(pair.text)
                checked.rows.append((pair, notation.read(pair.form)))
            except InputError as error:
                checked.errors.append(f"{pair.place}: {error}")
            except FormError as error:
                checked.errors.append(f"{pair.place}: malformed form, for the {notation.name} notation: {error}")
        in_scope = [(pair, tree) for pair, tree in checked.rows if tree.kind != OUT_OF_SCOPE]
        if notation.name == "brackets" and (case := sentence_case([(pair.text, tree) for pair, tree in in_scope])):
            checked.errors += [
                f"{p.place}: {WORDS_DIFFER}" for p, tree in in_scope if not holds_sentence(p.text, tree, case)
            ]
        if schema is not None and notation.name == "json":
            checked.errors += _schema_errors(user_schema(schema, [tree for _, tree in in_scope]), in_scope)
        return checked

    def contradictions(self) -> Iterator[str]:
        first: dict[str, tuple[Pair, Node]] = {}
        for pair, tree in self.rows:
            other, its_tree = first.setdefault(pair.key, (pair, tree))
            if other is not pair and not exact_match(self.notation, tree, its_tree):
                yield f"{pair.place}: the same sentence has another form at {other.place}"

    def likely_typos(self) -> Iterator[str]:
        """A label seen once or twice that is a slip of the finger away from one seen five times as often."""
        counts: Counter[str] = Counter()
        places: dict[str, str] = {}
        for pair, tree in self.rows:
            said, variables = pair.text.casefold(), self.notation.variables(tree)
            for node in tree.walk():
                name = self.notation.unquote(node.label)[1] if node.kind == LEAF else node.label
                is_value = node.kind == LEAF and (self.notation.name == "brackets" or name.casefold() in said)
                if re.search(r"\w{4}", name) and not is_value and name not in variables:
                    counts[name] += 1
                    places.setdefault(name, pair.place)
        common = [name for name, count in counts.most_common(2000) if count >= 5]
        for name in (name for name, count in counts.items() if count <= 2):
            for other in common:
                if counts[other] >= 5 * counts[name] and abs(len(name) - len(other)) <= 1 and _is_slip(name, other):
                    yield f"{places[name]}: {name!r} ({counts[name]}×) may be a typo of {other!r} ({counts[other]}×)"
                    break

    def memorised_values(self) -> Iterator[str]:
        """Values that occur once and that no copy or conversion gives: without their own row, nothing reaches them."""
        if self.notation.name == "brackets" and sentence_case([(pair.text, tree) for pair, tree in self.rows]):
            return
        sources = [Source(pair.text, split_words(pair.text), self.notation) for pair, _ in self.rows]
        values = find_values(self.notation, sources, [tree for _, tree in self.rows], copy_text=True)
        counts = Counter(value.label for value in values)
        for value in values:
            is_literal = value.is_open or self.notation.unquote(value.label)[0] or value.label[0].isdigit()
            if is_literal and not value.options and counts[value.label] == 1:
                place = self.rows[value.row][0].place
                yield f"{place}: the value {value.label} is in no other row, and no copy or conversion gives it"

    def against(self, test: Checked) -> Iterator[str]:
        """Test rows that are also in this table, or that a parser trained on it could not produce."""
        places = {pair.key: pair.place for pair, _ in self.rows}
        grammar = induce_grammar(self.notation, [pair.text for pair, _ in self.rows], [tree for _, tree in self.rows])
        for pair, tree in test.rows:
            if pair.key in places:
                yield f"{pair.place}: this test sentence is also in training, at {places[pair.key]}"
            try:
                to_steps(
                    grammar,
                    grammar.source(pair.text, training_words(grammar, pair.text, tree)),
                    for_training(grammar, tree),
                )
            except FormError as error:
                yield f"{pair.place}: out of the parser's reach: {error}"


def _is_slip(rare: str, common: str) -> bool:
    """Letter case, one letter more, fewer or other, or two letters exchanged. Other digits make another label."""
    rare, common = rare.casefold(), common.casefold()
    if len(set(rare) ^ set(common)) > 2:
        return False
    edits = [
        rare[i:j] + common[k:m]
        for tag, i, j, k, m in SequenceMatcher(None, rare, common).get_opcodes()
        if tag != "equal"
    ]
    is_one_edit = len(edits) < 2 or (len(edits) == 2 and edits[0] == edits[1] and len(edits[0]) == 1)
    return is_one_edit and len(changed := "".join(edits)) <= 2 and not any(map(str.isdigit, changed))


def _schema_errors(schema: dict[str, Any], rows: list[tuple[Pair, Node]]) -> Iterator[str]:
    from jsonschema import Draft202012Validator

    validator = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
    for pair, _ in rows:
        for error in validator.iter_errors(json.loads(pair.form)):
            while error.context:  # follow the alternative that the row meant: the one whose type and name it has
                wrong = {
                    e.schema_path[0]
                    for e in error.context
                    if e.validator == "const" or (e.validator == "type" and not e.path)
                }
                if not (meant := [inner for inner in error.context if inner.schema_path[0] not in wrong]):
                    break
                error = meant[0]
            cause = "it matches none of the tools or alternatives" if error.context else error.message
            yield f"{pair.place}: breaks the schema at {error.json_path}: {cause}"


def require_sound(*tables: Table, notation: Notation | str | None = None, schema: Any = None) -> Notation:
    """The first table's notation. Raises one error with every table's problems."""
    errors: list[str] = []
    for table in tables:
        for note in table.notes:
            logger.warning(note)
        checked = Checked.of(table, notation, schema)
        notation, errors = checked.notation, errors + checked.errors
    if errors:
        raise DataError.listing(errors)
    return checked.notation


def check(table: Table, test: Table | None = None, notation: str | None = None, schema: Any = None) -> dict[str, Any]:
    """Counts, `errors` that stop training, and `warnings` that deserve a look."""
    checked = Checked.of(table, notation, schema)
    errors, notes = checked.errors, table.notes
    warnings = [*checked.contradictions(), *checked.likely_typos(), *checked.memorised_values()]
    if test:
        tested = Checked.of(test, checked.notation, schema)
        errors, notes = errors + tested.errors, notes + test.notes
        warnings += checked.against(tested)
    return {
        "notation": checked.notation.name,
        "pairs": len(table.pairs),
        "distinct_sentences": len({pair.key for pair in table.pairs}),
        "distinct_forms": len({pair.form for pair in table.pairs}),
        "labels": len({node.label for _, tree in checked.rows for node in tree.walk() if node.kind != LEAF}),
        "out_of_scope": sum(tree.kind == OUT_OF_SCOPE for _, tree in checked.rows),
        "errors": errors,
        "warnings": warnings,
        "notes": notes,
    }
