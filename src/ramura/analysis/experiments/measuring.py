"""Making a run's result from its predictions and its model."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ramura.analysis.dimensions import dimension_analysis, tag_head_evidence
from ramura.analysis.experiments.plan import PARTS, Run
from ramura.analysis.experiments.run_result import (
    MODEL,
    PREDICTIONS,
    RAW,
    Analyses,
    Record,
    RunResult,
    SentenceCounts,
    TypeCounts,
)
from ramura.analysis.findings import analyze
from ramura.analysis.inputs import AnalysisInputs, Options
from ramura.analysis.models import SavedModel
from ramura.analysis.significance import Tally
from ramura.analysis.words import tagged_words
from ramura.data.formats.reader import Reader
from ramura.pipeline.evaluation import evaluate
from ramura.scoring.totals import Scores
from ramura.support.errors import RamuraError

log = logging.getLogger(__name__)

_CKA_WORDS = 1000


def has_predictions(run: Run) -> bool:
    return run.has(*PARTS) and (run.folder / PREDICTIONS).is_file()


def has_model(run: Run) -> bool:
    return has_predictions(run) and (run.folder / MODEL).is_dir()


def read_inputs(run: Run) -> AnalysisInputs:
    """The test data, with the run's predictions as the system ``run.name``."""
    model = SavedModel(run.folder / MODEL) if has_model(run) else None
    inputs = AnalysisInputs(
        run.files("test"),
        # With no dev files, part of the training files was held out. The model knows which.
        train=run.files("train") if run.paths["dev"] else None,
        scheme=Reader(run.files("train")).scheme(run.scheme),
        tags=run.recipe.tags,
    )
    inputs.add(run.name, run.folder / PREDICTIONS, model)
    return inputs


def kept_options(options: Options) -> Options:
    """The options of the analyses that a result keeps. Examples would quote the treebank."""
    return options.model_copy(update={"examples": 0})


def analysis_records(inputs: AnalysisInputs, run: Run, options: Options) -> list[Record]:
    """The run's analysis on all words, and then on single-piece words if they are asked for."""
    return [
        analyze(inputs, inputs.systems[run.name], options.model_copy(update={"single_piece": only}))
        for only in sorted({False, options.single_piece})
    ]


def measure(run: Run, identity: Record, options: Options, *, raw: bool) -> RunResult:
    """Score and analyse a run's predictions. With ``raw``, run its model on raw text too."""
    inputs = read_inputs(run)
    system = inputs.systems[run.name]
    counts, raw_scores = _counts(system.scores), None
    brackets = inputs.tallies(system, "tree") if system.scores.brackets else []
    labels = Counter(label for _, gold, _ in brackets for label in gold)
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
        analyses, states = _analyses(inputs, run, kept_options(options))
    except RamuraError as error:
        log.warning("%s could not be analysed: %s", run.name, error)
    return RunResult(
        identity=identity,
        scores=system.scores.to_dict(),
        raw_scores=raw_scores,
        counts=counts,
        label_counts={label: _label_counts(brackets, label) for label, _ in labels.most_common()},
        analyses=analyses,
        states=states,
    )


def _counts(scores: Scores) -> dict[str, SentenceCounts]:
    return {
        name: SentenceCounts(*map(list, zip(*rows, strict=True)))
        for name, rows in scores.by_sentence.items()
    }


def _label_counts(tallies: Sequence[Tally], label: str) -> SentenceCounts:
    sides = zip(*tallies, strict=True)
    return SentenceCounts(*([labels.count(label) for labels in side] for side in sides))


def _analyses(inputs: AnalysisInputs, run: Run, options: Options) -> tuple[Analyses, object]:
    records = analysis_records(inputs, run, options)
    column, model = records[0]["column"], inputs.systems[run.name].model
    types = dimensions = states = None
    if column and model:
        types = _type_counts(inputs, run, model, column, options)
        if column in model.linear_tags():
            chosen = options.model_copy(update={"column": column})
            dimensions, states = _dimensions(inputs, model, chosen)
    kept = Analyses(
        options=options.model_dump(), records=records, types=types, dimensions=dimensions
    )
    return kept, states


def _type_counts(
    inputs: AnalysisInputs, run: Run, model: SavedModel, column: str, options: Options
) -> TypeCounts | None:
    system, scheme = inputs.systems[run.name], inputs.scheme
    lexicon = inputs.lexicon(system, options)
    words = tagged_words(
        inputs.gold, system.sentences, column=column, scheme=scheme, lexicon=lexicon
    )
    counts: dict[tuple[str, str, int], np.ndarray] = {}
    for word in words:
        whole = model.is_single_piece(word.form)
        row = counts.setdefault((word.type, word.word_class, word.frequency), np.zeros(4, int))
        row += word.correct, 1, word.correct and whole, whole
    rows = [(kind, frequency, *row.tolist()) for (_, kind, frequency), row in counts.items()]
    return TypeCounts(*map(list, zip(*rows, strict=True))) if rows else None


def _dimensions(
    inputs: AnalysisInputs, model: SavedModel, options: Options
) -> tuple[Record, object]:
    """Each category's likeliest dimensions, and the hidden states of evenly spaced words."""
    categories, evidence = tag_head_evidence(inputs, {MODEL: model}, options)
    found = evidence[MODEL]
    profiles = {}
    for category, record in dimension_analysis(categories, evidence)["categories"].items():
        profile = profiles[category] = record["models"][MODEL]
        if likeliest := profile["likeliest"]:
            profile["probabilities"] = [profile["probabilities"][index] for index in likeliest]
    step = -(-len(categories) // _CKA_WORDS)
    states = np.where(found.kept[::step, None], found.hidden[::step], np.nan).astype(np.float16)
    sizes = {"words": len(categories), "words_kept": int(found.kept.sum())}
    return {"width": found.hidden.shape[1], **sizes, "categories": profiles}, states
