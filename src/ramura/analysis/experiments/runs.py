"""One run of a study: training it in a process of its own, and measuring its predictions."""

import logging
import math
import os
import shutil
import signal
from collections import Counter
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

import numpy as np
from loky import ProcessPoolExecutor

import ramura
from ramura.analysis.dimensions import ModelDimensions, Vectors, read_dimensions
from ramura.analysis.experiments.plan import PARTS, Run
from ramura.analysis.experiments.run_result import (
    MODEL,
    PREDICTIONS,
    RAW,
    Analyses,
    Identity,
    KeptDimensions,
    RunResult,
    SentenceCounts,
    TypeCounts,
    identity,
)
from ramura.analysis.findings import Findings, analyze
from ramura.analysis.inputs import AnalysisInputs, System
from ramura.analysis.models import SavedModel
from ramura.analysis.options import Options
from ramura.analysis.tallies import Tallies
from ramura.analysis.words import Lexicon, Word
from ramura.data.formats.reader import Reader
from ramura.data.layers import TREE
from ramura.pipeline.evaluation import evaluate
from ramura.scoring.totals import Scores
from ramura.support.errors import RamuraError, first_line
from ramura.support.files import unwinding_on_signals
from ramura.support.messages import shown
from ramura.training.engine.checkpoint import Checkpoints

log = logging.getLogger(__name__)

_CKA_WORDS = 1000


def perform(run: Run, options: Options, raw: bool) -> None:
    """Train, going on from any checkpoint, then predict the test files and save the result."""
    known = identity(run)
    # The test files are read first, so that a fault in them does not wait for the training.
    gold = list(Reader(run.files("test")).cleaned(Reader(run.files("train")).scheme(run.scheme)))
    pipeline = ramura.train(
        run.files("train"),
        dev=run.files("dev") or None,
        out=run.folder / MODEL,
        recipe=run.recipe_name,
        settings={"head_seed": _head_seed(run), **run.settings},
        scheme=run.scheme,
        resume=True,
        text=run.files("text") or None,
        leave_out=run.files("test"),
    )
    words = (ramura.Sentence(one.words, source=one.source) for one in gold)
    ramura.write(pipeline.predict(words, confidence=True), run.folder / PREDICTIONS, format="jsonl")
    del pipeline
    measure(run, known, options, raw=raw).save(run.folder)
    shutil.rmtree(run.folder / f"{MODEL}.checkpoint", ignore_errors=True)


def _head_seed(run: Run) -> int:
    """A run that has begun keeps the start that it had."""
    begun = Checkpoints(run.folder / MODEL, {})
    if begun.exists():
        return begun.read_header()[0].get("head_seed", 0)
    if (run.folder / MODEL).is_dir():
        return SavedModel(run.folder / MODEL).start[1]
    return run.recipe.head_seed or run.head_seed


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


def has_predictions(run: Run) -> bool:
    return run.has(*PARTS) and (run.folder / PREDICTIONS).is_file()


def has_model(run: Run) -> bool:
    return has_predictions(run) and (run.folder / MODEL).is_dir()


def read_inputs(run: Run) -> tuple[AnalysisInputs, System]:
    """The test data, and the run's predictions for it."""
    model = SavedModel(run.folder / MODEL) if has_model(run) else None
    inputs = AnalysisInputs(
        run.files("test"),
        # With no dev files, part of the training files was held out. The model knows which.
        train=run.files("train") if run.paths["dev"] else None,
        scheme=Reader(run.files("train")).scheme(run.scheme),
        tags=run.recipe.tags,
    )
    return inputs, inputs.system(run.folder / PREDICTIONS, model)


def kept_options(options: Options) -> Options:
    """The options of the analyses that a result keeps. Examples would quote the treebank."""
    return options.model_copy(update={"examples": 0})


def analyze_run(inputs: AnalysisInputs, system: System, options: Options) -> list[Findings]:
    """The run's analysis on all words, and then on single-piece words if they are asked for."""
    return [
        analyze(inputs, system, options.model_copy(update={"single_piece": only}))
        for only in sorted({False, options.single_piece})
    ]


