import os
import string

import pytest
from hypothesis import settings
from support import SHARED, toy_pairs, write_pairs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["GRAPHPARSE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("GRAPHPARSE_DATA_DIR", None)


@pytest.fixture
def shared(monkeypatch):
    if not SHARED.is_dir():
        pytest.skip(f"the benchmark and treebank files are not in {SHARED}")
    monkeypatch.setenv("GRAPHPARSE_DATA_DIR", str(SHARED / "data"))
    return SHARED


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A real BERT, tiny and untrained, with a window of 64 pieces."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits + "абвгдеёжзиклмнопрстуфхцчшщыьэюя"
    words = sorted({word for text, _ in toy_pairs(200) for word in text.lower().split()} - set(letters))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters), *string.punctuation]
    vocabulary = {
        piece: index for index, piece in enumerate(dict.fromkeys([*pieces, *words, *"打开关闭厨房卧室客厅的灯"]))
    }
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def small(encoder):
    """Settings under which training takes seconds."""
    schedule = {"learning_rate": 8e-3, "encoder_learning_rate": 2e-3}
    return {
        "encoder": encoder,
        "generator": {"hidden_size": 48, "dropout": 0.1, "encoder_dropout": 0.1},
        "schedule": schedule,
    }


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("data") / "toy.tsv", toy_pairs(144))


@pytest.fixture(scope="session")
def model(tmp_path_factory, toy_file, small):
    """The folder of a whole parser, reranker included. Tests that change it work on a copy."""
    import graphparse

    folder = tmp_path_factory.mktemp("models") / "toy"
    graphparse.train(toy_file, folder, epochs=25, keep_reranker=True, **small)
    return folder


@pytest.fixture(scope="session")
def parser(model):
    from graphparse import SemanticParser

    return SemanticParser.from_pretrained(model, dtype="float32")
