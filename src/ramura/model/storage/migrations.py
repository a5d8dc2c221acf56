"""Reading the ``ramura.json`` of earlier format versions. Their other files need no change."""

from typing import Any

Record = dict[str, Any]

_FENCEPOST_TABLES = ("starts", "ends", "opening", "closing", "sums")


def _from_version_1(old: Record) -> Record:
    """Version 1 kept the labels, settings and temperatures of its three tasks together."""
    new, shape = dict(old), dict(old["architecture"])
    inventory, fitted = new.pop("inventory"), new.pop("temperatures", {})
    tag_options = {"tag_head": shape.pop("tag_head")}
    span_options = {key: shape.pop(key) for key in ("span_head", "span_dropout")}
    tasks: Record = {}
    graphs: Record = {}
    if rules := inventory.get("segmentation"):
        tasks["segmentation"] = {"options": {}, "rules": rules}
        graphs["segmentation"] = {"outputs": ["gaps"]}
    if tags := inventory["tags"]:
        tasks["tagging"] = {"options": tag_options, "tags": tags, "calibration": fitted["tags"]}
        graphs["tagging"] = {"outputs": list(tags)}
    if chains := inventory["chains"]:
        calibration, functions = {"temperature": fitted["spans"]}, inventory["functions"]
        for kind in ("bracket", "tree"):
            calibration[f"{kind}_slope"], calibration[f"{kind}_shift"] = fitted[f"{kind}_odds"]
        labels = {"chains": chains, "functions": functions}
        tasks["constituency"] = {"options": span_options, "calibration": calibration, **labels}
        graphs["constituency"] = {
            "outputs": _FENCEPOST_TABLES[: None if span_options["span_head"] == "contents" else 2],
            "scorers": ["spans", "functions"] if functions else ["spans"],
        }
    export = old.get("export") and {**old["export"], "heads": graphs}
    return new | {"format_version": 2, "architecture": shape, "tasks": tasks, "export": export}


def migrate(record: Record) -> Record:
    """The record in the current format version."""
    return _from_version_1(record) if record["format_version"] == 1 else record
