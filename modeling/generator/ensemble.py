"""The parts that an ensemble repeats, and several decoders as one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from graphparse.generator.configuration import Graph2SeqConfig
from graphparse.generator.decoders import Context, InputFeedingDecoder, ParallelDecoder
from graphparse.generator.encoder import Encoded, Encoder
from graphparse.generator.evidence import Evidence


class Member(nn.Module):
    """Everything above the pretrained encoder, which the first member holds for all."""

    def __init__(self, config: Graph2SeqConfig, graph_encoder: nn.Module | None, backbone: Any = None) -> None:
        super().__init__()
        self.encoder = Encoder(config, backbone, graph_encoder)
        decoder = ParallelDecoder if config.decoder_type == "parallel" else InputFeedingDecoder
        self.decoder = decoder(config, self.encoder.output_size)
        self.evidence = Evidence(config.vocab_size, self.encoder.output_size) if config.evidence else None


def average(scores: Sequence[Tensor]) -> Tensor:
    """Of probabilities, given and returned as their logarithms."""
    return scores[0] if len(scores) == 1 else torch.stack(list(scores)).logsumexp(0) - math.log(len(scores))


class Decoders:
    """A decoder whose memory and state are its members', end to end."""

    def __init__(self, decoders: Sequence[ParallelDecoder | InputFeedingDecoder]) -> None:
        self.decoders = decoders

    def prepare(self, encoded: Sequence[Encoded]) -> tuple[list[Tensor], list[Tensor]]:
        memory, state = zip(*(d.prepare(e) for d, e in zip(self.decoders, encoded, strict=True)), strict=True)
        return [part for parts in memory for part in parts], [part for parts in state for part in parts]

    def __call__(self, context: Context, memory: list[Tensor], state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        held, kept = len(memory) // len(self.decoders), len(state) // len(self.decoders)
        outputs = [
            decoder(context, memory[i * held : (i + 1) * held], state[i * kept : (i + 1) * kept])
            for i, decoder in enumerate(self.decoders)
        ]
        return average([scores for scores, _ in outputs]), [part for _, parts in outputs for part in parts]
