import json
import os
import sys

import pytest
import torch
from support import run, toy_pairs
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback, pipeline

import graphparse.auto  # noqa: F401
from graphparse import Graph2SeqForConditionalGeneration, Graph2SeqProcessor, SemanticParser
from graphparse.errors import CheckpointError

TEXTS, FORMS = map(list, zip(*toy_pairs(16), strict=True))
LOAD = """
import json, sys, transformers as t
{setup}
model = t.AutoModelForSeq2SeqLM.from_pretrained(folder, **options)
processor = t.AutoProcessor.from_pretrained(folder, **options)
assert type(t.AutoModel.from_pretrained(folder, **options)) is type(model)
assert t.AutoConfig.from_pretrained(folder, **options).model_type == "graph2seq"
forms = processor.batch_decode(model.generate(**processor(texts, return_tensors="pt")), texts)
results = t.pipeline("semantic-parsing", model=folder, dtype="float32", **options)(texts)
reranker = t.AutoModel.from_pretrained(folder + "/reranker", **options)
pairs = t.AutoProcessor.from_pretrained(folder + "/reranker", **options)(texts[0], forms[:2], return_tensors="pt")
assert reranker(**pairs).logits.shape == (1, 2)
model.save_pretrained("again"), processor.save_pretrained("again")
print(json.dumps([forms, results]))"""


@pytest.mark.parametrize("remote", [False, True])
def test_auto_classes_and_the_pipeline_in_a_fresh_process(model, parser, tmp_path, remote):
    setup = f"folder, texts = {str(model)!r}, {TEXTS}\n"
    setup += "options = {'trust_remote_code': True}" if remote else "import graphparse.auto; options = {}"
    env = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")}
    forms, results = json.loads(run(sys.executable, "-c", LOAD.format(setup=setup), cwd=tmp_path, env=env).stdout)
    assert forms == [result.form for result in parser.predict(TEXTS, rerank=False)]
    assert results == [result.to_dict() for result in parser.predict(TEXTS)]
    again = tmp_path / "again"
    assert [file.name for file in again.glob("*.py")] == ["graphparse_installed.py"]
    assert (
        json.loads((again / "config.json").read_text())["auto_map"]
        == json.loads((model / "config.json").read_text())["auto_map"]
    )
    assert [result.form for result in SemanticParser.from_pretrained(again, dtype="float32").predict(TEXTS)] == forms


def test_the_pipeline_takes_predicts_options_and_saves_the_whole_parser(model, tmp_path):
    parse = pipeline("semantic-parsing", model=str(model))
    assert parse(TEXTS[0]) == SemanticParser.from_pretrained(model).predict(TEXTS[0]).to_dict()
    assert [result["status"] for result in parse(iter(["", TEXTS[0]]), min_confidence=1.0)] == ["blank", "abstained"]
    parse.save_pretrained(tmp_path)
    assert SemanticParser.from_pretrained(tmp_path).reranker


def test_generate_returns_several_scored_sequences(parser):
    inputs = parser.processor(TEXTS[:2], return_tensors="pt")
    output = parser.generator.generate(**inputs, num_return_sequences=3, return_dict_in_generate=True)
    assert parser.processor.batch_decode(output.sequences, TEXTS[:2])[::3] == FORMS[:2]
    assert (output.sequences_scores.view(2, 3).diff() < 0).all()


def test_the_generator_loads_in_float32_unless_asked(model):
    assert {p.dtype for p in Graph2SeqForConditionalGeneration.from_pretrained(model).parameters()} == {torch.float32}


def test_weights_of_another_class_are_refused(model):
    class WithoutGraph(Graph2SeqForConditionalGeneration):
        def build_graph_encoder(self, config):
            return None

    with pytest.raises(CheckpointError, match="do not fit WithoutGraph"):
        WithoutGraph.from_pretrained(model)


def test_the_stock_trainer_accumulates_resumes_calls_back_and_reports(tmp_path):
    processor = Graph2SeqProcessor.fit(TEXTS, FORMS, encoder=None)
    rows, losses = processor.encode(TEXTS, FORMS), []

    class Record(TrainerCallback):
        def on_log(self, args, state, control, logs, **_):
            losses.append(logs.get("loss"))

    def trained(name, batch, resume=None, **more):
        torch.manual_seed(0)
        model = Graph2SeqForConditionalGeneration.from_processor(
            processor, hidden_size=16, dropout=0.0, encoder_dropout=0.0
        )
        sizes = {"per_device_train_batch_size": batch, "gradient_accumulation_steps": 8 // batch, "max_steps": 4}
        arguments = Seq2SeqTrainingArguments(
            tmp_path / name,
            learning_rate=0.1,
            optim="sgd",
            max_grad_norm=0,
            save_steps=2,
            logging_steps=1,
            use_cpu=True,
            **sizes,
            **more,
        )
        Seq2SeqTrainer(model, arguments, processor.pad, rows, processing_class=processor, callbacks=[Record()]).train(
            resume
        )
        return model.state_dict()

    whole = trained("whole", 8, report_to="tensorboard")
    torch.testing.assert_close(trained("accumulated", 2), whole)
    torch.testing.assert_close(trained("resumed", 8, resume=str(tmp_path / "whole" / "checkpoint-2")), whole)
    assert losses[:4] == pytest.approx(losses[5:9], rel=1e-3)
    assert any((tmp_path / "whole").rglob("events.out.tfevents.*"))
    assert SemanticParser.from_pretrained(tmp_path / "whole" / "checkpoint-4").processor.grammar == processor.grammar
