"""Cross-validated scores of the default generator on a file that has no test set."""

import argparse
import json
import tempfile

from graphparse import train
from graphparse.cli.main import quieten_libraries
from graphparse.data_scripts.sources import DataSource
from graphparse.evaluation.metrics import score
from graphparse.training.folds import assign_folds


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data")
    arguments.add_argument("--folds", type=int, default=5)
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    quieten_libraries()
    pairs = DataSource.of(options.data).split("train").pairs
    rows = list(zip(pairs, assign_folds(pairs, options.folds, options.seed), strict=True))
    gold, predicted = [], []
    for fold in range(options.folds):
        with tempfile.TemporaryDirectory() as folder:
            parser = train([pair[:2] for pair, part in rows if part != fold], folder, folds=0, seed=options.seed)
        held_out = [pair for pair, part in rows if part == fold]
        gold += [pair.form for pair in held_out]
        predicted += [
            [c.form for c in result.candidates] for result in parser.predict([pair.text for pair in held_out])
        ]
    print(json.dumps({name: value for name, value in score(gold, predicted).items() if not isinstance(value, dict)}))


if __name__ == "__main__":
    main()
