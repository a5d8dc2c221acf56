import json
import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm
from brute_force import all_trees
from support import SAMPLE, read_data, train_tiny

import ramura
from ramura.analysis.calibration import reliability
from ramura.data.tree import Tree
from ramura.tasks.base.arrays import probabilities_of
from ramura.tasks.base.calibration import fit_odds, fit_temperature, softmax
from ramura.tasks.constituency.decoding import Chart

CHAINS = [("NP",), ("S", "NP"), ("NP", "NP")]
WORDS = [one.words for one in ramura.read(SAMPLE / "test.mrg")]


@pytest.mark.parametrize(("length", "seed"), [(1, 0), (2, 1), (3, 2), (3, 3), (3, 4)])
@pytest.mark.parametrize("temperature", [0.5, 2])
def test_probabilities_are_those_of_all_labelled_trees(length, seed, temperature):
    table = np.random.default_rng(seed).normal(0.3, 2, (length + 1, length + 1, len(CHAINS)))
    weights = {}
    for spans in all_trees(length):
        for labels in product(range(len(CHAINS)), repeat=len(spans)):
            labelled = [(*span, label) for span, label in zip(spans, labels, strict=True)]
            score = sum(table[one] for one in labelled)
            weights[Tree.of_chains(labelled, CHAINS)] = math.exp(score / temperature)
    total = sum(weights.values())

    chart = Chart(lambda _, starts, ends: table[starts, ends], [length], tuple(CHAINS))
    (best,) = chart.decode(temperature=temperature)
    tree, seen, expected = Tree.of_chains(best, CHAINS), Counter(), []
    (whole,), brackets = chart.probabilities([tree])
    for bracket in tree.brackets:
        seen[bracket] += 1
        holding = (w for one, w in weights.items() if one.brackets.count(bracket) >= seen[bracket])
        expected.append(sum(holding) / total)
    assert whole == pytest.approx(weights[tree] / total)
    assert weights[tree] == max(weights.values())
    assert brackets == pytest.approx(expected)


def test_the_temperature_that_made_the_data_is_found():
    generator = np.random.default_rng(0)
    scores = generator.normal(0, 4, (20_000, 5))
    truth = (scores / 2.5 + generator.gumbel(size=scores.shape)).argmax(1)
    right = scores.argmax(1) == truth
    found = fit_temperature(lambda tried: probabilities_of(scores.argmax(1), scores, tried), right)
    assert found == pytest.approx(2.5, rel=0.05)
    before, after = (
        reliability(list(zip(softmax(scores / heat)[0].max(1), right, strict=True))).error
        for heat in (1, found)
    )
    assert after < 0.015 < 0.15 < before


def test_log_odds_are_rescaled_as_by_logistic_regression():
    generator = np.random.default_rng(0)
    odds = generator.normal(-4, 4, 5000)
    right = 0.4 * odds + 1.5 + generator.logistic(size=len(odds)) > 0
    shift, slope = sm.Logit(right, sm.add_constant(odds)).fit(disp=False).params
    assert fit_odds(1 / (1 + np.exp(-odds)), right) == pytest.approx((slope, shift), abs=0.01)
    assert fit_odds([], []) == (1, 0)


def test_the_calibration_error_is_the_weighted_gap():
    outcomes = [
        (1.0, True),
        (0.9, False),
        (0.25, True),
        (0.25, False),
        (0.25, False),
        (0.25, False),
    ]
    assert reliability(outcomes).error == pytest.approx((2 * 0.45 + 4 * 0) / 6)


def test_asking_for_probabilities_changes_no_answer(model):
    plain, weighed = list(model.predict(WORDS)), list(model.predict(WORDS, confidence=True))
    assert plain == weighed
    assert plain[0].confidence is None
    for one in weighed:
        assert len(one.confidence.tags["xpos"]) == len(one.words)
        assert len(one.confidence.brackets) == len(one.tree.brackets)
        assert 0 < one.confidence.sentence <= min(one.confidence.brackets) + 1e-6


