"""Word vectors in GloVe's text format."""

from __future__ import annotations

import logging

import torch

from graphparse.errors import DataError

logger = logging.getLogger(__name__)


def copy_word_vectors(path: str, vocabulary: list[str], table: torch.Tensor) -> None:
    """Overwrite the rows of `table` whose words are in the file. A lower-case entry wins over a capitalised one."""
    ids, size = {word.encode(errors="replace"): index for index, word in enumerate(vocabulary)}, table.shape[1]
    found: set[int] = set()
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            word, _, rest = line.partition(b" ")
            if number == 1 and (count := len(rest.split())) not in (1, size):  # word2vec's header has one
                raise DataError(f"{path}, line 1: the vectors have {count} numbers, and the model's have {size}")
            index = ids.get(word.lower())
            if (
                index is None
                or (index in found and word != word.lower())
                or (number == 1 and word.isdigit() and count == 1)
            ):
                continue
            if len(values := rest.split()) > size:  # an entry with spaces in it, such as ". . ."
                continue
            try:
                table.data[index] = torch.tensor([float(value) for value in values]).view(size)
            except (ValueError, RuntimeError):
                raise DataError(f"{path}, line {number}: expected a word and {size} numbers") from None
            found.add(index)
    if not found:
        raise DataError(f"{path} has a vector for none of the training words")
    logger.info("%s has vectors for %d of the training words.", path, len(found))
