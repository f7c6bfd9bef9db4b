"""Files that each format version wrote must keep opening. Never regenerate them; add a folder for a new version."""

from pathlib import Path

import pytest

from graphparse import SemanticParser
from graphparse.data_scripts.reader import read_table
from graphparse.training.candidate_files import read_records, to_questions


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda folder: folder.name)
def test_stored_files_open_whole(folder):
    parser = SemanticParser.from_pretrained(folder / "parser", dtype="float32")
    questions, left_out = to_questions(read_records(folder / "candidates.jsonl"), parser.processor.grammar.notation)
    assert (left_out, bool(parser.reranker), bool(parser.calibration)) == (0, True, True)
    assert [pair[:2] for pair in read_table(folder / "export.parquet").pairs] == [(q.text, q.gold) for q in questions]
    for question in questions:
        best = parser.predict(question.text, rerank=False).candidates[0]
        assert (best.form, best.score) == (
            question.candidates[0].form,
            pytest.approx(question.candidates[0].score, abs=1e-3),
        )
        assert parser.predict(question.text, num_beams=3).form == question.gold
