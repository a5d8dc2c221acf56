"""A plain sentence about one point of the odds-ratio curve, worded by what its tests show."""

from collections.abc import Mapping
from typing import Any

from ramura.analysis.unseen import MIN_WORDS

Record = Mapping[str, Any]


def verdict(point: Record) -> str:
    k, seen, unseen = point["max_frequency"], point["seen"], point["unseen"]
    rare = "words seen once" if k == 1 else f"words seen 1 to {k} times"
    reason = point["not_estimable"]
    if not reason and min(seen["types"], unseen["types"]) < MIN_WORDS:
        reason = f"fewer than {MIN_WORDS} distinct words in a group"
    if reason:
        counts = f"{unseen['count']:,} unseen content words, {seen['count']:,} {rare}"
        return f"Not estimable: {reason} ({counts})."
    resampled = point["type_bootstrap"] or point
    low, high = min(point["low"], resampled["low"]), max(point["high"], resampled["high"])
    figures = f"odds ratio {point['odds_ratio']:.2f}, 95% interval {low:.2f} to {high:.2f}"
    if point["zero_cell"]:
        figures += "; a cell was 0, so this is rough"
    text = f"{_finding(point, rare, low, high)} ({figures})."
    if stratified := point["mantel_haenszel"]:
        ratio, low, high = stratified.values()
        text += f" Within gold categories the ratio is {ratio:.2f} ({low:.2f} to {high:.2f})."
    return text


def _finding(point: Record, rare: str, low: float, high: float) -> str:
    margin, within = point["equivalence"]["margin"], point["mantel_haenszel"]
    if point["equivalence"]["equivalent"]:
        if within and not 1 / margin < within["odds_ratio"] < margin:
            return (
                f"Unseen content words match {rare} overall, but not within categories, so the "
                "match may come from their mix of categories"
            )
        return (
            f"Unseen content words are tagged as well as {rare}, to within a factor of {margin:g} "
            "in odds"
        )
    # Adding 0.5 to a table with a zero can reverse the ratio, so the accuracies must agree with it.
    seen, unseen = (point[name]["correct"] / point[name]["count"] for name in ("seen", "unseen"))
    if (low > 1 and seen > unseen) or (high < 1 and seen < unseen):
        text = f"Unseen content words are tagged {'worse' if low > 1 else 'better'} than {rare}"
        if within and (within["low"] <= 1 if low > 1 else within["high"] >= 1):
            text += ", though that may come from their mix of categories"
        return text
    return (
        f"The data cannot tell whether unseen content words are tagged as well as {rare}: they "
        f"show neither a difference nor equivalence within a factor of {margin:g}"
    )
