"""The dimensions that runs have in common, from what their results keep."""

from collections.abc import Mapping

import numpy as np

from ramura.analysis.dimensions import linear_cka, overlap
from ramura.analysis.experiments.run_result import Record, RunResult
from ramura.analysis.seeds import Estimate, Statistic, estimate


def joined_dimensions(results: Mapping[str, RunResult]) -> Record | None:
    """What ``ramura dimensions`` gives for these one or two runs, if they can be compared."""
    kept = {
        n: r.analyses.dimensions for n, r in results.items() if r.analyses and r.analyses.dimensions
    }
    if len(kept) < len(results) or len({(d["width"], *d["categories"]) for d in kept.values()}) > 1:
        return None
    first, paired = next(iter(kept.values())), len(kept) == 2
    categories = {}
    for category in first["categories"]:
        profiles = {name: _by_dimension(one["categories"][category]) for name, one in kept.items()}
        common = overlap(profiles, first["width"]) if paired else None
        categories[category] = {"models": profiles, "common": common}
    cka, words = None, 0
    states = [result.states for result in results.values()]
    if paired and all(one is not None for one in states):
        rows = np.isfinite(np.hstack(states)).all(axis=1)
        cka, words = linear_cka(states[0][rows], states[1][rows]), int(rows.sum())
    return {
        "widths": dict.fromkeys(kept, first["width"]),
        "words": first["words"],
        "words_kept": {name: one["words_kept"] for name, one in kept.items()},
        "linear_cka": cka,
        "cka_words": words,
        "categories": categories,
    }


def _by_dimension(profile: Record) -> Record:
    """A result keeps the probabilities of the likeliest dimensions only."""
    pairs = zip(profile["likeliest"] or (), profile["probabilities"] or (), strict=True)
    return profile | {"probabilities": dict(pairs)}


def mean_over_categories(record: Record, quantity: str) -> Estimate | None:
    """For two runs, with Student's interval over the categories.

    ``common_mass`` is the probability on the common dimensions, in the model where it is larger.
    ``common_over_chance`` is the number of common dimensions, less what chance gives.
    """
    values = np.array(
        [
            max(common["mass"].values())
            if quantity == "common_mass"
            else len(common["dimensions"]) - common["chance_dimensions"]
            for found in record["categories"].values()
            if (common := found["common"])
        ]
    )
    if len(values) < 2:
        return None
    influence = (values - values.mean()) / len(values)
    return estimate(Statistic(values.mean(keepdims=True), influence[None]))
