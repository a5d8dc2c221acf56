"""Doing one run of a study, in a process of its own."""

import os
import shutil
import signal
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from loky import ProcessPoolExecutor

import ramura
from ramura.analysis.experiments.measuring import measure
from ramura.analysis.experiments.plan import Run
from ramura.analysis.experiments.run_result import MODEL, PREDICTIONS, identity
from ramura.analysis.options import Options
from ramura.data.formats.reader import Reader
from ramura.support.errors import RamuraError, first_line
from ramura.support.files import unwinding_on_signals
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
    """A run that is killed does not end the study, and a study that is stopped ends its run."""
    with unwinding_on_signals(), ProcessPoolExecutor(1, env={"PYTHONSAFEPATH": "1"}) as pool:
        worker = pool.submit(os.getpid).result()
        try:
            failure = pool.submit(_attempt, run, options, raw).result()
        except BrokenProcessPool:
            failure = "its process was killed, perhaps for lack of memory"
        except (KeyboardInterrupt, SystemExit):
            os.kill(worker, signal.SIGTERM)  # It saves a checkpoint, which the pool waits for.
            raise
    if failure:
        raise RamuraError(failure)


def _attempt(run: Run, options: Options, raw: bool) -> str | None:
    """Why the run failed, if it did. Another library's exception may not survive pickling."""
    try:
        with shown():
            perform(run, options, raw)
    except KeyboardInterrupt:
        return "it was interrupted"
    except Exception as error:
        return describe_failure(error)
    return None


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, RamuraError) else first_line(error)
