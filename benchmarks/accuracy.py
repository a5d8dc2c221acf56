"""Train a recipe as shipped, score it on the test set, and save its row of docs/accuracy.md.

    python benchmarks/accuracy.py DATA TREEBANK RECIPE [--seed N]

The model goes to runs/TREEBANK-RECIPE. A finished one is not trained again, and an interrupted one
goes on. docs/accuracy.md describes DATA.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import results

import ramura
from ramura.support.messages import shown


class Treebank(NamedTuple):
    """Each part is a pattern for files in the treebank's folder."""

    table: str = "ud"
    scheme: str = "ud"
    train: str = "*-train.*"
    dev: str | None = "*-dev.*"
    test: str = "*-test.*"
    text: str | None = None
    """In DATA, the plain text for the recipe ``distilled``."""


TREEBANKS = {
    "vi-niivtb": Treebank("constituency", "niivtb", "train.*", "dev.*", "test.*", "text/vi.txt.gz"),
    "id-icon": Treebank("constituency", "icon", "train.*", "dev.*", "test.*", "text/id.txt.gz"),
    "ro-rrt": Treebank("tagging", "multext", "train.tsv", "dev.tsv", "test.tsv", "text/ro.txt.gz"),
    "fr-sequoia": Treebank(),
    "vi-ud": Treebank(),
    "ta-ttb": Treebank(),
    "wo-wtb": Treebank(),
    "he-iahlt": Treebank(train="*knesset*", dev="*wiki-ud-dev.*", test="*wiki-ud-test.*"),
    "zh-gsd": Treebank(train="*-dev.*", dev=None),
}


def constituency(model: Path, dev: list[Path], test: list[Path]) -> dict[str, float]:
    scores, export = ramura.evaluate(model, test), model.with_name(f"{model.name}-int8")
    ramura.export(model, out=export, int8=True, dev=dev, overwrite=True)
    return {
        "dev F1": ramura.evaluate(model, dev).brackets.f1,
        "test F1": scores.brackets.f1,
        "test tags": scores.tags["xpos"].accuracy,
        "test F1 in int8": ramura.evaluate(export, test).brackets.f1,
        "test F1 from raw text": ramura.evaluate(model, test, raw=True).brackets.f1,
    }


def tagging(model: Path, dev: list[Path], test: list[Path]) -> dict[str, float]:
    parts = {"dev": dev, "test": test}
    return {name: ramura.evaluate(model, one).tags["xpos"].accuracy for name, one in parts.items()}


def ud(model: Path, dev: list[Path], test: list[Path]) -> dict[str, float | None]:
    scores = ramura.evaluate(model, test, raw=True)
    return {
        "words": scores.segmentation["words"].f1,
        "sentences": scores.segmentation["sentences"].f1,
        "UPOS": scores.tags["upos"].f1,
        "features": scores.tags["feats"].f1 if "feats" in scores.tags else None,
        "lemmas": scores.lemmas.f1,
        "UAS": scores.dependencies.uas.f1,
        "LAS": scores.dependencies.las.f1,
    }


FIGURES = {"constituency": constituency, "tagging": tagging, "ud": ud}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("treebank", choices=TREEBANKS)
    parser.add_argument("recipe")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    treebank, name = TREEBANKS[options.treebank], f"{options.treebank}-{options.recipe}"
    if options.seed != 1:
        name += f"-seed{options.seed}"
    train, dev, test = (
        sorted((options.data / options.treebank).glob(pattern)) if pattern else []
        for pattern in (treebank.train, treebank.dev, treebank.test)
    )
    distils = options.recipe == "distilled" and treebank.text
    model = Path("runs", name)
    with shown():
        ramura.train(
            train,
            dev=dev or None,
            scheme=treebank.scheme,
            recipe=options.recipe,
            text=options.data / treebank.text if distils else None,
            seed=options.seed,
            out=model,
            resume=True,
        )
        figures = FIGURES[treebank.table](model, dev, test)
    results.save_row(treebank.table, "model", f"`{name}`", figures)


if __name__ == "__main__":
    main()
