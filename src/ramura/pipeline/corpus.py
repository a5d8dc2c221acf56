"""``ramura predict``: from files to standard output, to one file, or to a folder of results."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

from ramura.data.formats.reader import Paths, Reader
from ramura.data.formats.writer import write_sentences
from ramura.data.sentence import Sentence
from ramura.data.text.passages import LineRule
from ramura.model.storage import store
from ramura.model.storage.ensemble import Member, ModelName
from ramura.pipeline import workers
from ramura.pipeline.jobs import Job
from ramura.pipeline.pipeline import Pipeline
from ramura.pipeline.plan import Outcome, Plan
from ramura.pipeline.progress import Progress
from ramura.pipeline.resuming import ResultFile, write_result, write_results
from ramura.support.errors import UsageError
from ramura.support.files import STANDARD_STREAM, PathLike
from ramura.support.outputs import protect_inputs


def predict(
    model: ModelName | Sequence[ModelName],
    paths: Paths,
    out: PathLike,
    *,
    format: str | None = None,
    to: str | None = None,
    lines: LineRule = "auto",
    confidence: bool = False,
    least_certain_first: bool = False,
    most_errors_first: bool = False,
    function_tags: bool = False,
    keep_tokens: bool = False,
    keep: bool = False,
    lexicon: PathLike | None = None,
    treebank: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    device: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> None:
    """Annotate files, as ``ramura predict`` does. After a stop, the same call goes on.

    Args:
        model: A model's folder or name, as for ``load``. A list of these is an ensemble.
        paths: Files or folders, of raw text or of sentences.
        out: The file to write. If it is a folder, or a string that ends in ``/``, it gets a result
            for each input file.
        format: The inputs' format. By default, each file's content decides.
        to: The format to write. By default, one that holds all the predictions.
        lines: What a line break in raw text means, as in ``nlp(text)``.
        confidence: Add probabilities.
        least_certain_first: Sort each result's sentences by their probability.
        most_errors_first: Sort them by the expected errors for each word.
        function_tags: Write ``NP-SBJ`` for ``NP``, if the model has learnt function tags.
        keep_tokens: In the format ``tokens``, never split a token into words.
        keep: Fill only what the input leaves blank, and mark what was filled.
        lexicon: A file of forms, tags and lemmas that override the model's, as for ``load``.
        treebank: The treebank that the model answers as. By default, the main one.
        workers: How many processes share the work. By default, one for a file, and one for each
            core for a folder.
        overwrite: Let ``out`` replace an input file, or a folder's earlier results.
        device: Such as ``"cpu"`` or ``"cuda"``. By default, a GPU if there is one.
        encoding: The inputs' encoding, if it is not UTF-8, UTF-16 or UTF-32.
        skip_invalid: Warn of an invalid sentence and go on.
    """
    job = Job(
        source_format=format,
        to=to,
        encoding=encoding,
        skip_invalid=skip_invalid,
        lines=lines,
        confidence=confidence,
        least_certain_first=least_certain_first,
        function_tags=function_tags,
        most_errors_first=most_errors_first,
        treebank=treebank,
        keep_tokens=keep_tokens,
        keep=keep,
        lexicon=None if lexicon is None else os.fspath(lexicon),
    )
    sources = [paths] if isinstance(paths, str | os.PathLike) else paths
    run(job, model, [os.fspath(one) for one in sources], out, device, workers, overwrite=overwrite)


def run(
    job: Job,
    model: ModelName | Sequence[ModelName],
    sources: Sequence[str],
    out: PathLike | None,
    device: str | None,
    count: int | None,
    *,
    overwrite: bool,
) -> None:
    """With no ``out``, write to standard output. ``count`` is the number of workers."""
    if count is not None and count < 1:
        raise UsageError("workers must be 1 or more")
    members = job.members(model)
    out = None if out is None or os.fspath(out) == STANDARD_STREAM else os.fspath(out)
    if out and (out.endswith(("/", os.sep)) or os.path.isdir(out)):
        plan = Plan(sources, Path(out), [one.metadata for one in members], job, overwrite=overwrite)
        _into_folder(job, members, plan, device, count)
        return
    reader = job.open(sources, members[0].metadata.tasks)
    protect_inputs(out, [member.folder for member in members])
    protect_inputs(out, [job.lexicon] if job.lexicon else [])
    if not overwrite:
        protect_inputs(out, reader.files, ", or add --overwrite")
    load = partial(job.load, [member.folder for member in members], device)
    from_files = STANDARD_STREAM not in reader.files and all(map(os.path.isfile, reader.files))
    size = sum(map(os.path.getsize, reader.files)) if from_files else None
    if out and from_files and (os.path.isfile(out) or not os.path.exists(out)):
        with workers.started(job, load, count or 1) as team, (progress := Progress(size)).shown():
            write_result(ResultFile(job, members, reader, Path(out)), team, progress)
    elif (count or 1) > 1:
        raise UsageError("--workers needs files as its input, and a file or folder as --out")
    else:
        _stream(job, load(), reader, out, Progress(size))


def _stream(
    job: Job, pipeline: Pipeline, reader: Reader, out: PathLike | None, progress: Progress
) -> None:
    """For pipes, which cannot be resumed, and whose reader wants each result at once."""

    def counted(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        read = 0
        for sentence in sentences:
            before, read = read, reader.bytes_read
            progress.advance(len(sentence.words), read - before)
            yield sentence

    to = job.output_format(reader, pipeline._tasks, out)
    # A bar would draw over the results, or over the text that the user is typing.
    typed = STANDARD_STREAM in reader.files and os.isatty(0)
    to_file = out or (sys.stdout.seekable() and not sys.stdout.isatty())
    with progress.shown() if to_file and not typed else nullcontext():
        write_sentences(counted(job.annotated(pipeline, reader.with_text(job.lines), to)), to, out)


def _into_folder(
    job: Job, members: Sequence[Member], plan: Plan, device: str | None, count: int | None
) -> None:
    if not plan.left:
        return
    folders = [member.folder for member in members]
    for member in members:
        store.verify(*member)
    # By all the files, not those left: the number of threads can change torch's last digits.
    count = count or workers.worker_count(members, device, plan.size(plan.files))
    files = (
        ResultFile(job, members, (plan.files[name], plan.documents[name]), plan.result(name))
        for name in plan.left
    )
    with (
        workers.started(job, partial(job.load, folders, device), count) as team,
        (progress := Progress(plan.size(plan.left))).shown(),
        closing(write_results(files, team, progress)) as results,
    ):
        plan.begin()
        plan.record(
            Outcome(name, file.suffix, str(fault or ""))
            for name, (file, fault) in zip(plan.left, results, strict=True)
        )
