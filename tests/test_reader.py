import csv
import datetime
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphparse.data_scripts.checking import check
from graphparse.data_scripts.columns import Columns
from graphparse.data_scripts.lexicons import read_lexicon
from graphparse.data_scripts.reader import read_table
from graphparse.errors import DataError

PAIRS = [("null", "f(NA)"), ("007", "g(a, b)"), ('"hi", said Zoë; twice', 'say("hi")'), ("NA", "null")]
HEADER = [("Utterance", "Logical Form")]


def saved(rows, separator, **options):
    csv.writer(text := io.StringIO(), delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def read(tmp_path, name, content, **columns):
    (file := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(file, Columns(**columns))


TYPED = "".join(f"{text}\t{form}\n" for text, form in PAIRS)
RECORDS = [{"id": 1, "question": text, "target": form} for text, form in PAIRS]
FILES = {
    "typed.tsv": TYPED,
    "spaces.txt": "\n" + TYPED.replace("\t", " \t ").replace("\n", " \r\n\t\r\n"),
    "ids.tsv": "".join(f"{i}\t{text}\t{form}\t\n" for i, (text, form) in enumerate(PAIRS)),
    "excel.tsv": saved(HEADER + PAIRS, "\t").encode("utf-16"),
    "comma.csv": saved(PAIRS, ","),
    "semicolon.CSV": saved(PAIRS, ";").encode("cp1252"),
    "bom.csv": saved(HEADER + PAIRS, ";", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "title.csv": saved([["My examples", ""], [], *HEADER, *PAIRS, ["", ""]], ","),
    "reversed.csv": saved([(form, "x", text) for text, form in [("text", "form"), *PAIRS]], ",", lineterminator="\r"),
    "records.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": PAIRS}),
    "columns.json": json.dumps(dict(zip(("text", "form"), zip(*PAIRS, strict=True), strict=True))),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "array.jsonl": json.dumps(RECORDS, indent=1),
    "lines.json": "\r\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_pairs(tmp_path, name):
    table = read(tmp_path, name, FILES[name])
    assert ([pair[:2] for pair in table.pairs], table.problems) == (PAIRS, [])


def test_parquet_datasets_and_frames(tmp_path):
    import datasets

    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "rows.parquet")
    dataset = datasets.Dataset.from_list(RECORDS)
    for data in (tmp_path / "rows.parquet", dataset, dataset.to_pandas(), PAIRS):
        assert [pair[:2] for pair in read_table(data).pairs] == PAIRS


def test_xlsx_names_a_cell_that_became_a_date(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], [], *HEADER, *PAIRS, [datetime.date(2026, 3, 4), "f(x)"]]:
        book.active.append(row)
    book.create_sheet("notes").append(["just a note"])
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert [pair[:2] for pair in table.pairs] == PAIRS
    assert "row 8: the spreadsheet turned cell A8 into a date" in table.problems[0]


def test_named_columns(tmp_path):
    table = read(tmp_path, "a.csv", "Frage,Antwort,Notiz\nhi,f(x),ok\n", text="frage", form="Antwort")
    assert [pair[:3] for pair in table.pairs] == [("hi", "f(x)", f"{tmp_path / 'a.csv'}, line 2")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "", "a.tsv, line 1: it is empty"),
        ("a.csv", "\ufefftext,form\n", "a.csv, line 1: it is empty"),
        ("a.tsv", "just a sentence\nand, with a comma, another\nmore\n", "line 1: a column is missing"),
        ("a.tsv", "a\tf(x)\nb f(y)\nc\tf(z)\n", "line 2: a column is missing"),
        ("a.tsv", "a\tf(x)\nb\t\nc\tf(z)\n", "line 2: the form is empty"),
        ("a.csv", "text,notes\nhi,there\n", "line 1: the form column is missing"),
        ("a.csv", "Frage,Antwort\nhi,f(x)\nho,f(y)\n", "--text-column"),
        ("a.csv", "text,form\nhi,f(a,b)\n", "line 2: 3 columns"),
        ("a.csv", 'text,form\n"hi,f(a)\nho,f(b)\n', "line 2: a quote"),
        ("a.jsonl", '{"text": "a", "form": "b"}\n{"text": "a"}\n', "line 2: the form column is missing"),
        ("a.jsonl", '{"text": "a", "form": "b"}\n\n{"text": \n', "line 3: not JSON"),
        ("a.jsonl", '{"text": "a", "form": {"k": 1, "k": 2}}\n', "line 1: the key 'k' is repeated"),
        ("a.xlsx", "not a zip", "cannot be read as xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0\0\0", "not a text file"),
    ],
)
def test_bad_files_name_the_line_and_the_cause(tmp_path, name, content, message):
    try:
        problems = read(tmp_path, name, content).problems
    except DataError as error:
        problems = [str(error)]
    assert message in problems[0]


