"""A training run's checked inputs."""

from __future__ import annotations

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from graphparse import __version__
from graphparse.checkpoint import read_json
from graphparse.data_scripts.checking import require_sound
from graphparse.data_scripts.lexicons import Entries, read_lexicon, without_false_friends
from graphparse.data_scripts.pairs import Pair, Table
from graphparse.data_scripts.reader import read_schema
from graphparse.data_scripts.sources import DataSource
from graphparse.errors import DataError, GraphparseError
from graphparse.forms.notation import Notation
from graphparse.training.continuation import Earlier
from graphparse.training.settings import Settings

logger = logging.getLogger(__name__)


@dataclass
class Job:
    settings: Settings
    source: DataSource
    table: Table
    dev: list[Pair]
    notation: Notation
    lexicon: Entries | None
    schema: Any
    earlier: Earlier | None

    @classmethod
    def read(cls, data: Any, dev: Any, settings: Settings, **reading: Any) -> Job:
        """Raises an error that lists every bad row."""
        source = DataSource.of(data, **reading)
        tables = [source.split("train")]
        if dev is not None:
            other = DataSource.of(dev, **reading)
            tables.append(other.split("validation" if other.benchmark or len(other.splits) > 1 else None))
        elif "validation" in source.splits:
            tables.append(source.split("validation"))
        schema = read_schema(settings.schema) if settings.schema else None
        notation = require_sound(*tables, notation=settings.notation, schema=schema)
        if schema is not None and notation.name != "json":
            raise GraphparseError(f"a schema constrains JSON forms, but these are in the {notation.name} notation")
        pairs = tables[0].pairs
        if len({pair.graph is None for table in tables for pair in table.pairs}) > 1:
            raise DataError(f"{tables[0].name}: some rows have ready-made graphs and others have sentences")
        earlier = Earlier.read(settings.start_from) if settings.start_from else None
        lexicon = earlier.processor["lexicon"] if earlier else None
        if earlier:
            tables[0].synonyms = earlier.parser.get("synonyms", {}) | tables[0].synonyms
        if settings.entities:
            given = read_lexicon(settings.entities)
            lexicon = without_false_friends(given, pairs)
            if dropped := sorted(given.keys() - lexicon.keys()):
                logger.info(
                    "These phrases of the lexicon seldom mean their entity, and stay words: %s", ", ".join(dropped)
                )
        logger.info("%s: %s pairs in the %s notation.", tables[0].name, f"{len(pairs):,}", notation.name)
        return cls(
            settings, source, tables[0], tables[1].pairs if tables[1:] else [], notation, lexicon, schema, earlier
        )

    def identity(self) -> dict[str, Any]:
        """All that the result depends on."""
        settings = asdict(self.settings)
        vectors = Path(settings["word_vectors"]).stat() if settings["word_vectors"] else None
        return settings | {
            "data": ([(pair.input, pair.form) for pair in self.table.pairs], sorted(self.table.lookups.items())),
            "dev": [(pair.input, pair.form) for pair in self.dev],
            "entities": self.lexicon,
            "schema": self.schema,
            "word_vectors": vectors and (vectors.st_size, vectors.st_mtime_ns),
            "start_from": self.earlier and read_json(self.earlier.folder / "config.json"),
            "device": None,
            "graphparse version": __version__,
        }
