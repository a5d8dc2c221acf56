"""The JSON of some scores, as headline figures and as tables."""

from collections.abc import Iterator
from typing import Any

from ramura.scoring.other_layers import metric_classes
from ramura.support.results import Table
from ramura.tasks.base.metric import Metric, Record

_COUNTS = {"skipped": "invalid, and skipped", "failed": "failed predictions (misses)"}


def _results(scores: Record) -> Iterator[tuple[type[Metric], Record]]:
    return ((one, scores[one.key]) for one in metric_classes() if scores.get(one.key))


def headlines(scores: Record) -> dict[str, float]:
    """The main percentages of every metric, such as ``f1``, ``xpos_accuracy`` and ``las``."""
    return {
        k: v for metric, result in _results(scores) for k, v in metric.headlines(result).items()
    }


def _summary(scores: Record) -> dict[str, Any]:
    rows = {"sentences": scores["sentences"]}
    rows |= {name: scores[key] for key, name in _COUNTS.items() if scores.get(key)}
    for metric, result in _results(scores):
        rows |= metric.rows(result)
    return rows


def tables(scores: Record) -> dict[str, Table]:
    """The summary has a column for all sentences, and one for each subset that was scored."""
    subsets = {"all": scores}
    if unseen := scores.get("unseen"):
        subsets["not trained on"] = unseen
    if "within_cutoff" in scores:
        subsets[f"length <= {scores['cutoff']}"] = scores["within_cutoff"]
    if evalb := scores.get("evalb"):
        subsets["EVALB's subset"] = evalb
        if "within_cutoff" in evalb:
            subsets[f"EVALB's, <= {scores['cutoff']}"] = evalb["within_cutoff"]
    columns = list(map(_summary, subsets.values()))
    rows = [(measure, *(column.get(measure) for column in columns)) for measure in columns[0]]
    found = {"summary": Table("", ("measure", *subsets), rows)}
    for metric, result in _results(scores):
        found |= {name: table for name, table in metric.tables(result).items() if table.rows}
    return found


def blocks(scores: Record) -> Iterator[str | Table]:
    """What is printed: how the scores were counted, then the tables."""
    yield f"Convention: {scores['convention']}"
    if "copied" in scores:
        yield f"Copied from the input, and not scored: {', '.join(scores['copied'])}"
    if "trained_on" in scores:
        yield f"The model's training data has {scores['trained_on']:,} of these sentences."
    if "evalb" in scores:
        skipped = scores["sentences"] - scores["evalb"]["sentences"]
        yield f"EVALB would skip {skipped} of these sentences; its subset is the others."
    yield from tables(scores).values()
