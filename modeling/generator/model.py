"""The generator."""

from __future__ import annotations

import copy
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import GenerationMixin, PreTrainedModel
from transformers.modeling_outputs import Seq2SeqLMOutput
from transformers.utils import ModelOutput

from graphparse.checkpoint import PARSER_FILE, RERANKER_FOLDER, StrPath, read_json
from graphparse.errors import GraphparseError
from graphparse.forms.grammar import PAD, START
from graphparse.generator.configuration import Graph2SeqConfig
from graphparse.generator.decoders import Context
from graphparse.generator.encoder import Encoded
from graphparse.generator.ensemble import Decoders, Member, average
from graphparse.generator.graph_encoders import GRAPH_ENCODERS
from graphparse.generator.processing import Graph2SeqProcessor, Sentence
from graphparse.generator.search import Hypothesis, beam_search, shared_anew
from graphparse.pretrained import BaseModel, load_backbone, new_backbone
from graphparse.tensors import IGNORED, pad

RESCUE_BEAM = 16
# Of the two heads of `Evidence`, beside the decoder's 1.
EVIDENCE_IN_LOSS, EVIDENCE_IN_SCORE = (1.0, 0.5), (0.3, 0.35)


@dataclass
class BeamOutput(ModelOutput):
    sequences: Tensor | None = None
    sequences_scores: Tensor | None = None


