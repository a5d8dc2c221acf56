"""Ramura's counts against the saved output of the real EVALB and EVALB_SPMRL."""

import json
import re
from pathlib import Path

import pytest

import ramura

OWN = Path(__file__).parent / "evalb"
OWN_CASES = ["labelled", "unlabelled", "spmrl"]
SHARED_CASES = ["drop-punctuation", "keep-punctuation"]
SUMMARY = (
    *("recall", "precision", "f1", "exact_match"),
    *("average_crossing", "no_crossing", "two_or_less_crossing"),
)


@pytest.fixture(params=[*OWN_CASES, *(f"shared/{one}" for one in [*SHARED_CASES, "unlabelled"])])
def case(request):
    """The gold file, the predictions, the parameter file, and what EVALB printed for them."""
    folder, predicted, name = OWN, "predicted.mrg", request.param.removeprefix("shared/")
    if name != request.param:
        folder, predicted = request.getfixturevalue("shared") / "oracles/evalb", "pred.mrg"
    printed = (folder / f"{name}.expected").read_text()
    return folder / "gold.mrg", folder / predicted, folder / f"{name}.prm", printed


def test_each_sentence_that_evalb_scores_has_its_counts(case):
    gold, predicted, prm, printed = case
    scores = ramura.score(gold, predicted, prm=prm)
    rows = [row.split() for row in printed.split("=\n")[1].splitlines()[:-1]]
    assert len(rows) == scores.sentences
    ours = zip(scores.by_sentence["f1"], scores.by_sentence["xpos_accuracy"], strict=True)
    for row, (brackets, (right, words, _)) in zip(rows, ours, strict=True):
        if row[2] == "0":
            assert [*brackets, words, right] == list(map(int, row[5:8] + row[9:11])), row


def test_the_summary_is_evalbs(cli, case):
    gold, predicted, prm, printed = case
    scores = json.loads(cli("score", gold, predicted, "--prm", prm, "--json").out)
    scores = scores.get("evalb", scores)
    summaries = printed.split("-- All --")[1].split("-- len")
    for ours, summary in zip((scores, scores["within_cutoff"]), summaries, strict=True):
        figures = [*(ours["brackets"][key] for key in SUMMARY), ours["tags"]["xpos"]["accuracy"]]
        assert [f"{figure:.2f}" for figure in figures] == re.findall(r"\d+\.\d\d", summary)
        assert ours["sentences"] == int(re.search(r"Valid sentence += +(\d+)", summary)[1])


def test_the_sentences_that_evalb_skips_are_scored_too(cli):
    files = OWN / "gold.mrg", OWN / "predicted.mrg"
    scores = ramura.score(*files, prm=OWN / "labelled.prm")
    mistagged_comma, *failed = scores.by_sentence["f1"][6:10]
    assert (mistagged_comma, failed, scores.failed) == ((4, 4, 4), [(0, 3, 0)] * 3, 3)
    outcome = cli("score", *files, "--prm", OWN / "labelled.prm")
    assert "EVALB would skip 4 of these sentences" in outcome.out
    assert "put 'spmrl' in the name of the parameter file" in outcome.err
