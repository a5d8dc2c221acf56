"""The model card: what a model is, and how well it did on dev."""

from collections.abc import Mapping

from ramura.storage.metadata import Metadata
from ramura.training.data import Treebank


def _code(text: str) -> str:
    """Users' text as a Markdown code span that can stand in a table."""
    text = " ".join(text.split()).replace("|", "\\|")
    fence = "`"
    while fence in text:
        fence += "`"
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def model_card(metadata: Metadata, treebank: Treebank, figures: Mapping[str, float]) -> str:
    usage = "--from text" if metadata.tasks.segmenter else "--from tokens"
    words = sum(len(sentence.words) for sentence in treebank.train)
    origin = "held out from the training files" if treebank.held_out else "given apart"
    table = "\n".join(f"| {_code(name)} | {value:.2f} |" for name, value in figures.items())
    return f"""\
---
library_name: ramura
pipeline_tag: token-classification
---

# A Ramura model for {", ".join(metadata.tasks)}

Fine-tuned from {_code(metadata.encoder)} with Ramura {metadata.ramura_version}, on \
{len(treebank.train):,} sentences ({words:,} words). `recipe.toml` has every setting. The terms of \
the treebank and of the encoder apply to this model.

## Dev scores

On {len(treebank.dev):,} sentences, {origin}, with gold words. The weights are those of \
epoch {metadata.best_epoch}. Where dev chose the epoch, expect a little less on other text.

| measure | % |
| --- | --- |
{table}

Convention: {_code(metadata.dev_scores["convention"])}.

## Use

```
ramura predict THIS_FOLDER sentences.txt {usage}
```
"""
