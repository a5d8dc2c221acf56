"""How often each 95% interval covers the truth, in data simulated under its own assumptions.

python benchmarks/intervals.py [TRIALS]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ramura.analysis.significance import compare_systems
from ramura.analysis.tallies import LabelCounts
from ramura.analysis.unseen import odds_ratio_curve
from ramura.analysis.words import Word

RATIO = 2.0
TYPES = 300
SENTENCES = 150


def better(chance: float) -> float:
    """The chance whose odds are ``RATIO`` times higher."""
    return RATIO * chance / (1 - chance + RATIO * chance)


def words(
    generator: Generator, frequency: int, category: str, chance: float, types: int
) -> list[Word]:
    names = (f"{frequency} {category} {number}" for number in range(types))
    right = generator.random(types) < (better(chance) if frequency else chance)
    return [
        Word(name, name, frequency, "content", category, "right", "right" if is_right else "wrong")
        for name, is_right in zip(names, right, strict=True)
    ]


def independent(generator: Generator) -> list[Word]:
    return words(generator, 0, "N", 0.75, TYPES) + words(generator, 1, "N", 0.75, TYPES)


def repeated(generator: Generator) -> list[Word]:
    """A type occurs three times on average, and is right every time or wrong every time."""
    return [word for word in independent(generator) for _ in range(generator.geometric(1 / 3))]


def mixed(generator: Generator) -> list[Word]:
    """Unseen words are mostly of a hard category, and seen words mostly of an easy one."""
    groups = [(0, "N", 0.85, 75), (0, "V", 0.5, 225), (1, "N", 0.85, 225), (1, "V", 0.5, 75)]
    return [word for group in groups for word in words(generator, *group)]


def covers(interval: Any, truth: float) -> bool:
    return interval.low <= truth <= interval.high


def odds_case(
    make: Callable[[Generator], list[Word]], key: str | None, generator: Generator, samples: int
) -> bool:
    options = {
        "max_frequency": 1,
        "margin": 1.5,
        "samples": samples if key == "type_bootstrap" else 2,
    }
    (point,) = odds_ratio_curve(make(generator), seed=int(generator.integers(2**32)), **options)
    return covers(getattr(point, key) if key else point, RATIO)


def score_case(paired: bool, generator: Generator, samples: int) -> bool:
    """Sentences vary in size and difficulty. The systems' true scores are 75 and 78."""
    sizes, ease = generator.integers(3, 25, SENTENCES), generator.uniform(0.55, 0.95, SENTENCES)
    systems = {
        name: LabelCounts.unlabelled(np.c_[generator.binomial(sizes, ease + gain), sizes, sizes])
        for name, gain in (("first", 0), ("second", 0.03))
    }
    seed = int(generator.integers(2**32))
    result = compare_systems({"f1": systems}, samples=samples, seed=seed)["f1"]
    return covers(result.pairs[0], 3) if paired else covers(result.systems["first"], 75)


CASES: dict[str, Callable[[Generator, int], bool]] = {
    "Woolf, independent words": partial(odds_case, independent, None),
    "Woolf, repeated words": partial(odds_case, repeated, None),
    "bootstrap over types, repeated words": partial(odds_case, repeated, "type_bootstrap"),
    "Mantel-Haenszel, unequal categories": partial(odds_case, mixed, "mantel_haenszel"),
    "bootstrap of a score": partial(score_case, False),
    "paired bootstrap of a difference": partial(score_case, True),
}


def coverage(name: str, *, trials: int, samples: int) -> float:
    generator = np.random.default_rng(1)
    return 100 * sum(CASES[name](generator, samples) for _ in range(trials)) / trials


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for name in CASES:
        print(f"{name:40}{coverage(name, trials=trials, samples=1000):5.1f}%")
