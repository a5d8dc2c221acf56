"""Several systems' scores on one gold set, with intervals and paired tests."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ramura.analysis.options import ComparisonOptions
from ramura.analysis.significance import Contrast, compare_systems
from ramura.analysis.tallies import LabelCounts, Tallies
from ramura.analysis.words import choose_column
from ramura.data.layers import TREE
from ramura.data.schemes.scheme import Scheme
from ramura.scoring.totals import Scores

_JSON_KEYS = {"f1": "brackets", "lemma_accuracy": "lemmas", "uas": "uas", "las": "las"}


class Measure(NamedTuple):
    layer: str
    is_tag_column: bool
    contrast: Contrast


@dataclass(frozen=True)
class Compared:
    convention: str
    sentences: int
    samples: int
    seed: int
    measures: dict[str, Measure]
    """Under the names of ``Scores.by_sentence``, each for the systems that have it."""

    def to_dict(self) -> dict[str, Any]:
        record = {**vars(self), "tags": {}, **dict.fromkeys(_JSON_KEYS.values())}
        for name, (layer, is_tag_column, contrast) in record.pop("measures").items():
            if is_tag_column:
                record["tags"][layer] = asdict(contrast)
            else:
                record[_JSON_KEYS.get(name, name)] = asdict(contrast)
        return record


def compare(
    systems: Mapping[str, tuple[Scores, Tallies]], scheme: Scheme, options: ComparisonOptions
) -> Compared:
    columns = dict.fromkeys(name for scores, _ in systems.values() for name in scores.tags)
    choose_column(columns, scheme, options.column)
    counts: dict[str, dict[str, LabelCounts]] = defaultdict(dict)
    layers, labelled = {}, set()
    for system, (scores, tallies) in systems.items():
        for layer, measures in scores._measures.items():
            if layer in columns and options.column not in (None, layer):
                continue
            for name in measures:
                # A layer's last measure is the one that compares labels: LAS, and not UAS.
                if own := tallies.counts(layer, scores) if name == measures[-1] else None:
                    labelled.add(name)
                counts[name][system] = own or LabelCounts.unlabelled(scores.by_sentence[name])
                layers[name] = layer
    found = compare_systems(counts, samples=options.samples, seed=options.seed)
    compared = {}
    for name, one in sorted(found.items(), key=lambda item: layers[item[0]] != TREE):
        contrast = one if name in labelled else Contrast(one.systems, one.pairs)
        compared[name] = Measure(layers[name], layers[name] in columns, contrast)
    first, _ = next(iter(systems.values()))
    return Compared(first.convention, first.sentences, options.samples, options.seed, compared)
