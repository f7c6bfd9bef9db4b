"""Small, fast semantic parsers from pairs of sentence and logical form. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphparse.data_scripts.loading import load_dataset as load_dataset
    from graphparse.errors import GraphparseError as GraphparseError
    from graphparse.evaluation.held_out import evaluate as evaluate
    from graphparse.generator.configuration import Graph2SeqConfig as Graph2SeqConfig
    from graphparse.generator.model import Graph2SeqForConditionalGeneration as Graph2SeqForConditionalGeneration
    from graphparse.generator.processing import Graph2SeqProcessor as Graph2SeqProcessor
    from graphparse.parser import SemanticParser as SemanticParser
    from graphparse.reranker.configuration import GTCVConfig as GTCVConfig
    from graphparse.reranker.model import GTCVForReranking as GTCVForReranking
    from graphparse.reranker.processing import GTCVProcessor as GTCVProcessor
    from graphparse.result import ParseResult as ParseResult
    from graphparse.training.run import train as train

__version__ = "0.1.0"

_MODULES = {
    "GTCVConfig": "reranker.configuration",
    "GTCVForReranking": "reranker.model",
    "GTCVProcessor": "reranker.processing",
    "Graph2SeqConfig": "generator.configuration",
    "Graph2SeqForConditionalGeneration": "generator.model",
    "Graph2SeqProcessor": "generator.processing",
    "GraphparseError": "errors",
    "ParseResult": "result",
    "SemanticParser": "parser",
    "evaluate": "evaluation.held_out",
    "load_dataset": "data_scripts.loading",
    "train": "training.run",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'graphparse' has no attribute {name!r}")
    return getattr(import_module(f"graphparse.{_MODULES[name]}"), name)
