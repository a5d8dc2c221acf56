"""The graphs over the encoder: the shared layers built by hand, and the tasks' heads traced."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ramura.exporting.builder import Graph
from ramura.exporting.shared_layers import shared_layers
from ramura.exporting.tracing import trace
from ramura.model.network import Network
from ramura.model.storage import store
from ramura.model.storage.metadata import HeadGraphs, LearntTreebank
from ramura.tasks.base.task import Task, WordTask


def write_heads(
    network: Network, treebank: LearntTreebank, folder: Path, *, int8: bool
) -> dict[str, HeadGraphs]:
    """One graph for all word tasks, and one for each head of the segmenter and each scorer."""
    tasks = treebank.tasks
    vectors = {t.name: torch.zeros(7, network.heads.width_for(t)) for t in tasks.with_heads}
    pairs = torch.arange(3)
    written = {}
    for task in tasks.with_heads:
        head = network.heads.of(task)
        tables = _tables(task, head, vectors[task.name])
        for name in head.scorers():
            graph = trace(
                head, partial(_score, name), {"left": pairs, "right": pairs + 1, **tables}
            )
            onnx.save(graph.model, folder / store.graph_file(name, treebank.number))
        written[task.key] = HeadGraphs(outputs=tuple(tables), scorers=tuple(head.scorers()))

    def write(name: str, together: Sequence[Task]) -> None:
        graph, heads = Graph(int8=int8), nn.ModuleList(map(network.heads.of, together))
        example = vectors[together[0].name]
        traced = trace(heads, partial(_forward, together), {"vectors": example}, int8=int8)
        alone = together[0].encoder_layers
        words = (
            graph.input("words", "slots", example.shape[1])
            if alone
            else shared_layers(graph, network)
        )
        graph.save(folder / store.graph_file(name, treebank.number), graph.include(traced, words))

    write(store.HEADS_GRAPH, tasks.annotators)
    for task in tasks.text_heads:
        write(task.head_name, [task])
    return written


def _tables(task: Task, head: Any, vectors: Tensor) -> dict[str, Tensor]:
    """A head's outputs for one sentence, which a word task takes as a batch of one."""
    if isinstance(task, WordTask):
        return {name: table[0] for name, table in head(vectors[None]).items()}
    return head(vectors)


def _forward(tasks: Sequence[Task], heads: Any, inputs: Mapping[str, Tensor]) -> list[Tensor]:
    each = (_tables(*own, inputs["vectors"]) for own in zip(tasks, heads, strict=True))
    return [table for tables in each for table in tables.values()]


def _score(name: str, head: Any, inputs: Mapping[str, Tensor]) -> list[Tensor]:
    tables = dict(inputs)
    return [head.score(name, tables.pop("left"), tables.pop("right"), tables)]
