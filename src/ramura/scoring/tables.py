"""The JSON of some scores, as headline figures and as tables."""

from collections.abc import Iterator
from html import escape
from typing import Any

from ramura.scoring import metrics
from ramura.tasks.base.metric import Metric, Record, Table

_COUNTS = {"skipped": "invalid, and skipped", "failed": "failed predictions (misses)"}


def _results(scores: Record) -> Iterator[tuple[type[Metric], Record]]:
    return ((one, scores[one.key]) for one in metrics.metric_classes() if scores.get(one.key))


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
    if "within_cutoff" in scores:
        subsets[f"length <= {scores['cutoff']}"] = scores["within_cutoff"]
    if evalb := scores.get("evalb"):
        subsets["EVALB's subset"] = evalb
        if "within_cutoff" in evalb:
            subsets[f"EVALB's, <= {scores['cutoff']}"] = evalb["within_cutoff"]
    columns = {name: _summary(subset) for name, subset in subsets.items()}
    found = {
        "summary": [
            {"measure": measure} | {name: column.get(measure) for name, column in columns.items()}
            for measure in columns["all"]
        ]
    }
    for metric, result in _results(scores):
        found |= {name: table for name, table in metric.tables(result).items() if table}
    return found


def _notes(scores: Record) -> Iterator[str]:
    yield f"Convention: {scores['convention']}"
    if "copied" in scores:
        yield f"Copied from the input, and not scored: {', '.join(scores['copied'])}"
    if "evalb" in scores:
        skipped = scores["sentences"] - scores["evalb"]["sentences"]
        yield f"EVALB would skip {skipped} of these sentences; its subset is the others."


def _formatted(scores: Record, style: str) -> Iterator[str]:
    from tabulate import tabulate

    for table in tables(scores).values():
        header = [{"measure": "", "f1": "F1"}.get(name, name) for name in table[0]]
        yield tabulate(
            [list(map(_cell, row.values())) for row in table],
            () if header == ["", "all"] else header,
            tablefmt=style,
            disable_numparse=True,
            colalign=["left"] + ["right"] * (len(header) - 1),
        )


def _cell(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else "" if value is None else str(value)


def as_text(scores: Record) -> str:
    return "\n\n".join(["\n".join(_notes(scores)), *_formatted(scores, "plain")])


def as_html(scores: Record) -> str:
    notes = (f"<p>{escape(note)}</p>" for note in _notes(scores))
    return "\n".join([*notes, *_formatted(scores, "html")])
