"""A second opinion on whole forms, read straight off the words.

A decoder that has seen few rows leaves out what the sentence asks for, and copies the wrong words. Two linear heads
learn such things faster: which node each word is copied into, and which symbols the form holds. Their losses also
teach the encoder.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from graphparse.generator.encoder import Encoded

ABSENT = 6.0  # the logit by which a symbol starts out unlikely


class Evidence(nn.Module):
    """Each head has two rows for a symbol, side by side, so that a grown grammar keeps the rows it had."""

    def __init__(self, symbols: int, size: int) -> None:
        super().__init__()
        self.symbols = symbols
        self.tags = nn.Linear(size, 2 * symbols)  # a word starts, or continues, a value under the symbol
        self.counts = nn.Linear(size, 2 * symbols)  # the form holds the symbol at least once, or twice

    def forward(self, encoded: Encoded, owners: Tensor, steps: Tensor, parents: Tensor) -> Tensor:
        """The two heads' log-probabilities (form, 2) for steps (form, step) of the sentences `owners` (form).

        Steps are negative on padding.
        """
        is_word, symbols = encoded.word_mask, self.symbols
        width = is_word.shape[1]
        words = encoded.states[:, :width]
        is_copy, previous = steps >= symbols, nn.functional.pad(steps[:, :-1], (1, 0))
        continues = (previous == steps - 1) & (previous >= symbols)
        places = torch.where(is_copy, steps - symbols, width)  # the other steps fall into a spare column
        tags = steps.new_zeros(len(steps), width + 1).scatter_reduce(1, places, 2 * parents + continues, "amax")
        chances = self.tags(words).float().log_softmax(-1)
        tagged = chances[owners[:, None], torch.arange(width, device=steps.device), tags[:, :width]] * is_word[owners]

        counts = steps.new_zeros(len(steps), symbols + 1).scatter_add(1, steps.clamp(0, symbols), (steps >= 0).long())
        holds = torch.stack([counts[:, :symbols] > 0, counts[:, :symbols] > 1], -1).flatten(1)
        logits = (self.counts(words).float().masked_fill(~is_word[..., None], -torch.inf).logsumexp(1) - ABSENT)[owners]
        return torch.stack([tagged.sum(1), nn.functional.logsigmoid(logits.where(holds, -logits)).sum(1)], -1)
