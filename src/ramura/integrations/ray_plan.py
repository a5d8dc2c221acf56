"""Which files a run over many still has to do, and where each result goes."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from ramura.corpus.formats import find_format
from ramura.corpus.lines import STANDARD_INPUT
from ramura.corpus.reader import expand
from ramura.errors import InputError, UsageError
from ramura.files import write_whole
from ramura.folder.metadata import Metadata
from ramura.runtime.jobs import Job

RECORD = ".ramura-predictions.json"


class Task(NamedTuple):
    source: str
    """As the user named it."""
    target: Path
    """The result's path, without the suffix of its format."""

    def result(self, format: str) -> Path:
        return self.target.with_name(self.target.name + find_format(format).suffix)


def plan(sources: Sequence[str], out: Path) -> list[Task]:
    """The results mirror the inputs, from the deepest folder that holds all that were named."""
    if not sources or STANDARD_INPUT in sources:
        raise UsageError("--ray reads files and folders, not standard input")
    files = {os.path.abspath(file): file for file in expand(sources)}
    named = [os.path.abspath(source) for source in sources]
    root = os.path.commonpath(
        [name if os.path.isdir(name) else os.path.dirname(name) for name in named]
    )
    for name in named:
        one, other = Path(name).resolve(), out.resolve()
        if one.is_relative_to(other) or other.is_relative_to(one):
            raise InputError(str(out), None, f"it overlaps the input {name}; choose another --out")
    return [Task(file, out.resolve() / os.path.relpath(path, root)) for path, file in files.items()]


def claim(out: Path, models: Sequence[Metadata], job: Job, *, overwrite: bool) -> None:
    """Results of another model, or of other options, must not pass for this run's."""
    weights = [{name: file.crc32 for name, file in model.files.items()} for model in models]
    record = {"format_version": 1, "model": weights, "options": asdict(job)}
    try:
        earlier = json.loads((out / RECORD).read_bytes())
    except (OSError, ValueError):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            cause = "it exists and is not a folder of predictions; choose another --out"
            raise InputError(str(out), None, cause) from None
    else:
        if overwrite:
            shutil.rmtree(out)
        elif _essence(earlier) != _essence(record):
            cause = (
                "another model or other options made these; choose another --out, or --overwrite"
            )
            raise InputError(str(out), None, cause)
    write_whole(out / RECORD, json.dumps(record).encode())


def _essence(record: dict[str, object]) -> object:
    """A rerun may add the flags that get a failed file read."""
    options = record.get("options")
    lenient = {"skip_invalid": None, "encoding": None}
    return record.get("model"), isinstance(options, dict) and options | lenient


def is_done(task: Task, formats: Sequence[str]) -> bool:
    """A result appears only once it is whole. One older than its input is out of date."""
    results = (task.result(format) for format in formats)
    changed = os.stat(task.source).st_mtime_ns
    return any(path.is_file() and path.stat().st_mtime_ns >= changed for path in results)
