"""pipeline("semantic-parsing"): `SemanticParser` behind the transformers interface."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from transformers import Pipeline

from graphparse.checkpoint import StrPath
from graphparse.hardware import pick_dtype
from graphparse.parser import CHUNK, SemanticParser


class SemanticParsingPipeline(Pipeline):
    """Takes `predict`'s inputs and options, and gives each result's `to_dict()`."""

    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        dtype = kwargs.get("dtype")
        super().__init__(model, *args, **kwargs)
        processor: Any = self.processor
        if model.origin and model.weights_fingerprint() == model.config.fingerprint:  # not trained since it was loaded
            self.parser = SemanticParser.around(model.to(pick_dtype(dtype, self.device)), processor, model.origin)
        else:
            self.parser = SemanticParser(model, processor)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        loading = ("trust_remote_code", "local_files_only")
        return {}, {name: value for name, value in options.items() if name not in loading}, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return input_

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        return self.parser.predict(input_tensors, **options)

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return (
            [result.to_dict() for result in model_outputs]
            if isinstance(model_outputs, list)
            else model_outputs.to_dict()
        )

    def __call__(
        self, inputs: Any, *_: Any, num_workers: Any = None, batch_size: int | None = None, **options: Any
    ) -> Any:
        """The parser batches by itself. An iterator in gives an iterator out."""
        options = self._forward_params | options
        if size := batch_size or self._batch_size:
            options["batch_size"] = size
        if isinstance(inputs, Iterator):
            chunks = iter(lambda: list(islice(inputs, size or CHUNK)), [])
            return (result for chunk in chunks for result in self(chunk, **options))
        is_indexed = hasattr(inputs, "__getitem__") and not hasattr(inputs, "__iter__")  # transformers' KeyDataset
        return self.postprocess(
            self._forward([inputs[i] for i in range(len(inputs))] if is_indexed else inputs, **options)
        )

    def save_pretrained(self, save_directory: StrPath, **_: Any) -> None:
        self.parser.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        return self.parser.push_to_hub(repo_id, **options)
