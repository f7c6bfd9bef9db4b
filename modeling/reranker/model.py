"""The reranker."""

from __future__ import annotations

from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import MultipleChoiceModelOutput

from graphparse.pretrained import BaseModel, load_backbone, new_backbone
from graphparse.reranker.configuration import GTCVConfig
from graphparse.reranker.matchers import PADDING, BertMatcher, MatchLSTM
from graphparse.reranker.processing import GTCVProcessor
from graphparse.tensors import Dropout, coarse

VERIFICATION_SIZE = 128


class Verification(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.pair = nn.Linear(3 * size, VERIFICATION_SIZE)
        self.support = nn.Linear(VERIFICATION_SIZE, 1, bias=False)

    def forward(self, vectors: Tensor, is_real: Tensor) -> Tensor:
        """Each candidate i spreads a vote of 1 over the candidates j. Gives the sigmoid of the votes (batch, j)."""
        voters, voted = torch.broadcast_tensors(vectors[:, :, None], vectors[:, None, :])
        support = self.support(self.pair(torch.cat([voters, voted, voters * voted], -1)).tanh())[..., 0].float()
        votes = support.masked_fill(~is_real[:, None, :], -torch.inf).softmax(2)  # (batch, i, j)
        return (votes * is_real[:, :, None]).sum(1).sigmoid()


class GTCVForReranking(BaseModel):
    """Scores each of a question's candidate forms. Its inputs come from its processor."""

    config: GTCVConfig
    config_class = GTCVConfig
    accepts_loss_kwargs = False

    def __init__(self, config: GTCVConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        is_bert = config.matcher == "bert"
        self.matcher = BertMatcher(config, new_backbone(config, backbone)) if is_bert else MatchLSTM(config)
        self.dropout = Dropout(config.dropout)
        self.match = nn.Linear(self.matcher.output_size, 1)
        self.verification = Verification(self.matcher.output_size) if config.verification else None
        self.post_init()

    @property
    def backbone(self) -> PreTrainedModel | None:
        return self.matcher.backbone

    @classmethod
    def from_processor(cls, processor: GTCVProcessor, **settings: Any) -> Self:
        """A new model on the processor's encoder. Each symbol's vector starts as the mean of its name's pieces."""
        config = GTCVConfig.with_settings(vocab_size=processor.vocab_size, **settings)
        if config.matcher != "bert":
            return cls(config).train()
        backbone = load_backbone(processor.encoder)
        table = backbone.resize_token_embeddings(processor.vocab_size, mean_resizing=False).weight.data
        for symbol, index in processor.symbol_ids.items():
            table[index] = table[processor.name_pieces(symbol)].mean(0)
        config.encoder_config = backbone.config
        return cls(config, backbone).train()

    def forward(
        self,
        input_ids: Tensor,
        owners: Tensor,
        parents: Tensor,
        labels: Tensor | None = None,
    ) -> MultipleChoiceModelOutput:
        """Takes (batch, candidate, piece), and gives the logit of p (batch, candidate), which is -inf on padding.

        `labels` (batch, candidate) is 1 for each right candidate.
        """
        is_real = owners[..., 0] != PADDING
        pairs = is_real.flatten().nonzero()[:, 0]
        rows = nn.functional.pad(pairs, (0, coarse(len(pairs)) - len(pairs)))  # the first pair again, for fewer shapes
        found = self.dropout(self.matcher(*(part.flatten(0, 1)[rows] for part in (input_ids, owners, parents))))
        vectors = found.new_zeros(*is_real.shape, found.shape[-1]).index_put((is_real,), found[: len(pairs)])
        logits, alpha = self.match(vectors)[..., 0].float(), self.config.alpha
        if self.verification and self.config.loss == "binary":
            logits = ((1 - alpha) * logits.sigmoid() + alpha * self.verification(vectors, is_real)).logit(eps=1e-6)
        elif self.verification:  # a listwise loss lets all of a list's logits drift until a sigmoid passes no gradient
            logits = (1 - alpha) * logits + alpha * self.verification(vectors, is_real).logit(eps=1e-6)
        loss = None if labels is None else self._loss(logits, is_real, labels == 1)
        return MultipleChoiceModelOutput(loss=loss, logits=logits.masked_fill(~is_real, -torch.inf))

    def _loss(self, logits: Tensor, is_real: Tensor, is_right: Tensor) -> Tensor:
        """A mean over questions, so that it is the same however a batch is split."""
        if self.config.loss == "binary":
            losses = nn.functional.binary_cross_entropy_with_logits(logits, is_right.float(), reduction="none")
            return ((losses * is_real).sum(1) / is_real.sum(1)).mean()
        scores = logits.masked_fill(~is_real, -1e9).log_softmax(1)
        return -(scores.masked_fill(~is_right, -1e9).logsumexp(1) * is_right.any(1)).mean()
