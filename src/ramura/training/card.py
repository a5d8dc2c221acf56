"""The model card: what a model is, and how well it did on dev."""

from collections.abc import Sequence
from dataclasses import dataclass

from ramura.model.storage.metadata import Metadata
from ramura.support.results import interval
from ramura.training.data import Treebank
from ramura.training.dev_scores import Figures


def _code(text: str) -> str:
    """Users' text as a Markdown code span that can stand in a table."""
    text = " ".join(text.split()).replace("|", "\\|")
    fence = "`"
    while fence in text:
        fence += "`"
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


@dataclass(frozen=True)
class Ancestry:
    """What a model learnt from, beside its treebank."""

    encoder: str
    """The pretrained model that it descends from."""
    earlier_model: bool = False
    teachers: Sequence[Metadata] = ()
    plain_text: bool = False

    def terms(self) -> str:
        others = [f"a teacher fine-tuned from {_code(one.encoder)}" for one in self.teachers]
        if self.plain_text:
            others.append("plain text")
        if self.earlier_model:
            others.append("the data of the earlier model that it started as")
        terms = "The terms of the treebank and of the encoder apply to this model."
        if others:
            terms += f" It also learnt from {' and from '.join(others)}, whose terms may apply too."
        return terms


def _data_row(treebank: Treebank) -> str:
    words = sum(len(sentence.words) for sentence in treebank.train)
    origin = "held out from the training files" if treebank.held_out else "given apart"
    dev = f"{len(treebank.dev):,}, {origin}" if treebank.dev else "none"
    return (
        f"| {_code(treebank.name)} | {_code(treebank.scheme.name)} | {len(treebank.train):,} "
        f"| {words:,} | {dev} |"
    )


def model_card(metadata: Metadata, treebank: Treebank, figures: Figures, ancestry: Ancestry) -> str:
    usage = "--from text" if metadata.tasks.segmenter else "--from tokens"
    if treebank.others:
        usage += " [--treebank NAME]"
    data = "\n".join(map(_data_row, treebank.with_others()))
    table = "\n".join(
        f"| {_code(name)} | {score:.2f} | {interval(low, high)} |"
        for name, (score, low, high) in figures.items()
    )
    method = "Where dev chose the epoch, expect a little less on other text."
    if folds := metadata.dev_scores.get("folds"):
        method = (
            f"The scores are pooled from {folds} folds of cross-validation on the training data."
        )
    return f"""\
---
library_name: ramura
pipeline_tag: token-classification
---

# A Ramura model for {", ".join(metadata.tasks)}

Fine-tuned from {_code(metadata.encoder)} with Ramura {metadata.ramura_version}. `recipe.toml` has \
every setting. {ancestry.terms()}

| treebank | scheme | training sentences | words | dev sentences |
| --- | --- | --- | --- | --- |
{data}

## Dev scores

With gold words. The weights are those of epoch {metadata.best_epoch}. {method}

| measure | % | 95% interval |
| --- | --- | --- |
{table}

Convention: {_code(metadata.dev_scores["convention"])}.

## Use

```
ramura predict THIS_FOLDER sentences.txt {usage}
```
"""
