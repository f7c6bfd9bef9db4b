"""The reranker's config."""

from __future__ import annotations

from typing import Any, ClassVar

from graphparse.errors import GraphparseError
from graphparse.pretrained import BaseConfig


class GTCVConfig(BaseConfig):
    """The defaults are the paper's.

    Attributes:
        encoder_config: The BERT-like backbone. MatchLSTM has none.
        matcher: bert, or match_lstm (Wang and Jiang 2016).
        graph_layers: Blocks masked by the form's tree. With 0 and no verification, this is the BERT-only baseline.
        verification: Whether candidates vouch for each other.
        alpha: The weight of verification.
        loss: binary (cross-entropy on each candidate) or listwise (softmax over the list, with matching and
            verification mixed as logits).
        vocab_size: MatchLSTM's pieces.
        hidden_size: MatchLSTM's size.
    """

    model_type = "gtcv"
    auto_classes: ClassVar = {"AutoConfig": "GTCVConfig", "AutoModel": "GTCVForReranking"}

    matcher: str = "bert"
    graph_layers: int = 3
    verification: bool = True
    alpha: float = 0.1
    loss: str = "binary"
    dropout: float = 0.1
    vocab_size: int = 1
    hidden_size: int = 150

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check_choices(matcher=("bert", "match_lstm"), loss=("binary", "listwise"))
        if not 0 <= self.alpha < 1:
            raise GraphparseError(f"alpha is {self.alpha}; it must be at least 0 and below 1")
