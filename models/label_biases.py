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
from ramura.data.tree import Chain
from ramura.model.storage import store
from ramura.tasks.base.prediction import Request
from ramura.tasks.constituency import decoding
from ramura.tasks.constituency.task import Constituency

log = logging.getLogger("ramura.rebuild")

# What is tried for all labels together, and then for each on top of that, smallest first.
_SHARED = (-0.25, 0.25, -0.5, 0.5, -0.75, -1, -1.25, -1.5)
_OWN = (-1, 1, -2, 2, -3, 3, -4, 4)
# Less F1 than this is chance, and does not justify a step, or a larger one.
_LEAST_GAIN = 0.1


def _shifted(dev: Sequence[decoding.ScoredTree], added: NDArray[Any]) -> list[decoding.ScoredTree]:
    return [(tree, scores + added.astype(scores.dtype), length) for tree, scores, length in dev]


def fit(dev: Sequence[decoding.ScoredTree], chains: tuple[Chain, ...]) -> NDArray[Any]:
    """What to add to each chain's score: the sum of its labels' biases."""
    golds = [gold for gold, _, _ in dev]
    labels = sorted({label for chain in chains for label in chain})
    counts = np.array([[chain.count(label) for label in labels] for chain in chains])

    def f1(biases: NDArray[Any]) -> float:
        _, trees = decoding.parsed(_shifted(dev, counts @ biases), chains)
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
    calibration = decoding.calibrate(_shifted(scored, added), task.chains)
    tasks = metadata.tasks.calibrated({task.name: calibration})
    store.seal(folder, metadata.model_copy(update={"tasks": tasks}))
