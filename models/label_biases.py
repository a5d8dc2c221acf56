"""Shifting an exported parser's label scores, so that it has its best bracket F1 on dev.

The likeliest tree often has more doubtful brackets than is best for F1. And treebanks that disagree
on a label make the model too shy of it.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

import ramura
from ramura.data.formats.reader import Reader
from ramura.data.tree import Chain, Tree
from ramura.model.storage import store
from ramura.tasks.base.prediction import Request
from ramura.tasks.constituency import decoding
from ramura.tasks.constituency.task import Constituency
from ramura.tasks.structs.layout import SpanLayout

log = logging.getLogger("ramura.rebuild")

# What is tried for all labels together, and then for each on top of that, smallest first.
_SHARED = (-0.25, 0.25, -0.5, 0.5, -0.75, -1, -1.25, -1.5)
_OWN = (-1, 1, -2, 2, -3, 3, -4, 4)
# Less F1 than this is chance, and does not justify a step, or a larger one.
_LEAST_GAIN = 0.1


def fit(dev: Sequence[decoding.ScoredTree], chains: tuple[Chain, ...]) -> NDArray[Any]:
    """What to add to each chain's score: the sum of its labels' biases."""
    golds, parts, lengths = zip(*dev, strict=True)
    table, layout = np.concatenate(parts), SpanLayout.of(lengths)
    labels = sorted({label for chain in chains for label in chain})
    counts = np.array([[chain.count(label) for label in labels] for chain in chains])

    def f1(biases: NDArray[Any]) -> float:
        added = (counts @ biases).astype(table.dtype)
        chart = decoding.Chart(lambda *spans: table[layout.index(*spans)] + added, lengths, chains)
        trees = [Tree.of_chains(spans, chains) for spans in chart.decode()]
        right = sum(sum(tree.found_in(gold)) for tree, gold in zip(trees, golds, strict=True))
        return 200 * right / sum(len(tree.brackets) for tree in (*trees, *golds))

    biases = np.zeros(len(labels))
    best = f1(biases)
    moves = [("every label", np.outer(_SHARED, np.ones(len(labels))))]
    moves += zip(labels, (np.outer(_OWN, one) for one in np.eye(len(labels))), strict=True)
    for name, steps in moves:
        tried = [f1(biases + step) for step in steps]
        if max(tried) >= best + _LEAST_GAIN:
            at = next(at for at, one in enumerate(tried) if one > max(tried) - _LEAST_GAIN)
            log.info("%s %+g: dev F1 %.2f → %.2f", name, max(steps[at], key=abs), best, tried[at])
            biases, best = biases + steps[at], tried[at]
    return counts @ biases


def _add_to_output(file: Path, added: NDArray[Any]) -> None:
    graph = onnx.load(file)
    (bias,) = (one for one in graph.graph.initializer if one.name.endswith("output.bias"))
    values = onnx.numpy_helper.to_array(bias)
    bias.CopyFrom(onnx.numpy_helper.from_array((values + added).astype(values.dtype), bias.name))
    onnx.save(graph, file)


def tune(folder: Path, dev: Sequence[Path]) -> None:
    """Change an export in place, and calibrate its trees again. A tagger stays as it is."""
    metadata = store.read_metadata(folder)
    task = metadata.tasks.get(Constituency.name)
    if not isinstance(task, Constituency):
        return
    gold = [one for one in Reader(dev).cleaned(metadata.scheme) if one.tree]
    scored = task.scored_trees(ramura.load(folder)._annotator(Request()).decoded(gold)[task.name])
    added = fit(scored, task.chains)
    _add_to_output(folder / store.graph_file("spans"), added)
    shifted = [(tree, scores + added, length) for tree, scores, length in scored]
    tasks = metadata.tasks.calibrated({task.name: decoding.calibrate(shifted, task.chains)})
    store.seal(folder, metadata.model_copy(update={"tasks": tasks}))
