"""What the generator's and the reranker's classes share: saving, strict loading, and `trust_remote_code`.

A checkpoint holds no copy of the library. Its `auto_map` points at a stub that imports the installed package.
"""

from __future__ import annotations

import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import torch
from safetensors import SafetensorError
from torch import nn
from transformers import AutoConfig, AutoModel, BatchFeature, PreTrainedConfig, PreTrainedModel, ProcessorMixin
from transformers import initialization as init

from graphparse.checkpoint import FORMAT_VERSION, StrPath, check_version, locate, read_json, reading, write_json
from graphparse.errors import CheckpointError, GraphparseError
from graphparse.packing import pack_linears
from graphparse.pieces import Pieces, loading_encoder
from graphparse.tensors import use_fast_dropout

STUB_MODULE = "graphparse_installed"
STUB = '''"""Loads this model with the graphparse package, which must be installed."""

from graphparse.auto import *  # noqa: F403
'''
PROCESSOR_FILE = "processor_config.json"


class _NeverCopied:
    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """transformers calls this on remote loading, so as to copy the class's source into later checkpoints."""


class BaseConfig(_NeverCopied, PreTrainedConfig):
    sub_configs: ClassVar = {"encoder_config": AutoConfig}
    auto_classes: ClassVar[dict[str, str]] = {}

    encoder_config: dict | PreTrainedConfig | None = None  # type: ignore[type-arg]
    format_version: int = FORMAT_VERSION
    fingerprint: str = ""
    embedding_scale: float = 0.3  # the standard deviation that new embeddings start with

    def __post_init__(self, **kwargs: Any) -> None:
        check_version(self.format_version, "the model")
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        super().__post_init__(**kwargs)
        self.auto_map = {auto: f"{STUB_MODULE}.{name}" for auto, name in self.auto_classes.items()}

    @classmethod
    def with_settings(cls, **settings: Any) -> Self:
        """Like the constructor, which would accept a misspelt name in silence."""
        if unknown := settings.keys() - cls.__dataclass_fields__.keys():
            raise GraphparseError(f"{cls.__name__} has no setting {min(unknown)!r}")
        return cls(**settings)

    def check_choices(self, **choices: tuple[str, ...]) -> None:
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise GraphparseError(f"{name} is {getattr(self, name)!r}; choose from {', '.join(allowed)}")


def load_backbone(name: str) -> PreTrainedModel:
    with loading_encoder(name):
        return AutoModel.from_pretrained(name, dtype=torch.float32)


def new_backbone(config: BaseConfig, given: PreTrainedModel | None) -> Any:
    """Without its pooler, which nothing here trains and which would stall several processes."""
    backbone = given or (config.encoder_config and AutoModel.from_config(config.encoder_config))
    if getattr(backbone, "pooler", None) is not None:
        backbone.pooler = None  # type: ignore[union-attr]
    if backbone:
        backbone.set_attn_implementation("eager")  # on sentences this short, the fused kernel is the slower
        use_fast_dropout(backbone)
    return backbone


