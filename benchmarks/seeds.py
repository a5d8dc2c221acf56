"""How often a study's test calls two simulated systems different, as a Markdown table.

Sentences differ in length and difficulty, and a seed shifts the odds of all of a run's brackets.
"""

import argparse

import numpy as np
from scipy.special import expit

from ramura.analysis.seeds import estimate, percentage

SENTENCES = 300
# For each column: both systems' deviations between seeds, and their gap, in log odds.
# At this accuracy, 0.06 is about one point.
CASES = {
    "same recipe, no seed effect": (0, 0, 0),
    "same recipe, seed effect of 1 point": (0.06, 0.06, 0),
    "equal means, seed effects of 0 and 3 points": (0, 0.18, 0),
    "3 points apart, seed effect of 0.5": (0.03, 0.03, 0.18),
}


def called_different(
    generator: np.random.Generator, seeds: tuple[int, int], case: tuple[float, float, float]
) -> bool:
    sizes = generator.integers(3, 25, SENTENCES)
    ease = generator.normal(1.4, 0.8, SENTENCES)
    systems = []
    for count, deviation, gap in zip(seeds, case[:2], (0, case[2]), strict=True):
        right = generator.binomial(
            sizes, expit(ease + generator.normal(gap, deviation, (count, 1)))
        )
        systems.append(percentage(right, np.broadcast_to(sizes, right.shape)))
    return estimate(*systems).p_value < 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials, generator = parser.parse_args().trials, np.random.default_rng(1)
    print("| seeds |", " | ".join(CASES), "|\n|" + " --- |" * (1 + len(CASES)))
    for seeds in ((1, 1), (1, 2), (2, 2), (2, 5), (3, 3), (5, 5)):
        rates = [
            np.mean([called_different(generator, seeds, case) for _ in range(trials)])
            for case in CASES.values()
        ]
        print("| {} and {} |".format(*seeds), " | ".join(f"{rate:.1%}" for rate in rates), "|")


if __name__ == "__main__":
    main()
