"""The torch version and Triton's kernels, against the reference.

The kernels run in Triton's interpreter, or on a GPU with RAMURA_TEST_GPU=1.
"""

import os
import subprocess
import sys

import chart_reference as reference
import numpy as np
import pytest
import torch
from brute_force import spans_of
from support import ON_GPU, ROOT

from ramura.tasks.structs import batched, cpu, tensors
from ramura.tasks.structs.layout import SpanLayout

DEVICE = "cuda" if ON_GPU else "cpu"
LENGTHS = [3, 1, 11, 2, 5]
LAYOUT = SpanLayout.of(LENGTHS)


@pytest.fixture(params=["torch", "triton", "triton in several tiles"])
def chart(request, monkeypatch):
    if request.param == "torch":
        return batched
    kernels = pytest.importorskip("ramura.tasks.structs.kernels")
    if "tiles" in request.param:
        monkeypatch.setattr(kernels, "TILE", 4)
    return kernels


def random_scores(*shape, scale=2.0):
    values = np.random.default_rng(len(shape)).normal(0, scale, (len(LAYOUT.start), *shape))
    return torch.tensor(values, dtype=torch.float32, device=DEVICE)


def tables(scores):
    for number, length in enumerate(LENGTHS):
        yield {s: scores[LAYOUT.index(number, *s)].item() for s in spans_of(length)}, length


def best_trees(scores):
    return [
        LAYOUT.index(number, *span)
        for number, table in enumerate(tables(scores))
        for span in sorted(reference.best_binary_tree(*table)[1], key=lambda s: (s[0], -s[1]))
    ]


def test_cky(chart):
    scores = random_scores()
    assert chart.cky(scores, LAYOUT).tolist() == best_trees(random_scores())
    assert scores.equal(random_scores())


def test_cost_augmented_cky(chart, monkeypatch):
    monkeypatch.setattr(tensors, "implementation", lambda device: chart)
    monkeypatch.setattr(tensors, "cky", chart.cky)
    scores = random_scores(5, scale=0.5)
    gold = torch.arange(len(scores), device=DEVICE) % 5
    best, labels = (scores + (torch.arange(5, device=DEVICE) != gold[:, None])).max(-1)
    spans, found = tensors.cost_augmented_cky(scores, gold, LAYOUT)
    assert spans.tolist() == best_trees(best)
    assert found.equal(labels[spans])


@pytest.mark.parametrize("scale", [1, 40])
def test_inside_outside(chart, scale):
    scores = random_scores(scale=scale)
    partitions, marginals = chart.inside_outside(scores, LAYOUT)
    expected = [reference.log_partition(*table) for table in tables(scores)]
    assert partitions.tolist() == pytest.approx(expected, rel=1e-5, abs=1e-5)
    _, checked = cpu.inside_outside(scores.cpu().double().numpy(), LAYOUT.lengths)
    assert marginals.tolist() == pytest.approx(checked.tolist(), abs=2e-4)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("value", [np.nan, -np.inf, 0.0])
def test_cky_gives_a_whole_tree_for_any_scores(chart, value):
    chosen = chart.cky(torch.full((15,), value, device=DEVICE), SpanLayout.of([5])).tolist()
    assert len(set(chosen) & set(range(15))) == len(chosen) == 9


def test_without_a_working_triton_the_torch_version_runs(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    monkeypatch.delitem(sys.modules, "ramura.tasks.structs.kernels", raising=False)
    monkeypatch.delattr("ramura.tasks.structs.kernels", raising=False)
    assert tensors.implementation.__wrapped__(torch.device("cuda")) is batched


def test_the_kernels_compile_for_a_gpu(tmp_path):
    """The interpreter accepts code that the compiler does not. Compiling needs no GPU."""
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, ROOT / "tests/tasks/structs/compile_kernels.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.stdout.count("sm_90") == 4, done.stderr
