"""A metric defined in one file reaches every output of scoring."""

import pytest

import ramura
from ramura import Sentence
from ramura.tasks import registry
from ramura.tasks.base.metric import WordMetric


class Stress(WordMetric):
    key = "stress"

    def values(self, sentence):
        return sentence.extras.get("stress")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    built_in = registry.metric_classes()
    monkeypatch.setattr(registry, "metric_classes", lambda: (*built_in, Stress))


def test_a_new_metric_is_an_attribute_a_json_key_a_headline_and_a_row():
    gold, predicted = (Sentence(tuple("abcd"), extras={"stress": one}) for one in ("1212", "1211"))
    scores = ramura.score([gold], [predicted])
    assert scores.stress.accuracy == 75
    assert scores.to_dict()["stress"] == {"accuracy": 75, "correct": 3, "total": 4}
    assert scores._headlines() == {"stress_accuracy": 75}
    assert ("stress accuracy", 75) in scores.tables["summary"].rows


def test_a_metric_with_nothing_to_score_is_none():
    sentence = Sentence(("a",), {"xpos": ("N",)})
    scores = ramura.score([sentence], [sentence])
    assert scores.stress is None
    assert "stress" not in scores.to_dict()
    with pytest.raises(AttributeError, match="strss"):
        _ = scores.strss
