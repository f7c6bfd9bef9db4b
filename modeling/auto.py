"""Importing this registers the models with the Auto classes, and the "semantic-parsing" pipeline."""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from graphparse.generator.configuration import Graph2SeqConfig
from graphparse.generator.model import Graph2SeqForConditionalGeneration
from graphparse.generator.processing import Graph2SeqProcessor
from graphparse.pipeline import SemanticParsingPipeline
from graphparse.reranker.configuration import GTCVConfig
from graphparse.reranker.model import GTCVForReranking
from graphparse.reranker.processing import GTCVProcessor

__all__ = [
    "GTCVConfig",
    "GTCVForReranking",
    "GTCVProcessor",
    "Graph2SeqConfig",
    "Graph2SeqForConditionalGeneration",
    "Graph2SeqProcessor",
]

for _config, _model, _processor in (
    (Graph2SeqConfig, Graph2SeqForConditionalGeneration, Graph2SeqProcessor),
    (GTCVConfig, GTCVForReranking, GTCVProcessor),
):
    AutoConfig.register(_config.model_type, _config, exist_ok=True)
    AutoModel.register(_config, _model, exist_ok=True)
    AutoProcessor.register(_config, _processor, exist_ok=True)
AutoModelForSeq2SeqLM.register(Graph2SeqConfig, Graph2SeqForConditionalGeneration, exist_ok=True)
PIPELINE_REGISTRY.register_pipeline(
    "semantic-parsing", pipeline_class=SemanticParsingPipeline, pt_model=AutoModelForSeq2SeqLM, type="text"
)
