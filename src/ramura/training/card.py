"""The model card: what a model is, and how well it did on dev."""

from ramura.storage.metadata import Metadata
from ramura.training.data import Treebank


def _code(text: str) -> str:
    """Users' text as a Markdown code span that can stand in a table."""
    text = " ".join(text.split()).replace("|", "\\|")
    fence = "`"
    while fence in text:
        fence += "`"
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def model_card(metadata: Metadata, treebank: Treebank) -> str:
    scores = metadata.dev_scores
    rows = []
    if brackets := scores["brackets"]:
        names = {"f1": "F1", "precision": "precision", "recall": "recall"}
        rows += [(f"bracket {name}", brackets[key]) for key, name in names.items()]
        rows.append(("exact match", brackets["exact_match"]))
    rows += [(f"{_code(name)} accuracy", tags["accuracy"]) for name, tags in scores["tags"].items()]
    found = scores.get("segmentation", {})
    rows += [(f"F1 of {name}, cut from raw text", score["f1"]) for name, score in found.items()]
    usage = "--from text" if metadata.inventory.segmentation else "--from tokens"
    kind = "tagger" if metadata.inventory.chains is None else "constituency parser"
    words = sum(len(sentence.words) for sentence in treebank.train)
    origin = "held out from the training files" if treebank.held_out else "given apart"
    table = "\n".join(f"| {name} | {value:.2f} |" for name, value in rows)
    return f"""\
---
library_name: ramura
pipeline_tag: token-classification
---

# A Ramura {kind}

Fine-tuned from {_code(metadata.encoder)} with Ramura {metadata.ramura_version}, on \
{len(treebank.train):,} sentences ({words:,} words). `recipe.toml` has every setting. The terms of \
the treebank and of the encoder apply to this model.

## Dev scores

On {len(treebank.dev):,} sentences, {origin}, with gold words. The weights are those of \
epoch {metadata.best_epoch}. Where dev chose the epoch, expect a little less on other text.

| measure | % |
| --- | --- |
{table}

Convention: {_code(scores["convention"])}.

## Use

```
ramura predict THIS_FOLDER sentences.txt {usage}
```
"""