class BaseModel(_NeverCopied, PreTrainedModel):
    _supports_sdpa = True
    origin: Path | None = None  # the folder that it was loaded from

    def post_init(self) -> None:
        super().post_init()
        pack_linears(self)

    def _init_weights(self, module: nn.Module) -> None:
        """PyTorch's usual scales, or the one uniform range that the config asks for."""
        for name, parameter in module.named_parameters(recurse=False):
            if isinstance(module, nn.LayerNorm):
                init.constant_(parameter, float(name == "weight"))
            elif isinstance(module, nn.Embedding):
                init.normal_(parameter, std=self.config.embedding_scale)
            elif limit := getattr(self.config, "uniform_init", 0):
                init.uniform_(parameter, -limit, limit)
            elif parameter.dim() == 1:
                init.zeros_(parameter)
            else:
                init.normal_(parameter, std=getattr(module, "gain", 0.58) / parameter.shape[1] ** 0.5)

    def weights_fingerprint(self) -> str:
        """Tells one training's weights from another's, whether they are held in float32 or bf16."""
        checksum = 0
        for _, tensor in sorted(self.state_dict().items()):
            checksum = zlib.crc32(
                tensor.to("cpu", torch.bfloat16).contiguous().view(torch.int16).numpy().data, checksum
            )
        return f"{checksum:08x}"

    def round_to_bf16(self) -> None:
        """After this the model saves at half the size, and loads as the same model in either precision."""
        for parameter in self.parameters():
            parameter.data.copy_(parameter.data.bfloat16())

    def save_pretrained(self, save_directory: StrPath, **kwargs: Any) -> None:  # type: ignore[override]
        state = kwargs.pop("state_dict", None) or self.state_dict()
        if all(torch.equal(tensor, tensor.bfloat16().to(tensor.dtype)) for tensor in state.values()):
            state = {name: tensor.bfloat16() for name, tensor in state.items()}
        self.config.fingerprint = self.weights_fingerprint()
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        Path(save_directory, f"{STUB_MODULE}.py").write_text(STUB, encoding="utf-8")
        try:
            super().save_pretrained(save_directory, state_dict=state, **kwargs)
        except SafetensorError as error:
            raise OSError(f"could not write the weights into {save_directory}: {error}") from None
        # Whatever precision this machine ran it in, the next one must get float32 unless it asks.
        config = Path(save_directory, "config.json")
        config.write_bytes(config.read_bytes().replace(b'"dtype": "bfloat16"', b'"dtype": "float32"'))

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Refuses weights that do not fit the class, where transformers would warn and start them at random."""
        name, wants_info = pretrained_model_name_or_path, kwargs.get("output_loading_info", False)
        folder = locate(name, **kwargs)
        read_json(folder / "config.json")
        kwargs.update(subfolder="", output_loading_info=True)
        with reading(name):
            loaded: Any = super().from_pretrained(folder, *args, **kwargs)
        model, info = loaded
        model.origin = folder
        if odd := sorted([*info["missing_keys"], *info["unexpected_keys"]]):
            raise CheckpointError(
                f"the weights in {name} do not fit {cls.__name__} ({len(odd)} differ, such as {odd[0]}). "
                "Load them with the class that saved them."
            )
        return (model, info) if wants_info else model


class BaseProcessor(_NeverCopied, ProcessorMixin):
    """Saved as its `settings`, which are the arguments of its constructor, and its encoder's tokenizer."""

    pieces: Pieces | None
    # Trainer looks here for special tokens to copy into the config. There are none.
    tokenizer = SimpleNamespace(pad_token_id=None, bos_token_id=None, eos_token_id=None)

    def settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _batch(self, rows: list[dict[str, Any]], is_single: bool, return_tensors: str | None) -> BatchFeature:
        if return_tensors:
            return self.pad(rows)  # type: ignore[attr-defined]
        return BatchFeature(rows[0] if is_single else {key: [row[key] for row in rows] for key in rows[0]})

    def to_dict(self) -> dict[str, Any]:
        name = type(self).__name__
        header = {"processor_class": name, "auto_map": {"AutoProcessor": f"{STUB_MODULE}.{name}"}}
        return {**header, "pieces": self.pieces and self.pieces.settings(), **self.settings()}

    def save_pretrained(self, save_directory: StrPath, push_to_hub: bool = False, **kwargs: Any) -> None:
        folder = Path(save_directory)
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / PROCESSOR_FILE, self.to_dict())
        if self.pieces:
            self.pieces.save(folder)
        self._save_parts(folder)
        if push_to_hub:
            self.push_to_hub(kwargs.pop("repo_id", folder.name), **kwargs)

    def _save_parts(self, folder: Path) -> None:
        """Any other files."""

    def _load_parts(self, folder: Path) -> None:
        """The files of `_save_parts`."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: StrPath, *_: Any, **kwargs: Any) -> Self:
        folder = locate(pretrained_model_name_or_path, **kwargs)
        data = read_json(folder / PROCESSOR_FILE)
        with reading(folder):
            settings = {k: v for k, v in data.items() if k not in ("format_version", "processor_class", "auto_map")}
            processor = cls(**settings | {"pieces": data["pieces"] and Pieces.load(folder, **data["pieces"])})
            processor._load_parts(folder)
        return processor

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
