"""Running each analysis on an inquiry, and gathering them for a report."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from ramura.analysis.calibration import calibration
from ramura.analysis.dimensions import Evidence, dimension_analysis
from ramura.analysis.parsing import label_counts, parser_analysis
from ramura.analysis.significance import compare_systems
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
from ramura.document.sentence import is_tagged
from ramura.errors import InputError, RamuraError, UsageError
from ramura.explain.inquiry import Inquiry, Options, SavedModel, System
from ramura.reports.blocks import Section
from ramura.reports.calibration import calibration_sections
from ramura.reports.comparison import comparison_sections, dimension_sections
from ramura.reports.parsing import parsing_sections
from ramura.reports.tagging import tagging_sections

Record = dict[str, Any]


def _filter(model: SavedModel | None, options: Options) -> Callable[[str], bool]:
    if not options.single_piece:
        return lambda word: True
    if model is None:
        raise UsageError("--single-piece needs --model, for its tokenizer")
    return model.is_single_piece


def _alike(inquiry: Inquiry) -> bool:
    """Whether the training data's word classes would come from the same column as the gold's."""
    column = inquiry.scheme.class_column
    return any(column in one.tags for one in inquiry.train or ()) == any(
        column in one.tags for one in inquiry.gold
    )


def analyze(inquiry: Inquiry, system: System, options: Options) -> Record:
    """The record that ``ramura analyze --json`` prints."""
    gold, scheme = inquiry.gold, inquiry.scheme
    lexicon = Lexicon.of(inquiry.training_words(system), scheme, fold_case=options.fold_case)
    if not lexicon.counts:
        raise RamuraError("the training data has no words")
    column = choose_column(system.scores.tags, scheme, options.column)
    record: Record = {
        "scores": system.scores.to_dict(),
        "column": column,
        **options.model_dump(include={"fold_case", "single_piece", "margin", "samples", "seed"}),
        "word_classes": {
            "train": class_counts(inquiry.train, scheme)
            if inquiry.train and _alike(inquiry)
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
        passes = _filter(system.model, options)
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
            "train": inquiry.train and label_counts(inquiry.train),
            "gold": label_counts(gold),
        }
        record["parsing"] = {"labels": labels} | parser_analysis(
            gold, system.sentences, system.counts, lexicon=lexicon, limit=options.examples
        )
    return record


def compare(inquiry: Inquiry, options: Options) -> Record:
    """The record that ``ramura compare --json`` prints: each measure, for the systems with it."""
    systems, gold = inquiry.systems, inquiry.gold
    columns = list(dict.fromkeys(c for system in systems.values() for c in system.scores.tags))
    if options.column:
        choose_column(columns, inquiry.scheme, options.column)
        columns = [options.column]
    resampling = {"samples": options.samples, "seed": options.seed}
    parsers = {
        name: inquiry.bracket_tallies(system)
        for name, system in systems.items()
        if system.scores.brackets
    }
    tags = {}
    for column in columns:
        taggers = {
            name: inquiry.tag_tallies(system, column)
            for name, system in systems.items()
            if column in system.scores.tags
        }
        tags[column] = compare_systems(taggers, **resampling)
    return {
        "convention": next(iter(systems.values())).scores.convention,
        "sentences": len(gold),
        **resampling,
        "brackets": compare_systems(parsers, **resampling) if parsers else None,
        "tags": tags,
    }


def _evidence(
    inquiry: Inquiry, models: Mapping[str, SavedModel], options: Options
) -> tuple[list[str], dict[str, Evidence]]:
    """The gold category of each tagged word, and what each model's tag head made of it."""
    from ramura.runtime.states import tag_states

    scheme = inquiry.scheme
    shared = dict.fromkeys(column for sentence in inquiry.gold for column in sentence.tags)
    for model in models.values():
        if model.metadata.architecture.tag_head != "linear":
            cause = "dimensions need a linear tag head; train with --set tag_head=linear"
            raise InputError(str(model.folder), None, cause)
        shared = {column: None for column in shared if column in model.metadata.inventory.tags}
    column = choose_column(shared, scheme, options.column)
    if column is None:
        raise RamuraError("the gold data has none of the tag columns that the models predict")
    sentences = [one for one in inquiry.gold if column in one.tags]
    pairs = [pair for one in sentences for pair in zip(one.words, one.tags[column], strict=True)]
    rows = [row for row, (_, tag) in enumerate(pairs) if is_tagged(column, tag)]
    forms, tags = [pairs[row][0] for row in rows], [pairs[row][1] for row in rows]
    category = scheme.category if column == scheme.class_column else str
    evidence = {}
    for name, model in models.items():
        hidden, weights, predicted = tag_states(model.folder, sentences, column)
        known = model.metadata.inventory.tags[column]
        level = category if inquiry.level == "category" else str
        answers = [level(known[index]) for index in predicted[rows]]
        evidence[name] = Evidence(
            hidden[rows],
            weights,
            predicted[rows],
            correct=np.array([a == t for a, t in zip(answers, tags, strict=True)], dtype=bool),
            kept=np.array(list(map(_filter(model, options), forms)), dtype=bool),
        )
    return list(map(category, tags)), evidence


def dimensions(inquiry: Inquiry, models: Mapping[str, SavedModel], options: Options) -> Record:
    """The record that ``ramura dimensions --json`` prints."""
    return dimension_analysis(*_evidence(inquiry, models, options))


def analysis_sections(analyses: Mapping[str, Record]) -> list[Section]:
    return parsing_sections(analyses) + tagging_sections(analyses) + calibration_sections(analyses)


def report_sections(inquiry: Inquiry, options: Options) -> list[Section]:
    """Every analysis that the systems allow."""
    sections = comparison_sections(compare(inquiry, options))
    columns = [system.scores.tags for system in inquiry.systems.values()]
    shared = [column for column in columns[0] if all(column in tags for tags in columns)]
    column = options.column or choose_column(shared, inquiry.scheme, None)
    options = options.model_copy(update={"column": column})
    analyses = {name: analyze(inquiry, system, options) for name, system in inquiry.systems.items()}
    sections += analysis_sections(analyses)
    linear = {
        name: system.model
        for name, system in inquiry.systems.items()
        if system.model and system.model.metadata.architecture.tag_head == "linear"
        if column in system.model.metadata.inventory.tags and not system.model.metadata.export
    }
    if linear:
        categories, evidence = _evidence(inquiry, linear, options)
        widths = {name: found.hidden.shape[1] for name, found in evidence.items()}
        groups = [pair for pair in combinations(widths, 2) if widths[pair[0]] == widths[pair[1]]]
        alone = [(name,) for name in widths if not any(name in pair for pair in groups)]
        for group in [*groups, *alone]:
            record = dimension_analysis(categories, {name: evidence[name] for name in group})
            sections += dimension_sections(record)
    return sections