def measure(run: Run, identity: Identity, options: Options, *, raw: bool) -> RunResult:
    """Score and analyse a run's predictions. With ``raw``, run its model on raw text too."""
    inputs, system = read_inputs(run)
    counts, raw_scores = _counts(system.scores), None
    if raw:
        try:
            from_text = evaluate(run.folder / MODEL, run.files("test"), raw=True)
        except RamuraError as error:
            log.warning("%s was not scored from raw text: %s", run.name, error)
        else:
            raw_scores = from_text.to_dict()
            # The model finds its own words, so each accuracy becomes an F1.
            for name, found in _counts(from_text).items():
                counts[RAW + name.replace("_accuracy", "_f1")] = found
    analyses = states = None
    try:
        analyses, states = _analyses(run, inputs, system, kept_options(options))
    except RamuraError as error:
        log.warning("%s could not be analysed: %s", run.name, error)
    return RunResult(
        identity=identity,
        scores=system.scores.to_dict(),
        raw_scores=raw_scores,
        counts=counts,
        label_counts=_label_counts(system),
        analyses=analyses,
        states=states,
    )


def _counts(scores: Scores) -> dict[str, SentenceCounts]:
    return {
        name: SentenceCounts(*map(list, zip(*rows, strict=True)))
        for name, rows in scores.by_sentence.items()
    }


def _label_counts(system: System) -> dict[str, SentenceCounts]:
    found = Tallies(system.pairs).counts(TREE, system.scores)
    if not found or TREE not in system.layers:
        return {}
    gold, missed, added = (side.toarray().T for side in found[1:])
    sides = gold - missed, gold, gold - missed + added
    return {
        found.labels[at]: SentenceCounts(*(side[at].tolist() for side in sides))
        for at in np.argsort(-gold.sum(axis=1), kind="stable")
        if gold[at].any()
    }


def _analyses(
    run: Run, inputs: AnalysisInputs, system: System, options: Options
) -> tuple[Analyses, Vectors | None]:
    records = analyze_run(inputs, system, options)
    column, model = records[0].column, system.model
    types = dimensions = states = None
    if column and model:
        words = inputs.lexicon(system, options.keep_case).words(system.pairs, column)
        # Runs may hold out different sentences, so the order goes by all of the training files.
        train = inputs.train or Reader(run.files("train")).cleaned(inputs.scheme)
        counts = Counter(word for one in train for word in one.words)
        types = _type_counts(words, model, Lexicon(counts, inputs.scheme, options.keep_case))
        if column in model.linear_tags():
            chosen = options.model_copy(update={"column": column})
            dimensions, states = _kept(read_dimensions(inputs, {MODEL: model}, chosen)[MODEL])
    return Analyses(options=options, records=records, types=types, dimensions=dimensions), states


def _type_counts(words: list[Word], model: SavedModel, order: Lexicon) -> TypeCounts | None:
    counts: dict[tuple[str, str, int], np.ndarray] = {}
    for word in words:
        whole = model.is_single_piece(word.form)
        row = counts.setdefault((word.type, word.word_class, word.frequency), np.zeros(4, int))
        row += word.correct, 1, word.correct and whole, whole
    frequencies = {word.type: order.frequency(word.form) for word in words}
    keys = sorted(counts, key=lambda key: (key[1], frequencies[key[0]], counts[key][1]))
    rows = [(*key[1:], *counts[key].tolist()) for key in keys]
    return TypeCounts(*map(list, zip(*rows, strict=True))) if rows else None


def _kept(found: ModelDimensions) -> tuple[KeptDimensions, Vectors | None]:
    """Each category's likeliest dimensions, and the hidden states of evenly spaced words."""
    profiles = dict(found.categories)
    for name, one in profiles.items():
        if one.likeliest and one.probabilities:
            profiles[name] = replace(
                one, probabilities=[one.probabilities[d] for d in one.likeliest]
            )
    step = math.ceil(found.words / _CKA_WORDS)
    states = None if found.states is None else found.states[::step].astype(np.float16)
    sizes = {"width": found.width, "words": found.words, "words_kept": found.words_kept}
    return KeptDimensions(**sizes, head_seed=found.start[1], categories=profiles), states
