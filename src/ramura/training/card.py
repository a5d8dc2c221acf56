"""The model card: what a model is, and how well it did on dev."""

from collections.abc import Mapping, Sequence

from ramura.storage.metadata import Metadata
from ramura.training.data import Treebank


def _code(text: str) -> str:
    """Users' text as a Markdown code span that can stand in a table."""
    text = " ".join(text.split()).replace("|", "\\|")
    fence = "`"
    while fence in text:
        fence += "`"
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def taught_by(teachers: Sequence[Metadata], *, with_text: bool) -> str:
    """What a student learnt from, beside its treebank."""
    names = " and ".join(f"a teacher fine-tuned from {_code(one.encoder)}" for one in teachers)
    return f"{names}, and from plain text" if with_text else names


def model_card(
    metadata: Metadata, treebank: Treebank, figures: Mapping[str, float], also_from: str
) -> str:
    """``also_from`` names anything else that the model learnt from."""
    terms = "The terms of the treebank and of the encoder apply to this model."
    if also_from:
        terms += f" It also learnt from {also_from}, whose terms may apply too."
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
{len(treebank.train):,} sentences ({words:,} words). `recipe.toml` has every setting. {terms}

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
