"""All the analyses of one system's predictions, as one record."""

from typing import Any

from ramura.analysis.calibration import calibration
from ramura.analysis.inputs import AnalysisInputs, Options, System
from ramura.analysis.parsing import label_counts, parser_analysis
from ramura.analysis.unseen import odds_ratio_curve
from ramura.analysis.verdict import verdict
from ramura.analysis.words import (
    Lexicon,
    choose_column,
    class_counts,
    frequency_bands,
    tag_confusions,
    tagged_words,
)
from ramura.errors import RamuraError

Record = dict[str, Any]


def _alike(inputs: AnalysisInputs) -> bool:
    """Whether the training data's word classes would come from the same column as the gold's."""
    column = inputs.scheme.class_column
    return any(column in one.tags for one in inputs.train or ()) == any(
        column in one.tags for one in inputs.gold
    )


def analyze(inputs: AnalysisInputs, system: System, options: Options) -> Record:
    """The record that ``ramura analyze --json`` prints."""
    gold, scheme = inputs.gold, inputs.scheme
    lexicon = Lexicon.of(inputs.training_words(system), scheme, fold_case=options.fold_case)
    if not lexicon.counts:
        raise RamuraError("the training data has no words")
    column = choose_column(system.scores.tags, scheme, options.column)
    record: Record = {
        "scores": system.scores.to_dict(),
        "column": column,
        **options.model_dump(include={"fold_case", "single_piece", "margin", "samples", "seed"}),
        "word_classes": {
            "train": class_counts(inputs.train, scheme)
            if inputs.train and _alike(inputs)
            else None,
            "gold": class_counts(gold, scheme),
        },
        **dict.fromkeys(("words", "words_kept", "bands", "verdict", "tag_confusions")),
        "odds_ratios": [],
        "parsing": None,
        "calibration": calibration(gold, system.sentences),
    }
    if column:
        words = tagged_words(gold, system.sentences, column=column, scheme=scheme, lexicon=lexicon)
        passes = options.word_filter(system.model)
        kept = [word for word in words if passes(word.form)]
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
            "tag_confusions": tag_confusions(kept, options.examples),
        }
    if system.scores.brackets:
        labels = {
            "train": inputs.train and label_counts(inputs.train),
            "gold": label_counts(gold),
        }
        record["parsing"] = {"labels": labels} | parser_analysis(
            gold, system.sentences, system.counts, lexicon=lexicon, limit=options.examples
        )
    return record