@pytest.mark.parametrize("loss", ["margin", "cross_entropy", "treecrf"])
def test_every_loss_gets_a_temperature_that_is_saved(encoder, tmp_path, loss, cpu_only):
    settings = {"span_loss": loss, "segment_words": 0}
    trained = train_tiny(tmp_path / "m", encoder, settings=settings, epochs=10)
    loaded = ramura.load(tmp_path / "m")
    assert loaded._tasks == trained._tasks
    dev = list(ramura.read(SAMPLE / "dev.mrg", scheme="viettreebank"))

    def brier(model):
        answers = list(model.predict(dev, confidence=True))
        right = [r for a, g in zip(answers, dev, strict=True) for r in a.tree.found_in(g.tree)]
        return ((np.concatenate([a.confidence.brackets for a in answers]) - right) ** 2).sum()

    loaded._tasks = loaded._tasks.calibrated({name: {} for name in loaded._tasks})
    assert brier(trained) < brier(loaded)


def test_empty_and_overlong_sentences_have_probabilities(model):
    empty, long = model.predict([[], ["Tôi", "."] * 1001], confidence=True)
    assert (empty.confidence.sentence, long.confidence.sentence) == (1, 0)
    assert (len(long.confidence.tags["xpos"]), long.confidence.brackets) == (2002, (0,))


def test_a_taggers_sentence_is_all_its_tags(words_only):
    (one,) = ramura.load(words_only).predict(WORDS[:1], confidence=True)
    assert one.confidence.sentence == pytest.approx(math.prod(one.confidence.tags["xpos"]))


def test_the_least_certain_come_first_with_their_lines(cli, parser):
    gold = SAMPLE / "test.mrg"
    in_order = read_data(cli("predict", parser, gold, "--confidence").out)
    lines = cli("predict", parser, gold, "--least-certain-first").out.splitlines()
    shares = [json.loads(line)["confidence"]["sentence"] for line in lines]
    assert shares == sorted(one.confidence.sentence for one in in_order)
    by_line = {str(one.source): list(one.words) for one in ramura.read(gold)}
    assert {r["source"]: r["words"] for r in map(json.loads, lines)} == by_line
    assert cli("predict", parser, gold, "--confidence", "--to", "brackets").code == 2


def test_sentences_with_the_most_expected_errors_a_word_come_first(cli, parser):
    found = read_data(cli("predict", parser, SAMPLE / "test.mrg", "--most-errors-first").out)
    rates = [
        (len(shares) - sum(shares)) / len(one.words)
        for one in found
        for shares in [one.confidence.tags["xpos"] + one.confidence.brackets]
    ]
    assert sorted(one.words for one in found) == sorted(WORDS)
    assert rates == pytest.approx(sorted(rates, reverse=True), abs=1e-3)
    assert rates[0] > rates[-1] + 0.05


def test_old_probabilities_do_not_pass_for_new_ones(cli, parser):
    earlier = cli("predict", parser, SAMPLE / "test.mrg", "--confidence").out
    again = read_data(cli("predict", parser, stdin=earlier.encode()).out)
    assert [one.confidence is None for one in read_data(earlier)] == [False] * len(WORDS)
    assert [(one.words, one.confidence) for one in again] == [(words, None) for words in WORDS]


def test_analyses_show_the_calibration(cli, parser, tmp_path):
    gold, out = SAMPLE / "test.mrg", tmp_path / "out.jsonl"
    cli("predict", parser, gold, "--confidence", "--out", out)
    record = json.loads(cli("analyze", gold, out, "--model", parser, "--json").out)
    bins, brackets = record["calibration"]["brackets"]["bins"], record["scores"]["brackets"]
    assert sum(row["count"] for row in bins) == brackets["predicted"]
    assert sum(row["count"] * row["right"] for row in bins) == pytest.approx(brackets["matched"])
    cli("report", gold, "--model", parser, "--out", tmp_path / "r.html")
    assert '<img alt="Reliability: model"' in (tmp_path / "r.html").read_text("utf-8")
