"""What ``ramura train --init`` keeps, and what it gains.

    python benchmarks/training_on.py label MODEL DATA/vi-niivtb OUT
    python benchmarks/training_on.py domain ICEPAHC/finished OUT

``label`` trains for one epoch on 20 training trees in which PP is renamed, and scores the old dev
set. ``domain`` trains a model on medieval sagas, and adapts it to a novel of 2008 with 200 trees.
"""

import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import ramura


def f1(model: ramura.Pipeline | str, gold: list[ramura.Sentence] | Path) -> str:
    return f"{ramura.evaluate(model, gold).brackets.f1:.2f}"


def label(model: str, data: str, out: str) -> None:
    def renamed(sentence: ramura.Sentence) -> ramura.Sentence:
        brackets = [b._replace(label=b.label.replace("PP", "NEW")) for b in sentence.tree.brackets]
        return replace(sentence, tree=ramura.Tree(brackets))

    trees, dev = ramura.read(Path(data) / "train.mrg"), Path(data) / "dev.mrg"
    new = list(islice((renamed(one) for one in trees if renamed(one) != one), 20))
    after = ramura.train(new, dev=new, init=model, out=out, epochs=1, resume=True)
    print(f"old dev F1: {f1(model, dev)} before, {f1(after, dev)} after")


def domain(folder: str, out: str) -> None:
    def trees(name: str, count: int) -> list[ramura.Sentence]:
        return list(islice(ramura.read(Path(folder) / f"{name}.psd"), count))

    def train(name: str, data: list[ramura.Sentence], **options: object) -> ramura.Pipeline:
        """The last 50 trees are dev."""
        options |= {"scheme": "icepahc", "tasks": ["tagging", "constituency"], "resume": True}
        return ramura.train(data[:-50], dev=data[-50:], out=Path(out) / name, **options)

    sagas = trees("1310.grettir.nar-sag", 600) + trees("1350.finnbogi.nar-sag", 650)
    novel = trees("2008.mamma.nar-fic", 750)
    models = {
        "old": train("old", sagas, recipe="fast", epochs=6),
        "fresh": train("fresh", novel[:250], recipe="fast", epochs=15),
        "--init": train("init", novel[:250], init=Path(out) / "old"),
    }
    for name, model in models.items():
        print(f"{name}: F1 {f1(model, novel[250:])} on 500 other trees of the novel")


{"label": label, "domain": domain}[sys.argv[1]](*sys.argv[2:])
