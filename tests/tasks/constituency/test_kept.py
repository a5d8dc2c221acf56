"""Decoding around given brackets, and judging them."""

import math
from random import Random

import numpy as np
import pytest
from brute_force import all_trees
from support import SAMPLE, tree

import ramura
from ramura.data.tree import Bracket, Tree
from ramura.tasks.constituency.decoding import Chart
from ramura.tasks.constituency.kept import completed

GOLD = list(ramura.read(SAMPLE / "test.mrg", scheme="viettreebank"))


@pytest.mark.parametrize("seed", range(12))
def test_the_tree_and_its_probabilities_are_those_of_all_trees_with_the_given_span(seed):
    random = np.random.default_rng(seed)
    table, given = random.normal(0, 2, (6, 6, 1)), [(0, 2), (1, 3), (1, 4), (2, 5)][seed % 4]
    weights = {
        frozenset(spans): math.exp(sum(table[span][0] for span in spans))
        for spans in all_trees(5)
        if given in spans
    }
    sentence = ramura.Sentence(["a", "b", "c", "d", "e"], tree=Tree((Bracket("X", *given),)))
    chart = Chart(lambda _, starts, ends: table[starts, ends], [5], (("X",),))
    (spans,) = chart.decode([sentence.tree], temperature=1)
    found = completed(sentence, Tree.of_chains(spans, [("X",)]))
    best, total = max(weights, key=weights.get), sum(weights.values())
    assert found.chains().keys() == best
    (whole,), shares = chart.probabilities([found])
    assert whole == pytest.approx(weights[best] / total)
    holding = [sum(w for one, w in weights.items() if b[1:] in one) for b in found.brackets]
    assert shares == pytest.approx(np.array(holding) / total)


@pytest.mark.parametrize(
    ("given", "expected"),
    [("VP-X", ("S", "VP-X")), ("S", ("S", "VP")), ("NP", ("NP",))],
)
def test_a_given_label_takes_its_place_in_the_models_chain(given, expected):
    sentence = ramura.Sentence(["a", "b"], tree=Tree((Bracket(given, 0, 2),)))
    predicted = Tree((Bracket("S", 0, 2), Bracket("VP", 0, 2)))
    assert completed(sentence, predicted).chains() == {(0, 2): expected}


def test_given_brackets_stay_and_the_others_are_marked(model):
    random = Random(0)
    given = []
    for one in GOLD:
        start = random.randrange(len(one.words) - 1)
        given.append(ramura.Sentence(one.words, tree=Tree((Bracket("ODD", start, start + 2),))))
    for one, found in zip(given, model.predict(given, keep=True, confidence=True), strict=True):
        at = found.tree.brackets.index(one.tree.brackets[0])
        assert {*found.filled["tree"]} == {*range(len(found.tree.brackets))} - {at}
        assert (found.confidence.brackets[at], found.copied) == (1, ("tree",))
        assert found.filled["xpos"] == tuple(range(len(one.words)))


def test_a_finished_tree_comes_back_whole(cli, parser, tmp_path):
    text = "(S (NP-SUB (N-H Tôi)) (VP (V thích) (NP (-NONE- *T*)) (N cà) (N phê)))"
    outcome = cli("predict", parser, "--keep", "--out", tmp_path / "out", stdin=text.encode())
    (found,) = ramura.read(tmp_path / "out")
    assert (outcome.code, found, found.filled) == (0, tree(text), {})
    unfinished = text.replace("(N cà)", "(_ cà)").encode()
    assert "<stdin>:1: --keep cannot fill" in cli("predict", parser, "--keep", stdin=unfinished).err


def test_a_wrong_bracket_is_judged_improbable(model):
    (answer,) = model.predict([GOLD[0].words], confidence=True)
    label, start, end = answer.tree.brackets[1]
    wrong = Tree((Bracket(label, start + 1, end + 1), Bracket("NEW", start + 1, end + 1)))
    (_, same), (own, judged) = model._judge([answer, answer.annotated({"tree": wrong})])
    assert own == answer
    assert same["tree"] == pytest.approx(answer.confidence.brackets, abs=1e-4)
    assert judged["tree"][1] == 0 < judged["tree"][0] < 0.2
