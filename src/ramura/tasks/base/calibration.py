"""Probabilities from logits, and the fits that make them true on dev."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Outcomes = Sequence[bool] | NDArray[np.bool_]

_LOG_TEMPERATURES = (-math.log(20), math.log(20))
# A penalty that draws a temperature towards 1. It counts only where dev is tiny or has no errors.
_PENALTY = 0.1


def softmax(logits: Any) -> tuple[Any, Any]:
    """Each row's probabilities, and its log-sum-exp."""
    peaks = logits.max(-1, keepdims=True)
    weights = np.exp(logits - peaks)
    totals = weights.sum(-1, keepdims=True)
    return weights / totals, (peaks + np.log(totals))[:, 0]


def _log_odds(probabilities: ArrayLike) -> NDArray[np.float64]:
    """Logits are float32, so odds past a million are rounding error."""
    clipped = np.clip(np.asarray(probabilities, np.float64), 1e-300, 1 - 1e-6)
    return np.log(clipped) - np.log1p(-clipped)


def rescaled(probabilities: ArrayLike, slope: float, shift: float) -> list[float]:
    """The probabilities after Platt scaling. What is impossible stays so."""
    scaled = np.exp(-np.logaddexp(0, -slope * _log_odds(probabilities) - shift))
    return np.where(np.equal(probabilities, 0), 0.0, scaled).tolist()


def fit_temperature(probabilities: Callable[[float], Any], right: Outcomes) -> float:
    """The temperature at which the predictions' ``probabilities`` have the least Brier score."""
    from scipy.optimize import minimize_scalar

    def cost(logarithm: float) -> float:
        errors = np.array(probabilities(math.exp(logarithm)), float) - np.array(right, float)
        return float(errors @ errors + _PENALTY * logarithm**2)

    if not len(right):
        return 1.0
    return round(
        math.exp(minimize_scalar(cost, bounds=_LOG_TEMPERATURES, options={"xatol": 0.01}).x), 3
    )


def fit_odds(probabilities: ArrayLike, right: Outcomes) -> tuple[float, float]:
    """The slope and shift of Platt scaling: a logistic regression on the log odds.

    A penalty draws it towards changing nothing, and it never reverses two probabilities' order.
    """
    from scipy.optimize import minimize

    before, neutral, truth = _log_odds(probabilities), np.array([1, 0]), np.array(right, float)

    def cost(weights: Any) -> float:
        odds = weights[0] * before + weights[1]
        return (np.logaddexp(0, odds) - truth * odds).sum() + ((weights - neutral) ** 2).sum() / 2

    slope, shift = minimize(cost, neutral, bounds=[(0.01, None), (None, None)]).x
    return round(float(slope), 3), round(float(shift), 3)
