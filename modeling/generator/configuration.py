"""The generator's config, which chooses its parts."""

from __future__ import annotations

from typing import Any, ClassVar

from graphparse.errors import GraphparseError
from graphparse.forms.grammar import PAD, START
from graphparse.pretrained import BaseConfig


class Graph2SeqConfig(BaseConfig):
    """The defaults are those of the `default` preset.

    Attributes:
        encoder_config: A pretrained encoder that gives the words their states; without one, they are embedded.
        vocab_size: The grammar's symbols.
        node_vocab_size: The texts that nodes are embedded by.
        word_encoder: A bidirectional RNN over the words: lstm, gru or none.
        graph_encoder: graph2seq (the paper's), residual (light hops), tree_lstm (the paper's baseline) or none.
        attend_to: words, or all nodes.
        decoder_type: parallel (attention after each layer, so training takes whole sequences) or input_feeding (one
            layer with additive attention, as in both papers).
        decoder_cell: lstm or gru.
        copying: pointer (words compete with symbols in one softmax) or gate (See et al. 2017).
        evidence: Whether two heads on the words score whole forms too (see `evidence.py`).
        members: The size of the ensemble. Its members share the pretrained encoder, and nothing else.
        word_dropout: The share of embedded words that training hides.
        uniform_init: If not 0, every new weight but the embeddings starts uniform within this bound.
        beam_margin: The search drops hypotheses this many nats behind the best; None keeps them.
    """

    model_type = "graph2seq"
    auto_classes: ClassVar = {
        "AutoConfig": "Graph2SeqConfig",
        "AutoModel": "Graph2SeqForConditionalGeneration",
        "AutoModelForSeq2SeqLM": "Graph2SeqForConditionalGeneration",
    }

    vocab_size: int = 3
    node_vocab_size: int = 2
    hidden_size: int = 256
    word_encoder: str = "lstm"
    graph_encoder: str = "residual"
    hops: int = 2
    attend_to: str = "words"
    decoder_type: str = "parallel"
    decoder_cell: str = "lstm"
    decoder_layers: int = 2
    copying: str = "pointer"
    evidence: bool = True
    members: int = 1
    dropout: float = 0.25
    encoder_dropout: float = 0.25
    word_dropout: float = 0.0
    label_smoothing: float = 0.05
    uniform_init: float = 0.0
    beam_size: int = 5
    beam_margin: float | None = 5.0
    is_encoder_decoder: bool = True
    pad_token_id: int = PAD
    decoder_start_token_id: int = START

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.format_version == 1:  # which had no such heads
            self.evidence = False
        if self.members < 1:
            raise GraphparseError(f"members is {self.members}; it must be at least 1")
        self.check_choices(
            word_encoder=("lstm", "gru", "none"),
            graph_encoder=("graph2seq", "residual", "tree_lstm", "none"),
            attend_to=("words", "nodes"),
            decoder_type=("parallel", "input_feeding"),
            decoder_cell=("lstm", "gru"),
            copying=("pointer", "gate"),
        )
        if self.decoder_type == "parallel" and (self.copying == "gate" or self.hidden_size % 4):
            raise GraphparseError("the parallel decoder needs copying='pointer' and a hidden_size divisible by 4")
