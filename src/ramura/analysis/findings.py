"""Running every analysis that the data allows, and gathering the results in one record."""

from itertools import combinations
from typing import Any

from ramura.analysis.answers import DEPENDENCIES, LEMMAS
from ramura.analysis.calibration import calibration
from ramura.analysis.comparison import compare
from ramura.analysis.dependencies import dependency_analysis
from ramura.analysis.dimensions import dimension_analysis, tag_head_evidence
from ramura.analysis.inputs import AnalysisInputs, Options, System
from ramura.analysis.lemmas import lemma_analysis
from ramura.analysis.parsing import label_counts, parser_analysis
from ramura.analysis.unseen import odds_ratio_curve
from ramura.analysis.verdict import verdict
from ramura.analysis.words import (
    choose_column,
    class_counts,
    confusions,
    frequency_bands,
    tagged_words,
)

Record = dict[str, Any]


def _same_class_column(inputs: AnalysisInputs) -> bool:
    """Whether the training data and the gold data take their word classes from the same column."""
    column = inputs.scheme.class_column
    in_train, in_gold = (
        any(column in one.tags for one in data) for data in (inputs.train or (), inputs.gold)
    )
    return in_train == in_gold


def analyze(inputs: AnalysisInputs, system: System, options: Options) -> Record:
    """The record that ``ramura analyze --json`` prints."""
    gold, scheme = inputs.gold, inputs.scheme
    lexicon, is_counted = inputs.lexicon(system, options), options.word_filter(system.model)
    column = choose_column(system.scores.tags, scheme, options.column)
    record: Record = {
        "scores": system.scores.to_dict(),
        "column": column,
        **options.model_dump(include={"fold_case", "single_piece", "margin", "samples", "seed"}),
        "word_classes": {
            "train": class_counts(inputs.train, scheme)
            if inputs.train and _same_class_column(inputs)
            else None,
            "gold": class_counts(gold, scheme),
        },
        **dict.fromkeys(("words", "words_kept", "bands", "verdict", "tag_confusions")),
        "odds_ratios": [],
        **dict.fromkeys(("parsing", "dependencies", "lemmas")),
        "calibration": calibration(gold, system.sentences, system.layers),
    }
    if column:
        words = tagged_words(gold, system.sentences, column=column, scheme=scheme, lexicon=lexicon)
        kept = [word for word in words if is_counted(word.form)]
        curve = odds_ratio_curve(
            kept,
            max_frequency=max(options.max_frequency, options.rare),
            margin=options.margin,
            samples=options.samples,
            seed=options.seed,
        )
        record |= {
            "words": len(words),
            "words_kept": len(kept),
            "bands": frequency_bands(kept),
            "odds_ratios": curve[: options.max_frequency],
            "verdict": verdict(curve[options.rare - 1]),
            "tag_confusions": confusions(kept, options.examples),
        }
    if system.scores.brackets:
        labels = {
            "train": inputs.train and label_counts(inputs.train),
            "gold": label_counts(gold),
        }
        record["parsing"] = {"labels": labels} | parser_analysis(
            gold, system.sentences, system.counts, lexicon=lexicon, limit=options.examples
        )
    if DEPENDENCIES in system.layers:
        record["dependencies"] = dependency_analysis(gold, system.sentences, limit=options.examples)
    if LEMMAS in system.layers:
        words = tagged_words(gold, system.sentences, column=LEMMAS, scheme=scheme, lexicon=lexicon)
        kept = [word for word in words if is_counted(word.form)]
        record["lemmas"] = lemma_analysis(kept, limit=options.examples)
    return record


def all_findings(inputs: AnalysisInputs, options: Options) -> Record:
    """The records of ``compare``, of ``analyze`` for each system, and of ``dimensions``."""
    comparison = compare(inputs, options)
    columns = [system.scores.tags for system in inputs.systems.values()]
    shared = [column for column in columns[0] if all(column in tags for tags in columns)]
    column = options.column or choose_column(shared, inputs.scheme, None)
    options = options.model_copy(update={"column": column})
    return {
        "comparison": comparison,
        "systems": {name: analyze(inputs, one, options) for name, one in inputs.systems.items()},
        "dimensions": _dimensions(inputs, options),
    }


def _dimensions(inputs: AnalysisInputs, options: Options) -> list[Record]:
    """A record for each pair of models of one width, and for each model in no such pair."""
    models = {
        name: model
        for name, system in inputs.systems.items()
        if (model := system.model) and not model.metadata.export
        if options.column in model.linear_tags()
    }
    if not models:
        return []
    categories, evidence = tag_head_evidence(inputs, models, options)
    widths = {name: found.hidden.shape[1] for name, found in evidence.items()}
    pairs = [pair for pair in combinations(widths, 2) if widths[pair[0]] == widths[pair[1]]]
    alone = [(name,) for name in widths if not any(name in pair for pair in pairs)]
    groups = ({name: evidence[name] for name in group} for group in [*pairs, *alone])
    return [dimension_analysis(categories, group) for group in groups]
