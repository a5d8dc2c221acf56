"""Scores, for a person to read."""

from typing import Any

from ramura.cli.display import Record, print_table

_BRACKET_ROWS = {
    "F1": "f1",
    "precision": "precision",
    "recall": "recall",
    "exact match": "exact_match",
    "brackets matched": "matched",
    "brackets in gold": "gold",
    "brackets predicted": "predicted",
    "crossing brackets": "crossing",
    "crossing per sentence": "average_crossing",
    "sentences with no crossing": "no_crossing",
}


def _score_rows(scores: Record) -> dict[str, Any]:
    rows = {"sentences": scores["sentences"]}
    if scores.get("skipped"):
        rows["invalid, and skipped"] = scores["skipped"]
    for name, found in scores.get("segmentation", {}).items():
        rows[f"F1 of {name}"] = found["f1"]
    if scores["brackets"]:
        rows |= {name: scores["brackets"][key] for name, key in _BRACKET_ROWS.items()}
    for name, tags in scores["tags"].items():
        rows[f"{name} accuracy"] = tags["accuracy"]
        if "f1" in tags:
            rows[f"{name} F1"] = tags["f1"]
    return rows


def print_scores(scores: Record) -> None:
    print(f"Convention: {scores['convention']}\n")
    rows = _score_rows(scores)
    if "within_cutoff" in scores:
        short = _score_rows(scores["within_cutoff"])
        header = ("", "all", f"length <= {scores['cutoff']}")
        print_table(((name, value, short.get(name)) for name, value in rows.items()), header)
    else:
        print_table(rows.items())
    if scores["brackets"] and scores["brackets"]["by_label"]:
        print()
        keys = ("gold", "predicted", "precision", "recall", "f1")
        labels = scores["brackets"]["by_label"].items()
        body = [(label, *(score[key] for key in keys)) for label, score in labels]
        print_table(body, ("label", *keys[:-1], "F1"))
