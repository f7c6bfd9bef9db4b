"""The commands' arguments. Each command's names are those of its function in `commands`."""

from __future__ import annotations

import re
from argparse import ArgumentParser
from typing import Any

from graphparse import __version__

DATA = "a file of pairs, or a benchmark such as geo or geo:sql"
MODEL = "a model's folder or Hub id"


def _reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument("--text-column", metavar="NAME", help="the column with the sentences")
    group.add_argument("--form-column", metavar="NAME", help="the column with the forms")
    group.add_argument("--encoding", metavar="NAME", help="default: UTF-8, a byte-order mark's, or Windows-1252")


def _syntax(parser: Any) -> None:
    parser.add_argument("--syntax", choices=("builtin", "stanza"), help="the syntactic parser (default: builtin)")
    parser.add_argument("--features", metavar="LIST", help="any of order,dependency,constituency (default: all)")
    parser.add_argument("--language", metavar="CODE", help="the sentences' language, as Stanza names it (default: en)")


def _forms(parser: Any) -> None:
    parser.add_argument(
        "--notation", choices=("brackets", "json", "sexpr", "terms", "tokens"), help="default: detected"
    )
    parser.add_argument("--schema", metavar="FILE", help="a JSON Schema or tool definitions that every form obeys")


def _running(parser: ArgumentParser) -> None:
    parser.add_argument("--no-rerank", dest="rerank", action="store_false", help="use the generator alone")
    parser.add_argument("--num-beams", type=int, metavar="N", help="search N hypotheses without pruning")
    parser.add_argument("--device", help="default: cuda where there is one")
    parser.add_argument(
        "--dtype", choices=("auto", "float32", "bfloat16"), default="auto", help="default: bf16 where fast"
    )


def _training(parser: ArgumentParser) -> None:
    parser.add_argument("data", help=DATA)
    parser.add_argument("--output", required=True, metavar="DIR", help="a new folder; a stopped run there resumes")
    parser.add_argument("--dev", metavar="FILE", help="rows for calibration and scores (default: held out from DATA)")
    parser.add_argument("--overwrite", action="store_true", help="replace the model or unfinished run in DIR")
    parser.add_argument("--from", dest="start_from", metavar="MODEL", help="go on from a trained parser")
    parser.add_argument("--preset", help="default, accurate, graph2seq, tree_lstm or gtcv")
    parser.add_argument("--encoder", metavar="NAME", help="a BERT-like model's Hub id or folder")
    parser.add_argument("--reranker-encoder", metavar="NAME", help="the same, for the reranker")
    parser.add_argument("--word-vectors", metavar="FILE", help="GloVe's text format, for the papers' presets")
    parser.add_argument("--entities", metavar="LEXICON", help="replace its phrases, and numbers, by typed placeholders")
    _forms(parser)
    _syntax(parser)
    parser.add_argument("--epochs", type=int, metavar="N", help="default: by the number of rows")
    parser.add_argument("--seed", type=int, metavar="N", help="default: 0")
    parser.add_argument("--folds", type=int, metavar="N", help="default: 3; 0 holds out no rows and trains no reranker")
    reranking = parser.add_mutually_exclusive_group()
    reranking.add_argument("--no-rerank", dest="rerank", action="store_false", help="train no reranker")
    reranking.add_argument("--keep-reranker", action="store_true", help="keep it even without a gain on held-out rows")
    parser.add_argument("--device", help="default: cuda where there is one")
    _reading(parser)


def parse_arguments(argv: list[str] | None) -> dict[str, Any]:
    """Before Python 3.12, argparse leaves over any sentences that follow a flag."""
    parser = _build_parser()
    options, rest = parser.parse_known_args(argv)
    flags, texts = (rest[: rest.index("--")], rest[rest.index("--") + 1 :]) if "--" in rest else (rest, [])
    if rest and (options.command != "parse" or any(re.fullmatch(r"--?[a-z]\S*", word) for word in flags)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return vars(options) | ({"texts": options.texts + flags + texts} if rest else {})


def _build_parser() -> ArgumentParser:
    top = ArgumentParser(prog="graphparse", description="Train and run small, fast semantic parsers.")
    top.add_argument("--version", action="version", version=f"graphparse {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, has_json: bool = True) -> ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if has_json:
            parser.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
        return parser

    _training(command("train", "train a parser on pairs of sentence and form", has_json=False))

    parser = command("parse", "parse sentences, and print one line for each")
    parser.add_argument("model", help=MODEL)
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--input", dest="file", metavar="FILE", help="one sentence a line; - is standard input")
    parser.add_argument("--encoding", default="utf-8-sig", metavar="NAME", help="of the input (default: UTF-8)")
    parser.add_argument("--min-confidence", type=float, default=0.0, metavar="P", help="abstain below this")
    _running(parser)

    parser = command("evaluate", "score a parser on pairs")
    parser.add_argument("model", help=MODEL)
    parser.add_argument("data", help=DATA)
    parser.add_argument("--split", help="a benchmark's split (default: test)")
    parser.add_argument("--report", metavar="FILE.html", help="write a page with charts and searchable errors")
    parser.add_argument("--noise", metavar="KIND", help="swap:M misspells M words; paraphrase back-translates")
    _running(parser)
    _reading(parser)

    parser = command("score", "score a file of predicted forms")
    parser.add_argument("gold", help=DATA + ", or a file of one form a line")
    parser.add_argument("predicted", help="one form a line, or the output of parse --json")
    parser.add_argument("--split", help="a benchmark's split (default: test)")
    _reading(parser)

    parser = command("check", "list every problem in a file of pairs")
    parser.add_argument("data", help=DATA)
    parser.add_argument("--test", metavar="FILE", help="also check these rows against DATA")
    parser.add_argument("--strict", action="store_true", help="exit with status 1 on warnings too")
    _forms(parser)
    _reading(parser)

    parser = command("compare", "show what a new model fixed and broke; exit with status 1 if it is clearly worse")
    for name in ("old", "new"):
        parser.add_argument(name, help=MODEL + ", or a file of predictions")
    parser.add_argument("data", help=DATA)
    parser.add_argument("--split", help="a benchmark's split (default: test)")
    parser.add_argument("--max-broken", type=int, metavar="N", help="also exit with status 1 if more than N rows broke")
    _running(parser)
    _reading(parser)

    parser = command("graph", "show a sentence's syntactic graph")
    parser.add_argument("text")
    parser.add_argument("--svg", metavar="FILE", help="also draw it")
    _syntax(parser)

    parser = command("export", "write pairs with their syntactic graphs as Parquet", has_json=False)
    parser.add_argument("data", help=DATA)
    parser.add_argument("--output", required=True, metavar="DIR")
    parser.add_argument("--num-proc", type=int, metavar="N", help="processes that build graphs")
    _syntax(parser)
    _reading(parser)

    parser = command("publish", "upload a parser and its card to the Hub", has_json=False)
    parser.add_argument("model", help=MODEL)
    parser.add_argument("repo", help="owner/name")
    parser.add_argument("--private", action="store_true", default=None)
    parser.add_argument("--license", metavar="ID", help="for the card's metadata, such as apache-2.0")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that the repository already holds")
    return top