def test_rasa_roles_synonyms_lookups_and_what_is_left_unused(tmp_path):
    table = read(
        tmp_path,
        "nlu.yml",
        """nlu:
- intent: fly
  examples: |
    - from [NYC]{"entity": "city", "role": "from", "value": "new york"} to [Lima](city)'s [old] port
- intent: out_of_scope
  examples:
  - text: no
- synonym: lima
  examples: |
    - LIM
- lookup: city
  examples: |
    - Quito
- regex: zip
  examples: |
    - \\d{5}
responses: {}
""",
    )
    assert [pair[:2] for pair in table.pairs] == [
        ("from NYC to Lima's [old] port", r"[IN:fly from [SL:city.from NYC ] to [SL:city Lima ] 's \[old\] port ]"),
        ("no", "out_of_scope"),
    ]
    assert table.pairs[0].place.endswith("line 4")
    assert table.synonyms["SL:city.from"] == {"nyc": "new york", "lim": "lima"}
    assert table.lookups == {"SL:city": ["Quito"], "SL:city.from": ["Quito"]}
    assert table.notes[0].endswith("left unused: 1 `responses` section, 1 regular expressions")


@pytest.mark.parametrize(
    ("name", "pairs"),
    [("rasa_financial.yml", 578), ("snips_lights.json", 14), ("snips_flights.json", 8), ("snips_beverage.json", 7)],
)
def test_real_assistant_files(shared, name, pairs):
    found = check(read_table(shared / "assistants" / name))
    assert (found["notation"], found["pairs"], found["errors"]) == ("brackets", pairs, [])


@pytest.mark.parametrize(
    "content",
    [
        "New York :- NP : nyc:city\n",
        "phrase;type;value\nNew York;city;nyc\n",
        '[{"value": "nyc", "type": "city", "synonyms": ["New York"]}]',
    ],
)
def test_lexicons(tmp_path, content):
    (file := tmp_path / "lexicon").write_text(content)
    assert read_lexicon(str(file))["new york"] == [("city", "nyc")]


def test_check_finds_every_kind_of_problem_at_once():
    rows = [(f"rain in town {i}", f"[IN:WEATHER rain in [SL:PLACE town {i} ] ]") for i in range(8)]
    rows += [
        ("snow", "[IN:WEATHER snow"),
        ("hail today", "[IN:WEATHER sleet today ]"),
        ("Rain in town 0", "[IN:WEATHER Rain in town 0 ]"),
        ("sun", "[IN:WAETHER sun ]"),
    ]
    found = check(read_table(rows), read_table([rows[1], ("fog", "[IN:FOG fog ]")]))
    expected = {
        "errors": ["row 9: malformed form", "row 10: the tree's words differ"],
        "warnings": [
            "row 11: the same sentence has another form",
            "row 12: 'IN:WAETHER'",
            "row 1: this test sentence is also",
            "row 2: out of the parser's reach",
        ],
    }
    for kind, parts in expected.items():
        assert [part in line for part, line in zip(parts, found[kind], strict=True)] == [True] * len(parts)


def test_columns_the_wrong_way_round_are_not_taken_for_plain_tokens():
    (error,) = check(read_table([("f(a)", "first one"), ("g(b)", "second one")]))["errors"]
    assert "the sentences look like forms (terms)" in error


def test_check_lists_values_that_nothing_reaches():
    rows = [
        ("wake me at 7", {"time": "07:00"}),
        ("wake me at half past six", {"time": "06:30"}),
        ("wake me at dawn", {"time": "05:10"}),
    ]
    (warning,) = check(read_table(rows))["warnings"]
    assert 'row 3: the value "05:10"' in warning
