"""Write a spaCy model's vectors in GloVe's text format, for machines that cannot download GloVe. Needs spaCy."""

import argparse
from pathlib import Path

import spacy


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", help="such as en_core_web_md, or its folder")
    arguments.add_argument("output", type=Path)
    options = arguments.parse_args()
    vocabulary = spacy.load(options.model).vocab
    rows = [" ".join(f"{value:.4f}" for value in row) for row in vocabulary.vectors.data.tolist()]
    with options.output.open("w", encoding="utf-8") as file:
        for key, row in vocabulary.vectors.key2row.items():
            if (word := vocabulary.strings[key]).isalnum() and word == word.lower():
                print(word, rows[row], file=file)


if __name__ == "__main__":
    main()
