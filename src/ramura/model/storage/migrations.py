"""Reading what earlier releases saved: their ``ramura.json``, and their recipes."""

from typing import Any

from pydantic import BaseModel

from ramura.model.storage.metadata import Architecture
from ramura.tasks.registry import task_classes

Record = dict[str, Any]

# What a saved model, checkpoint, recipe or study result means if it lacks one of these recipe keys.
# A key belongs here if its default is not how Ramura behaved before the key existed.
EARLIER_VALUES: Record = {
    "clip_norm": 0.0,
    "constrain": False,
    "dependency_loss_weight": 0.0,
    "dropout": 0.1,
    "even_batches": False,
    "function_loss_weight": 0.0,
    "lemma_edits": "ends",
    "lemma_loss_weight": 0.0,
    "letter_width": 0,
    "new_language_rate": 0.0,
    "phrase_swaps": 0.0,
    "plain_typing": False,
    "pool_treebanks": True,
    "reread_words": 0,
    "segment_subwords": False,
    "segment_variations": 0.0,
    "segment_words": 0,
    "segmenter_layers": 0,
    "separate_treebanks": False,
    "span_dropout": 0.0,
    "span_head": "endpoints",
    "span_loss": "cross_entropy",
    "steps": 0,
    "tag_loss_weight": 5.0,
    "warmup_share": 0.0,
    "weight_decay": 0.0,
    "word_dropout": 0.0,
}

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


def _from_version_2(old: Record) -> Record:
    """Version 2 had one treebank, with no name, and its lexicon had no tags or counts."""
    if lemmas := old["tasks"].get("lemmas"):
        words = {word: [[one] for one in own] for word, own in sorted(lemmas["lexicon"].items())}
        lemmas["lexicon"] = {"words": words}
    return old | {"format_version": 3, "treebank": "treebank"}


def earlier_values(kind: type[BaseModel]) -> Record:
    """For each of these settings, what a saved file means if it does not name it."""
    return {
        key: EARLIER_VALUES.get(key, field.default)
        for key, field in kind.model_fields.items()
        if not field.is_required()
    }


def migrate(record: Record) -> Record:
    """The record in the current format version, with every setting spelt out."""
    if record["format_version"] == 1:
        record = _from_version_1(record)
    if record["format_version"] == 2:
        record = _from_version_2(record)
    record["architecture"] = earlier_values(Architecture) | record["architecture"]
    for treebank in (record, *record.get("other_treebanks", ())):
        for kind in task_classes():
            if task := treebank["tasks"].get(kind.name):
                task["options"] = earlier_values(kind.options_type()) | task["options"]
    return record
