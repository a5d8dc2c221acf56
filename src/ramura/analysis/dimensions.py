"""Which hidden dimensions decide each category, after section 4.5 of Ion et al. (2024)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramura.analysis.inputs import AnalysisInputs, Options, SavedModel
from ramura.analysis.unseen import MIN_WORDS
from ramura.analysis.words import choose_column
from ramura.data.layers import is_tagged
from ramura.support.errors import InputError, RamuraError

TOP = 10
Record = dict[str, Any]
Vectors = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Evidence:
    """A linear tag head's input, weights and best tag for each word of the gold data."""

    hidden: Vectors
    """(words, width)."""
    weights: Vectors
    """(tags, width)."""
    predicted: NDArray[np.int64]
    correct: NDArray[np.bool_]
    kept: NDArray[np.bool_]
    """The words that pass the single-piece filter, or all."""


def tag_head_evidence(
    inputs: AnalysisInputs, models: Mapping[str, SavedModel], options: Options
) -> tuple[list[str], dict[str, Evidence]]:
    """The gold category of each tagged word, and each model's ``Evidence`` for those words."""
    from ramura.analysis.states import tag_states

    scheme = inputs.scheme
    shared = dict.fromkeys(column for sentence in inputs.gold for column in sentence.tags)
    for model in models.values():
        if not model.linear_tags():
            cause = "dimensions need a linear tag head; train with --set tag_head=linear"
            raise InputError(str(model.folder), None, cause)
        shared = {column: None for column in shared if column in model.linear_tags()}
    column = choose_column(shared, scheme, options.column)
    if column is None:
        raise RamuraError("the gold data has none of the tag columns that the models predict")
    sentences = [one for one in inputs.gold if column in one.tags]
    pairs = [pair for one in sentences for pair in zip(one.words, one.tags[column], strict=True)]
    rows = [row for row, (_, tag) in enumerate(pairs) if is_tagged(column, tag)]
    forms, tags = [pairs[row][0] for row in rows], [pairs[row][1] for row in rows]
    category = scheme.category if column == scheme.class_column else str
    evidence = {}
    for name, model in models.items():
        hidden, weights, predicted = tag_states(model.folder, sentences, column, inputs.device)
        known = model.linear_tags()[column]
        level = category if inputs.level == "category" else str
        answers = [level(known[index]) for index in predicted[rows]]
        evidence[name] = Evidence(
            hidden[rows],
            weights,
            predicted[rows],
            correct=np.array([a == t for a, t in zip(answers, tags, strict=True)], dtype=bool),
            kept=np.array(list(map(options.word_filter(model), forms)), dtype=bool),
        )
    return list(map(category, tags)), evidence


def distribution(hidden: Vectors, weights: Vectors) -> Vectors:
    """P(dimension): its share of the words' ten largest terms of weight × hidden state."""
    top = np.argsort(-(hidden * weights), axis=1, kind="stable")[:, :TOP]
    return np.bincount(top.ravel(), minlength=hidden.shape[1]) / top.size


def _unbiased_hsic(left: Vectors, right: Vectors) -> float:
    """Song et al.'s estimator for linear kernels, up to a factor, from centred vectors."""
    count, (own, other) = len(left), ((x * x).sum(axis=1) for x in (left, right))
    return float(
        np.linalg.norm(left.T @ right) ** 2
        - count / (count - 2) * own @ other
        + own.sum() * other.sum() / ((count - 1) * (count - 2))
    )


def linear_cka(first: Vectors, second: Vectors) -> float | None:
    """Centred kernel alignment: 1 if one set of vectors is a rotation of the other.

    This is the debiased form. With few words, the plain form is near 1 for any vectors.
    """
    if len(first) < MIN_WORDS:
        return None
    left, right = (x.astype(np.float64) - x.mean(axis=0, dtype=np.float64) for x in (first, second))
    scale = _unbiased_hsic(left, left) * _unbiased_hsic(right, right)
    return _unbiased_hsic(left, right) / math.sqrt(scale) if scale > 0 else None


def _profile(evidence: Evidence, chosen: NDArray[np.bool_]) -> Record:
    rows = chosen & evidence.correct & evidence.kept
    record: Record = {"words": int(rows.sum()), "likeliest": None, "probabilities": None}
    if record["words"] >= MIN_WORDS:
        shares = distribution(evidence.hidden[rows], evidence.weights[evidence.predicted[rows]])
        likeliest = np.argsort(-shares, kind="stable")[:TOP]
        record |= {
            "likeliest": likeliest.tolist(),
            "likeliest_mass": float(shares[likeliest].sum()),
            "probabilities": shares.tolist(),
        }
    return record


def overlap(profiles: Mapping[str, Record], width: int) -> Record | None:
    """The dimensions among both models' ten likeliest, and their probability mass.

    The chance figures are the means after renumbering one model's dimensions at random.
    """
    first, second = (profile["likeliest"] for profile in profiles.values())
    if first is None or second is None:
        return None
    common, share = sorted(set(first) & set(second)), len(first) / width
    return {
        "dimensions": common,
        "mass": {
            name: sum(p["probabilities"][d] for d in common) + 0.0 for name, p in profiles.items()
        },
        "chance_dimensions": len(second) * share,
        "chance_mass": {name: p["likeliest_mass"] * share for name, p in profiles.items()},
    }


def dimension_analysis(categories: Sequence[str], models: Mapping[str, Evidence]) -> Record:
    """For one model or two. ``categories`` has the gold category of each word."""
    names = np.array(categories, dtype=object)
    widths = {name: evidence.hidden.shape[1] for name, evidence in models.items()}
    paired = len(models) == 2
    width, *other_widths = set(widths.values())
    kept = np.logical_and.reduce([evidence.kept for evidence in models.values()])
    records = {}
    for category in sorted(set(categories)):
        chosen = names == category
        profiles = {name: _profile(evidence, chosen) for name, evidence in models.items()}
        common = overlap(profiles, width) if paired and not other_widths else None
        records[category] = {"models": profiles, "common": common}
    return {
        "widths": widths,
        "words": len(categories),
        "words_kept": {name: int(evidence.kept.sum()) for name, evidence in models.items()},
        "linear_cka": linear_cka(*(e.hidden[kept] for e in models.values())) if paired else None,
        "cka_words": int(kept.sum()),
        "categories": records,
    }
