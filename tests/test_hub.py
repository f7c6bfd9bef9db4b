import os
import re
import sys
import threading
from dataclasses import replace

import pytest
from hub_stand_in import Hub
from huggingface_hub import ModelCard
from support import cli, run

from graphparse.training.card import write_card


@pytest.fixture
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_publish_then_load_by_id(hub, model, parser, tmp_path):
    env = os.environ | {"HF_ENDPOINT": hub.address, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_XET": "1"}
    cli("publish", model, "me/toy", "--license", "mit", env=env)
    files = hub.repos["me/toy"]
    assert {"reranker/model.safetensors", "syntax/NOTICE.md", "parser.json"} <= files.keys()
    assert "suspects.jsonl" not in files
    card = ModelCard(files["README.md"].decode())
    assert card.data.license == "mit"
    assert card.data.eval_results[0].metric_value == pytest.approx(parser.training["scores"]["exact_match"], abs=1e-4)
    code = (
        re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]
        + """
import pytest, transformers
from graphparse import GraphparseError
parse = transformers.pipeline("semantic-parsing", model="me/toy", trust_remote_code=True)
print(parse("turn on the hall light")["form"])
with pytest.raises(GraphparseError, match="Hub did not serve it"):
    SemanticParser.from_pretrained("me/missing")
with pytest.raises(GraphparseError, match="already holds a model"):
    parser.push_to_hub("me/toy")
parser.reranker = None
parser.push_to_hub("me/toy", overwrite=True)"""
    )
    assert run(sys.executable, "-c", code, env=env, cwd=tmp_path).stdout.splitlines()[-1] == 'on(light("hall"))'
    assert not any(name.startswith("reranker/") for name in files)


def test_the_card_keeps_a_files_name_as_text_and_holds_no_path(parser, encoder):
    card = write_card(replace(parser, training=parser.training | {"data": "x`\n---\n<script>[a](b).tsv"}))
    assert "<script>" not in card
    assert "[a](b)" not in card
    assert encoder not in card
    assert ModelCard(card).data.tags == ["graphparse", "semantic-parsing"]
