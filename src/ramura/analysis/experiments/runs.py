"""Doing one run of a study, in a process of its own."""

import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import ramura
from ramura.analysis.experiments.measuring import measure
from ramura.analysis.experiments.plan import Run
from ramura.analysis.experiments.run_result import MODEL, PREDICTIONS, identity
from ramura.analysis.inputs import Options
from ramura.data.formats.reader import Reader
from ramura.support.errors import RamuraError, first_line
from ramura.support.messages import shown


def perform(run: Run, options: Options, raw: bool) -> None:
    """Train, going on from any checkpoint, then predict the test files and save the result."""
    known = identity(run)
    # The test files are read first, so that a fault in them does not wait for the training.
    gold = list(Reader(run.files("test")).cleaned(Reader(run.files("train")).scheme(run.scheme)))
    text: dict[str, Any] = {"text": run.files("text")} if run.paths["text"] else {}
    pipeline = ramura.train(
        run.files("train"),
        dev=run.files("dev") or None,
        out=run.folder / MODEL,
        recipe=run.recipe_name,
        settings=run.settings,
        scheme=run.scheme,
        resume=True,
        **text,
    )
    words = (ramura.Sentence(one.words, source=one.source) for one in gold)
    ramura.write(pipeline.predict(words, confidence=True), run.folder / PREDICTIONS, format="jsonl")
    del pipeline
    measure(run, known, options, raw=raw).save(run.folder)
    shutil.rmtree(run.folder / f"{MODEL}.checkpoint", ignore_errors=True)


def perform_in_subprocess(run: Run, options: Options, raw: bool) -> None:
    """``perform``, such that even a killed run does not end the study.

    multiprocessing is not used, because its processes would run the caller's script again.
    """
    with tempfile.TemporaryDirectory() as folder:
        job, failure = Path(folder, "job"), Path(folder, "failure")
        job.write_bytes(pickle.dumps((run, options, raw)))
        process = subprocess.Popen([sys.executable, "-P", "-m", __name__, job, failure])
        try:
            process.wait()
        finally:
            process.wait()  # After Ctrl-C, the run needs time to save its checkpoint.
        if failure.exists():
            raise RamuraError(failure.read_text("utf-8"))
        if process.returncode:
            raise RamuraError("its process was killed, perhaps for lack of memory")


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, RamuraError) else first_line(error)


def _main(job: Path, failure: Path) -> None:
    try:
        with shown():
            perform(*pickle.loads(job.read_bytes()))
    except KeyboardInterrupt:
        failure.write_text("it was interrupted")
    except Exception as error:
        failure.write_text(describe_failure(error), "utf-8", errors="replace")


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
