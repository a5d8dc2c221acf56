"""How many errors a reader finds in each order of the sentences, for the same number of words read.

python benchmarks/ranking.py MODEL GOLD
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import results

import ramura
from ramura.pipeline.jobs import expected_error_rate

SHARES = (0.1, 0.2, 0.5)


def errors(gold: ramura.Sentence, found: ramura.Sentence) -> int:
    """Wrong tags, wrong brackets and missing brackets."""
    wrong = sum(
        truth != answer
        for name, tags in found.tags.items()
        for truth, answer in zip(gold.tags[name], tags, strict=True)
    )
    if gold.tree and found.tree:
        wrong += (found.tree.found_in(gold.tree) + gold.tree.found_in(found.tree)).count(False)
    return wrong


def found_within(order: Sequence[tuple[ramura.Sentence, int]], share: float) -> float:
    """The errors in the first ``share`` of the words. The last sentence counts in part."""
    left, total = share * sum(len(one.words) for one, _ in order), 0.0
    for one, count in order:
        total += count * max(0, min(1, left / len(one.words)))
        left -= len(one.words)
    return total


def main(model: str, file: str) -> None:
    nlp = ramura.load(model)
    gold = list(ramura.read(file, scheme=nlp._scheme))
    found = list(nlp.predict([one.words for one in gold], confidence=True))
    pairs = list(zip(found, map(errors, gold, found), strict=True))
    orders = {
        "random, mean of 200": [random.Random(n).sample(pairs, len(pairs)) for n in range(200)],
        "longest first": [sorted(pairs, key=lambda pair: -len(pair[0].words))],
        "`--least-certain-first`": [sorted(pairs, key=lambda pair: pair[0].confidence.sentence)],
        "`--most-errors-first`": [sorted(pairs, key=lambda pair: -expected_error_rate(pair[0]))],
    }
    rows = {
        name: {
            f"first {share:.0%} of the words": round(mean(found_within(o, share) for o in tries))
            for share in SHARES
        }
        for name, tries in orders.items()
    }
    note = f"`{Path(model).name}` makes {sum(count for _, count in pairs):,} errors in all."
    results.save("ranking", "order of the sentences", rows, note)


main(*sys.argv[1:])
