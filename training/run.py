"""`graphparse.train`: everything is read and checked here, before torch loads and before anything is written."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphparse.storage import check_target
from graphparse.training.job import Job
from graphparse.training.settings import Settings
from graphparse.training.workspace import workspace

if TYPE_CHECKING:
    from graphparse.parser import SemanticParser


def train(
    data: Any,
    output: str | os.PathLike[str],
    dev: Any = None,
    *,
    overwrite: bool = False,
    text_column: str | None = None,
    form_column: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> SemanticParser:
    """Train a parser, save it in `output`, and return it as loaded from there.

    Args:
        data: A file, a benchmark's name, a `Dataset`, a `DatasetDict` or a list of pairs.
        output: A new or empty folder. A run that was stopped there resumes, given the same data and settings.
        dev: Rows for calibration and scores. Without them, some training rows are held out.
        overwrite: Replace a model, or an unfinished run, in `output`.
        text_column: With `form_column` and `encoding`, for files that need them.
        settings: `preset`, `epochs`, `seed`, `rerank` and the others of docs/training.md.
    """
    output = Path(output)
    check_target(output, overwrite, "--overwrite", must_be_empty=True)
    job = Job.read(
        data, dev, Settings.of(**settings), text_column=text_column, form_column=form_column, encoding=encoding
    )
    with workspace(output, job.identity(), overwrite) as folder:
        from graphparse.parser import SemanticParser
        from graphparse.training.stages import Stages

        Stages(job, folder).run(output)
    return SemanticParser.from_pretrained(output, device=job.settings.device)
