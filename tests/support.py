"""What several test files share."""

import os
import random
import re
import socket
import subprocess
import sys
from pathlib import Path

from graphparse.forms.detect import detect_notation
from graphparse.forms.induction import induce_grammar, training_words
from graphparse.forms.normalise import for_output, for_training
from graphparse.forms.steps import from_steps, to_steps
from graphparse.words import split_words

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("GRAPHPARSE_SHARED", ROOT.parent / "shared"))
COMMAND = [sys.executable, "-m", "graphparse.cli"]
PLACES = ["kitchen", "hall", "garage", "guest room", "attic", "Tom's den", "porch", "dining room", "cellar", "Studio"]


def toy_pairs(count, seed=0):
    rng, pairs = random.Random(seed), {}
    while len(pairs) < count:
        place, state, number = rng.choice(PLACES), rng.choice(["on", "off"]), rng.randrange(2, 40)
        text, form = rng.choice(
            [
                (f"turn {state} the {place} light", f'{state}(light("{place}"))'),
                (f"switch the fan in the {place} {state}", f'{state}(fan("{place}"))'),
                (f"heat the {place} to {number} degrees", f'heat("{place}", {number})'),
            ]
        )
        if rng.random() < 0.4:
            minutes = rng.randrange(2, 60)
            text, form = f"{text} after {minutes} minutes", f"after({minutes}, {form})"
        pairs[text] = form
    return list(pairs.items())


def write_pairs(path, pairs):
    path.write_text("".join(f"{text}\t{form}\n" for text, form in pairs), encoding="utf-8")
    return path


def run(*arguments, check=True, **options):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, encoding="utf-8", timeout=600, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def cli(*arguments, **options):
    done = run(*COMMAND, *arguments, **options)
    assert "Traceback" not in done.stderr
    return done


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def grammar_of(pairs, **options):
    notation = detect_notation([form for _, form in pairs])
    return induce_grammar(notation, [text for text, _ in pairs], [notation.read(form) for _, form in pairs], **options)


def decoded_tree(grammar, text, form):
    """The tree that the form's steps build, with the spans it copies. Raises FormError where it is out of reach."""
    tree = grammar.notation.read(form)
    source = grammar.source(text, training_words(grammar, text, tree))
    steps = to_steps(grammar, source, for_training(grammar, tree)).steps
    return from_steps(grammar, source, steps)


def rebuild(grammar, text, form):
    """The form as the decoder would write it."""
    return grammar.notation.write(for_output(grammar, decoded_tree(grammar, text, form)))


def random_tree(grammar, text, rng):
    """The end of a random walk through the allowed steps; None at a dead end."""
    from graphparse.forms.grammar import CLOSE
    from graphparse.forms.state import State

    state = State.initial(grammar, grammar.source(text, split_words(text)))
    steps = range(len(grammar.symbols) + len(state.source.words))
    for taken in range(400):
        order = [CLOSE] * (rng.random() < 0.3 + taken / 40) + rng.sample(steps, len(steps))
        state = next(filter(None, map(state.advance, order)), None)
        if state is None or state.tree:
            return state and state.tree
    return None
