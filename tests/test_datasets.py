import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import datasets
import pytest
from support import toy_pairs, write_pairs

from graphparse import load_dataset
from graphparse.data_scripts import downloads, loading
from graphparse.data_scripts.benchmarks import BENCHMARKS
from graphparse.data_scripts.lexicons import read_lexicon
from graphparse.data_scripts.reader import read_table
from graphparse.errors import DataError

SIZES = {
    "top": {"full": [31279, 4462, 9042], "in_domain": [28414, 4032, 8241]},
    "topv2_weather": {"full": [23054, 2667, 5682], "25spis": [176, 147, 5682]},
    "jobs": {"prolog": [500, 140]},
    "jobs_anonymised": {"prolog": [500, 140]},
    "geo": dict.fromkeys(("funql", "prolog", "prolog_tokenised", "lambda"), (600, 280))
    | {"sql": [598, 279], "funql_template": [441, 439], "funql_length": [440, 440], "funql_tmcd": [440, 440]},
    "geo_anonymised": {"lambda": [600, 280]},
    "atis": {"lambda": [4473, 497, 448]},
    "atis_anonymised": {"lambda": [4434, 491, 448]},
    "overnight_calendar": {"lambda_dcs": [669, 168]},
}


@pytest.mark.parametrize("name", BENCHMARKS)
def test_benchmarks_have_their_published_sizes(shared, name):
    benchmark = BENCHMARKS[name]
    found = {config: [len(load().pairs) for load in splits.values()] for config, splits in benchmark.configs.items()}
    assert found == {config: list(sizes) for config, sizes in SIZES[name].items()}
    assert not benchmark.lexicon or read_lexicon(str(downloads.fetch(benchmark.lexicon)))


def test_a_benchmark_comes_with_graphs(shared):
    data = load_dataset("geo", "sql")
    row = data["test"][0]
    assert list(data) == ["train", "test"]
    assert [row["text"][start:end] for start, end in row["offsets"]] == row["graph"]["nodes"][: len(row["offsets"])]
    assert set(row["graph"]["kinds"]) == {"word", "dependency", "constituent"}


def test_the_cache_is_used_and_never_stale(tmp_path):
    file = write_pairs(tmp_path / "rows.tsv", toy_pairs(5))
    first = load_dataset(file)["train"]
    assert load_dataset(file)["train"].cache_files == first.cache_files
    assert set(load_dataset(file, features="order")["train"][0]["graph"]["kinds"]) == {"word"}
    write_pairs(file, [("changed", "f(x)"), *toy_pairs(5)[1:]])
    assert load_dataset(file)["train"][0]["text"] == "changed"


def test_several_processes_give_the_same_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "SHARD", 4)
    one, two = (
        load_dataset(toy_pairs(10), cache_dir=tmp_path / str(n), num_proc=n)["train"].to_list() for n in (None, 2)
    )
    assert one == two


@pytest.mark.parametrize("rows", [toy_pairs(4), [{"graph": {"nodes": ["a", "b"], "edges": [[0, 1]]}, "form": "a b"}]])
def test_parquet_export_reads_back(tmp_path, rows):
    loading.export_parquet(data := load_dataset(rows), tmp_path / "out")
    assert (
        datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")["train"].to_list()
        == data["train"].to_list()
    )
    (file,) = (tmp_path / "out" / "data").iterdir()
    assert [(p.input, p.form) for p in read_table(file).pairs] == [(p.input, p.form) for p in read_table(rows).pairs]


def test_downloads_are_checked_and_leave_nothing_half_written(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHPARSE_CACHE", str(cache := tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        entry = {"url": f"http://127.0.0.1:{server.server_port}/file", "sha256": hashlib.sha256(b"right").hexdigest()}
        monkeypatch.setitem(downloads.FILES, "set/file", entry)
        with pytest.raises(DataError, match=r"could not download .*404.*GRAPHPARSE_DATA_DIR"):
            downloads.fetch("set/file")
        (tmp_path / "file").write_bytes(b"wrong")
        with pytest.raises(DataError, match="wrong SHA-256"):
            downloads.fetch("set/file")
        assert not cache.exists()
        (tmp_path / "file").write_bytes(b"right")
        downloads.fetch("set/file").write_bytes(b"damaged in the cache")
        assert downloads.fetch("set/file").read_bytes() == b"right"
        server.shutdown()
