"""Which hidden dimensions decide each category, after section 4.5 of Ion et al. (2024)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramura.analysis.inputs import AnalysisInputs
from ramura.analysis.models import SavedModel, word_filter
from ramura.analysis.options import DimensionOptions
from ramura.analysis.words import MIN_WORDS, choose_column
from ramura.data.layers import is_tagged
from ramura.support.errors import InputError, RamuraError

TOP = 10
Vectors = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Profile:
    """One model's dimensions for one category. With too few words, there is only their number."""

    words: int
    likeliest: list[int] | None = None
    probabilities: list[float] | None = None
    likeliest_mass: float | None = None


class ModelDimensions(NamedTuple):
    width: int
    words: int
    words_kept: int
    categories: dict[str, Profile]
    states: Vectors | None
    """(words, width). A word that the single-piece filter leaves out has NaN."""
    start: tuple[int, int]
    """As ``SavedModel.start``."""


@dataclass(frozen=True)
class Overlap:
    """The chance figures are the means after renumbering one model's dimensions at random."""

    dimensions: list[int]
    mass: dict[str, float]
    chance_dimensions: float
    chance_mass: dict[str, float]


@dataclass(frozen=True)
class Category:
    models: dict[str, Profile]
    common: Overlap | None


@dataclass(frozen=True)
class DimensionFindings:
    """For one model or two."""

    widths: dict[str, int]
    words: int
    words_kept: dict[str, int]
    linear_cka: float | None
    cka_words: int
    same_start: bool
    """Fine-tuning changes a tag head little, so two that start alike share dimensions whatever
    their encoders have learnt. Such a pair gets no common dimensions."""
    categories: dict[str, Category]


def read_dimensions(
    inputs: AnalysisInputs, models: Mapping[str, SavedModel], options: DimensionOptions
) -> dict[str, ModelDimensions]:
    """Run each model on the gold words that have a tag."""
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
    level = category if inputs.level == "category" else str
    found = {}
    for name, model in models.items():
        hidden, weights, best = model.tag_states(sentences, column, inputs.device)
        known = model.linear_tags()[column]
        correct = [level(known[at]) == tag for at, tag in zip(best[rows], tags, strict=True)]
        kept = list(map(word_filter(model, options.single_piece), forms))
        categories = list(map(category, tags))
        found[name] = model_dimensions(
            categories, hidden[rows], weights[best[rows]], correct, kept, model.start
        )
    return found


def model_dimensions(
    categories: Sequence[str],
    hidden: Vectors,
    weights: Vectors,
    correct: Sequence[bool],
    kept: Sequence[bool],
    start: tuple[int, int],
) -> ModelDimensions:
    """Each argument has a row for each word. ``weights`` are those of the word's predicted tag."""
    names, is_kept = np.array(categories, dtype=object), np.array(kept, dtype=bool)
    counted = is_kept & np.array(correct, dtype=bool)
    rows = {name: counted & (names == name) for name in sorted(set(categories))}
    profiles = {name: _profile(hidden[own] * weights[own]) for name, own in rows.items()}
    states = np.where(is_kept[:, None], hidden, np.nan)
    return ModelDimensions(hidden.shape[1], len(names), int(is_kept.sum()), profiles, states, start)


def _profile(terms: Vectors) -> Profile:
    """P(dimension) is its share of the words' ten largest terms of weight × hidden state."""
    if len(terms) < MIN_WORDS:
        return Profile(len(terms))
    top = np.argsort(-terms, axis=1, kind="stable")[:, :TOP]
    shares = np.bincount(top.ravel(), minlength=terms.shape[1]) / top.size
    likeliest = np.argsort(-shares, kind="stable")[:TOP]
    return Profile(len(terms), likeliest.tolist(), shares.tolist(), float(shares[likeliest].sum()))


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


def _overlap(profiles: Mapping[str, Profile], width: int) -> Overlap | None:
    """The dimensions among both models' ten likeliest, and their probability mass."""
    first, second = (profile.likeliest for profile in profiles.values())
    if first is None or second is None:
        return None
    common, share = sorted(set(first) & set(second)), len(first) / width
    mass = {
        name: float(np.take(p.probabilities or [], common).sum()) for name, p in profiles.items()
    }
    chance = {name: (p.likeliest_mass or 0) * share for name, p in profiles.items()}
    return Overlap(common, mass, len(second) * share, chance)


def comparable(first: ModelDimensions, second: ModelDimensions) -> bool:
    return (first.width, first.categories.keys()) == (second.width, second.categories.keys())


def dimension_findings(models: Mapping[str, ModelDimensions]) -> DimensionFindings:
    first, *others = models.values()
    # A model that is compared with itself has all its dimensions in common by right.
    same_start = any(
        first.start == one.start and first.categories != one.categories for one in others
    )
    paired = others and comparable(first, *others) and not same_start
    categories = {}
    for name in first.categories:
        profiles = {model: one.categories[name] for model, one in models.items()}
        categories[name] = Category(profiles, _overlap(profiles, first.width) if paired else None)
    cka, words = None, first.words_kept
    if others and first.states is not None and (second := others[0].states) is not None:
        rows = np.isfinite(np.hstack([first.states, second])).all(axis=1)
        cka, words = linear_cka(first.states[rows], second[rows]), int(rows.sum())
    widths = {name: one.width for name, one in models.items()}
    kept = {name: one.words_kept for name, one in models.items()}
    return DimensionFindings(widths, first.words, kept, cka, words, same_start, categories)


def in_pairs(models: Mapping[str, ModelDimensions]) -> list[DimensionFindings]:
    """For each pair of models that can be compared, and for each model in no such pair."""
    pairs = [(a, b) for a, b in combinations(models, 2) if comparable(models[a], models[b])]
    alone = [(name,) for name in models if not any(name in pair for pair in pairs)]
    return [dimension_findings({n: models[n] for n in names}) for names in [*pairs, *alone]]
