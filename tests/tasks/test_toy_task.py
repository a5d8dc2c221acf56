"""A whole task in one file: it says of each word whether it is the last of its sentence."""

import json
import re
import sys
from types import SimpleNamespace

import pytest
import torch
from fastapi.testclient import TestClient
from support import SAMPLE, train_tiny
from torch import nn

import ramura
from ramura.server.app import make_app
from ramura.support.settings import Settings
from ramura.tasks import registry
from ramura.tasks.base.head import Head
from ramura.tasks.base.metric import WordMetric
from ramura.tasks.base.task import WordTask

LABELS = ("no", "yes")


def marks(sentence):
    return sentence.word_layers().get("final")


class FinalMetric(WordMetric):
    key = "final"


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
    labels_words = True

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
        return list(map(LABELS.index, marks(sentence)))

    def decode(self, logits, drafts):
        best = logits.words("final").argmax(-1).tolist()
        drafts.write("final", [LABELS[index] for index in best])


@pytest.fixture
def registered(monkeypatch):
    """This one file stands for both modules of a task's package."""
    for name in ("toy.task", "toy.metric"):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(TASK=Final, METRIC=FinalMetric))
    monkeypatch.setattr(registry, "PACKAGES", [*registry.PACKAGES, "toy"])


@pytest.mark.usefixtures("registered")
def test_it_is_saved_learnt_exported_scored_served_and_reported(cli, encoder, tmp_path):
    train, test = tmp_path / "train", tmp_path / "test"
    for file in (train, test):
        sentences = [
            one.annotated({"final": ("no",) * (len(one.words) - 1) + ("yes",)})
            for one in ramura.read(SAMPLE / f"{file.name}.mrg")
        ]
        ramura.write(sentences, file, format="jsonl")
        assert list(ramura.read(file)) == sentences

    model, export = tmp_path / "model", tmp_path / "int8"
    settings = {"tasks": ["tagging", "final"], "final_loss_weight": 10, "keep": "last"}
    train_tiny(model, encoder, data=train, settings=settings, epochs=3)
    assert "final_accuracy" in (model / "metrics.jsonl").read_text()

    changes = ramura.export(model, int8=True, dev=test, out=export).to_dict()
    assert changes["scores"]["final_accuracy"]["exported"] == 100
    assert ramura.evaluate(export, test).final.accuracy == 100

    record = json.loads(cli("predict", export, stdin="Tôi đi .".encode()).out)
    assert record["other_layers"] == {"final": ["no", "no", "yes"]}

    with TestClient(make_app({"toy": ramura.load(export)}, max_bytes=1000, max_queue=1)) as client:
        reply = client.post("/predict", json={"sentences": [record["words"]]}).json()
    assert reply["sentences"][0]["other_layers"] == record["other_layers"]

    never = [one.annotated({"final": ("no",) * len(one.words)}) for one in sentences]
    page = tmp_path / "report.html"
    ramura.report(test, {"never": never}, train=train, out=page)
    accuracy = 100 - 100 * len(never) / sum(len(one.words) for one in never)
    assert re.search(rf"final accuracy.*?{accuracy:.2f}", page.read_text("utf-8"), re.DOTALL)
