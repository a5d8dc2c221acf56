import unicodedata
from itertools import cycle, islice

import pytest
import torch
from support import INPUTS, SAMPLE, read_data

import ramura
from ramura.corpus.formats import FORMATS
from ramura.model.network import Network
from ramura.runtime import pipeline

WORDS = [one.words for one in ramura.read(SAMPLE / "test.mrg")]


@pytest.fixture(scope="module")
def model(parser):
    return ramura.load(parser)


def test_odd_words_come_back_unchanged(model):
    given = [one.words for one in ramura.read(INPUTS / "odd-words.jsonl")]
    results = list(model.predict(given))
    assert len(given) == 11
    assert [one.words for one in results] == given
    assert read_data("".join(map(FORMATS["brackets"].write, results)))[5:] == results[5:]
    assert [
        one.words for one in read_data("".join(map(FORMATS["brackets"].write, results)))
    ] == given


def test_spelling_variants_get_the_same_answer(model):
    usual = ["Trời", "mưa", "Știu", "ține", "(", "cà_phê"]
    other = [unicodedata.normalize("NFD", "Trời"), "mưa", "Ştiu", "ţine", "-LRB-", "cà phê"]
    assert model._splitter.split(usual) == model._splitter.split(other)
    first, second = model.predict([usual, other])
    assert (first.tags, first.tree, list(second.words)) == (second.tags, second.tree, other)


def test_a_result_does_not_depend_on_its_batch(model):
    sentences = [*WORDS, WORDS[0] * 12, ("Tôi",)]
    assert list(model.predict(sentences)) == [next(model.predict([one])) for one in sentences]


def test_a_thousand_words_get_a_real_tree(model):
    (result,) = model.predict([list(islice(cycle(WORDS[0]), 1000))])
    assert len(result.tags["xpos"]) == 1000
    assert len(result.tree.brackets) > 100


def test_a_sentence_past_the_limit_is_tagged_and_flat(model, caplog):
    long = ["Tôi", "thích", "cà_phê", "."] * 520
    before, result, after = model.predict([WORDS[0], long, WORDS[0]])
    assert result.tree.brackets == (("FLAT", 0, 2080),)
    assert result.tags["xpos"][3::4].count(".") > 500
    assert "<input>:2: 2080 words" in caplog.text
    assert before == after


def test_prediction_is_a_stream(model, monkeypatch):
    monkeypatch.setattr(pipeline, "_BUFFER_WORDS", 50)
    results = islice(model.predict(cycle(WORDS)), 45)
    assert [one.words for one in results] == list(islice(cycle(WORDS), 45))


def test_a_string_is_not_taken_for_a_list_of_letters(model):
    results = model.predict([["Tôi"], "Tôi thích"])
    assert next(results).words == ("Tôi",)
    with pytest.raises(ramura.RamuraError, match="sentence 2 must be a list of words"):
        next(results)


def test_labels_unseen_in_training_are_misses(model):
    scores = ramura.evaluate(model, read_data("(NEW (ODD Tôi) (ODD thích))"))
    assert (scores.brackets.gold, scores.brackets.matched, scores.tags["xpos"].correct) == (1, 0, 0)


def test_running_out_of_memory_gets_a_remedy(model, monkeypatch):
    monkeypatch.setattr(Network, "forward", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(ramura.RamuraError, match=r"ran out of memory\. Free some"):
        list(model.predict(WORDS))
