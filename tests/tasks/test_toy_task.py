"""A whole task in one file: it says of each word whether it is the last of its sentence."""

import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from support import SAMPLE, train_tiny
from torch import nn

import ramura
from ramura.settings import Settings
from ramura.tasks import registry
from ramura.tasks.base.head import Head
from ramura.tasks.base.metric import WordMetric
from ramura.tasks.base.task import WordTask


def marks(sentence):
    """The toy's annotation, which is the key ``final`` of a ``jsonl`` record."""
    return sentence.extras.get("jsonl", {}).get("final")


class FinalMetric(WordMetric):
    key = "final"

    def values(self, sentence):
        return marks(sentence)


class FinalHead(Head):
    loss_per_word = True

    def __init__(self, width, weight):
        super().__init__()
        self.output, self.weight = nn.Linear(width, 2), weight

    def forward(self, vectors):
        return {"final": self.output(vectors)}

    def loss(self, encoded, targets):
        logits = self.output(encoded.words)
        gold = torch.tensor([mark for target in targets for mark in target], device=logits.device)
        loss = nn.functional.cross_entropy(logits, gold, reduction="sum")
        return {"final": self.weight * loss}


class FinalOptions(Settings):
    final_loss_weight: float = 1.0


class Final(WordTask):
    name = head_name = "final"

    options: FinalOptions

    @classmethod
    def learn(cls, sentences, scheme, options, teacher):
        return cls(options=options) if all(map(marks, sentences)) else None

    @property
    def layers(self):
        return ("final",)

    def make_head(self, width, hidden):
        return FinalHead(width, self.options.final_loss_weight)

    def target(self, sentence):
        return marks(sentence)

    def decode(self, logits, request):
        return logits("final")[1:-1].argmax(-1).tolist()

    def annotate(self, prediction, draft):
        draft.fields["extras"] = {"jsonl": {"final": prediction}}


@pytest.fixture
def registered(monkeypatch):
    """This one file stands for both modules of a task's package."""
    for name in ("toy.task", "toy.metric"):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(TASK=Final, METRIC=FinalMetric))
    monkeypatch.setattr(registry, "PACKAGES", [*registry.PACKAGES, "toy"])


@pytest.mark.usefixtures("registered")
def test_it_trains_exports_predicts_and_scores(cli, encoder, tmp_path):
    for part in ("train", "test"):
        sentences = [
            replace(one, extras={"jsonl": {"final": [0] * (len(one.words) - 1) + [1]}})
            for one in ramura.read(SAMPLE / f"{part}.mrg")
        ]
        ramura.write(sentences, tmp_path / part, format="jsonl")
    model, export, test = tmp_path / "model", tmp_path / "int8", tmp_path / "test"
    settings = {"tasks": ["tagging", "final"], "final_loss_weight": 10, "keep": "last"}
    train_tiny(model, encoder, data=tmp_path / "train", settings=settings, epochs=3)
    assert "final_accuracy" in (model / "metrics.jsonl").read_text()

    changes = json.loads(
        cli("export", model, "--int8", "--dev", test, "--out", export, "--json").out
    )
    assert changes["scores"]["final_accuracy"]["exported"] == 100

    record = json.loads(cli("predict", export, "--to", "jsonl", stdin="Tôi đi .".encode()).out)
    assert (record["final"], len(record["tags"]["xpos"])) == ([0, 0, 1], 3)
    assert ramura.evaluate(export, test).final.accuracy == 100