class Graph2SeqForConditionalGeneration(BaseModel, GenerationMixin):
    """Encodes a sentence's graph and decodes the steps that build its form. Its inputs come from its processor."""

    config: Graph2SeqConfig
    config_class = Graph2SeqConfig
    main_input_name = "node_ids"
    accepts_loss_kwargs = True

    def __init__(self, config: Graph2SeqConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        first = Member(config, self.build_graph_encoder(config), new_backbone(config, backbone))
        self.encoder, self.decoder, self.evidence = first.encoder, first.decoder, first.evidence
        self.peers = nn.ModuleList(Member(config, self.build_graph_encoder(config)) for _ in range(config.members - 1))
        self.post_init()

    @property
    def backbone(self) -> PreTrainedModel | None:
        return self.encoder.backbone

    @property
    def members(self) -> list[Any]:
        """Each has an `encoder`, a `decoder` and `evidence`."""
        return [self, *self.peers]

    def build_graph_encoder(self, config: Graph2SeqConfig) -> nn.Module | None:
        """Override this to plug in another; `graph_encoders` describes the interface."""
        return None if config.graph_encoder == "none" else GRAPH_ENCODERS[config.graph_encoder](config)

    @classmethod
    def from_processor(cls, processor: Graph2SeqProcessor, **settings: Any) -> Self:
        """A new model for the processor's grammar and pretrained encoder. `settings` are fields of the config."""
        backbone = load_backbone(processor.encoder) if processor.encoder else None
        config = Graph2SeqConfig.with_settings(
            encoder_config=backbone and backbone.config,
            vocab_size=len(processor.grammar.symbols),
            node_vocab_size=len(processor.node_vocabulary),
            **settings,
        )
        return cls(config, backbone).train()

    def grown_to(self, processor: Graph2SeqProcessor) -> Self:
        """A copy with room for the new symbols and nodes of a processor that was fitted with `start_from`."""
        config = copy.deepcopy(self.config)
        config.vocab_size, config.node_vocab_size = len(processor.grammar.symbols), len(processor.node_vocabulary)
        grown, old = type(self)(config), self.state_dict()
        for name, tensor in grown.state_dict().items():
            kept = self.config.vocab_size if "decoder." in name and tensor.shape != old[name].shape else None
            tensor[: len(old[name][:kept])] = old[name][:kept]
            if kept and len(old[name]) > kept:  # the row after the symbols stands for copying
                tensor[-1] = old[name][-1]
        return grown.train()

    def encode(
        self, node_ids: Tensor, node_kinds: Tensor, edges: Tensor, input_ids: Tensor | None, word_pieces: Tensor | None
    ) -> list[Encoded]:
        """For each member."""
        pretrained = None if input_ids is None or word_pieces is None else self.encoder.read(input_ids, word_pieces)
        return [member.encoder(node_ids, node_kinds, edges, pretrained) for member in self.members]

    def _evidence(self, encoded: list[Encoded], weights: tuple[float, float], *forms: Tensor) -> Tensor:
        """The members' mean, for each form."""
        heads = torch.stack([member.evidence(e, *forms) for member, e in zip(self.members, encoded, strict=True)])
        return (heads.mean(0) * heads.new_tensor(weights)).sum(1)

    def forward(
        self,
        node_ids: Tensor,
        node_kinds: Tensor,
        edges: Tensor,
        labels: Tensor,
        decoder_parents: Tensor,
        input_ids: Tensor | None = None,
        word_pieces: Tensor | None = None,
        sentences: Sequence[Sentence] | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> Seq2SeqLMOutput:
        """The mean loss over the steps in `labels` (batch, step), and log-probabilities (batch, step, symbol + word).

        `sentences` serves `generate`; it is named here so that Trainer keeps its column.
        """
        encoded = self.encode(node_ids, node_kinds, edges, input_ids, word_pieces)
        is_real, steps, symbols = labels != IGNORED, labels.clamp(min=0), self.config.vocab_size
        previous = nn.functional.pad(steps[:, :-1], (1, 0), value=START)
        place = torch.arange(steps.shape[1], device=steps.device)
        last_copy = (place * (previous >= symbols)).cummax(1).values
        cursors = (previous.gather(1, last_copy) - symbols + 1).clamp(min=0)
        context, smoothing = Context(previous, decoder_parents, cursors), self.config.label_smoothing
        each = [m.decoder(context, *m.decoder.prepare(e))[0] for m, e in zip(self.members, encoded, strict=True)]
        gains = sum(
            (1 - smoothing) * scores.gather(2, steps[..., None])[..., 0] + smoothing * scores[..., :symbols].mean(2)
            for scores in each
        )
        total = (gains * is_real).sum() / len(each)
        if self.evidence:
            rows = torch.arange(len(labels), device=labels.device)
            evidence = self._evidence(encoded, EVIDENCE_IN_LOSS, rows, labels, decoder_parents)
            total = total + (evidence * is_real[:, 0]).sum()
        count = is_real.sum().clamp(min=1) if num_items_in_batch is None else num_items_in_batch
        return Seq2SeqLMOutput(loss=-total / count, logits=average(each))

    @torch.inference_mode()
    def search(
        self,
        node_ids: Tensor,
        node_kinds: Tensor,
        edges: Tensor,
        sentences: Sequence[Sentence],
        input_ids: Tensor | None = None,
        word_pieces: Tensor | None = None,
        num_beams: int | None = None,
        max_steps: int | None = None,
        **_: Any,
    ) -> list[list[Hypothesis]]:
        """Each sentence's well-formed hypotheses, best first. A `num_beams` of the caller's is searched unpruned."""
        encoded = self.encode(node_ids, node_kinds, edges, input_ids, word_pieces)
        decoder = Decoders([member.decoder for member in self.members])
        memory, state = decoder.prepare(encoded)
        starts = [sentence.start() for sentence in sentences]
        size, margin = (num_beams, None) if num_beams else (self.config.beam_size, self.config.beam_margin)
        found = beam_search(decoder, memory, state, starts, size, margin, max_steps)
        # Every hypothesis kept may have met a dead end, such as a required number that the sentence lacks.
        if failed := [row for row, hypotheses in enumerate(found) if not hypotheses]:
            memory, state = ([part[failed] for part in parts] for parts in (memory, state))
            wider = max(RESCUE_BEAM, 2 * size)
            again = beam_search(decoder, memory, state, [starts[row] for row in failed], wider, None, max_steps)
            for row, hypotheses in zip(failed, again, strict=True):
                found[row] = hypotheses[:size]
        return self._reconsider(encoded, found) if self.evidence else found

    def _reconsider(self, encoded: list[Encoded], found: list[list[Hypothesis]]) -> list[list[Hypothesis]]:
        """Each sentence's hypotheses share their probability anew, in the light of the evidence."""
        open_rows = [row for row, hypotheses in enumerate(found) if len(hypotheses) > 1]
        if not open_rows:
            return found
        owners, choices = zip(*((row, h) for row in open_rows for h in found[row]), strict=True)
        forms = torch.tensor(owners), pad([h.steps for h in choices], IGNORED), pad([h.parents for h in choices], PAD)
        evidence = iter(self._evidence(encoded, EVIDENCE_IN_SCORE, *(part.to(self.device) for part in forms)).tolist())
        for hypotheses in (found[row] for row in open_rows):
            before = [h.score for h in hypotheses]
            after = shared_anew(before, [score + next(evidence) for score in before])
            scored = (h._replace(score=score) for h, score in zip(hypotheses, after, strict=True))
            hypotheses[:] = sorted(scored, key=lambda h: -h.score)
        return found

    def generate(
        self,
        num_return_sequences: int = 1,
        max_new_tokens: int | None = None,
        max_length: int | None = None,
        return_dict_in_generate: bool = False,
        **inputs: Any,
    ) -> Tensor | BeamOutput:
        """Steps (batch * num_return_sequences, step) for `processor.batch_decode`; all padding where none was found."""
        if inputs.get("do_sample"):
            raise GraphparseError("this model decodes by beam search; it does not sample")
        if num_return_sequences > 1:
            inputs["num_beams"] = max(inputs.get("num_beams") or self.config.beam_size, num_return_sequences)
        found = self.search(**inputs, max_steps=max_new_tokens or max_length)
        rows = [
            best[i][:2] if i < len(best) else (-torch.inf, ()) for best in found for i in range(num_return_sequences)
        ]
        sequences = pad([steps for _, steps in rows], PAD).to(self.device)
        scores = torch.tensor([score for score, _ in rows], device=self.device)
        return BeamOutput(sequences, scores) if return_dict_in_generate else sequences

    def save_pretrained(self, save_directory: StrPath, **kwargs: Any) -> None:  # type: ignore[override]
        """Also removes a reranker, calibration and card in that folder that were made for other weights."""
        super().save_pretrained(save_directory, **kwargs)
        folder = Path(save_directory)
        if (folder / PARSER_FILE).exists() and read_json(folder / PARSER_FILE)["generator"] != self.config.fingerprint:
            shutil.rmtree(folder / RERANKER_FOLDER, ignore_errors=True)
            (folder / "README.md").unlink(missing_ok=True)
            (folder / PARSER_FILE).unlink()
