import json
import re

import pytest
from support import read_data, tree

import ramura
from ramura import InputError, RamuraError, Sentence
from ramura.scoring.convention import read_parameters
from ramura.scoring.scorer import score_sentences

GOLD = tree("(TOP (S (NP (NP (D a) (N b))) (VP (V c) (NP (N d))) (. .)))")
ORACLES = ["drop-punctuation", "keep-punctuation", "unlabelled"]


def test_counts_worked_by_hand():
    predicted = tree("((S (NP (D a) (V b)) (V c) (VP (N d) (. .))))")
    scores = ramura.score([GOLD, GOLD], [predicted, GOLD])
    brackets = scores.brackets
    assert (brackets.matched, brackets.gold, brackets.predicted) == (7, 10, 8)
    assert (brackets.precision, brackets.recall) == (87.5, 70)
    assert brackets.f1 == pytest.approx(2 * 87.5 * 70 / 157.5)
    assert (brackets.exact_match, brackets.crossing) == (50, 1)
    assert brackets.by_label["NP"].f1 == 80
    assert scores.tags["xpos"].accuracy == 90
    assert "punctuation counts" in scores.convention


def test_punctuation_is_deleted_by_its_gold_tag(tmp_path):
    (tmp_path / "a.prm").write_text("# Comment\nDELETE_LABEL TOP\nDELETE_LABEL .\n")
    mistagged = tree("(TOP (S (NP (NP (. a) (N b))) (VP (V c) (NP (N d) (N .)))))")
    scores = ramura.score([GOLD], [mistagged], prm=tmp_path / "a.prm")
    assert (scores.sentences, scores.brackets.f1, scores.tags["xpos"].accuracy) == (1, 100, 75)


def test_a_bad_parameter_file_names_its_line(tmp_path):
    (tmp_path / "a.prm").write_text("LABELED 1\nDELETE_LABLE .\n")
    with pytest.raises(InputError, match=r"a.prm:2: 'DELETE_LABLE'"):
        read_parameters(tmp_path / "a.prm")


def test_different_words_name_the_sentence():
    other = tree("(S (D a) (N x) (V c) (N d) (. .))")
    with pytest.raises(InputError, match=r"sentence 2 .* word 2: it has 'x' where gold has 'b'"):
        ramura.score([GOLD, GOLD], [GOLD, other])


@pytest.mark.parametrize(("gold", "predicted"), [(2, 1), (1, 2)])
def test_different_numbers_of_sentences_are_an_error(gold, predicted):
    with pytest.raises(InputError, match="sentence 2 has no"):
        ramura.score([GOLD] * gold, [GOLD] * predicted)


def test_what_a_prediction_lacks_counts_as_wrong():
    scores = ramura.score([GOLD, GOLD], [GOLD, Sentence(GOLD.words)])
    assert (scores.brackets.recall, scores.tags["xpos"].accuracy) == (50, 50)


def test_nothing_in_common_is_an_error_and_not_a_score():
    with pytest.raises(RamuraError, match="nothing to score"):
        ramura.score([GOLD], [Sentence(GOLD.words)])
    with pytest.raises(RamuraError, match="no sentences"):
        ramura.score([], [])


def test_a_missing_gold_tag_is_not_counted_but_having_no_features_is():
    gold = Sentence(("a", "b"), {"xpos": ("N", "_"), "feats": ("A=1", "_")})
    predicted = Sentence(("a", "b"), {"xpos": ("N", "V"), "feats": ("A=1", "A=1")})
    tags = ramura.score([gold], [predicted]).tags
    assert (tags["xpos"].accuracy, tags["xpos"].total, tags["feats"].accuracy) == (100, 1, 50)


def test_categories_are_scored_when_asked():
    gold, predicted = read_data("a\tNcfs\n,\tCOMMA\n"), read_data("a\tNcms\n,\tZc\n")
    for level, accuracy in (("whole", 0), ("category", 100)):
        scores = ramura.score(gold, predicted, scheme="multext", tags=level)
        assert scores.tags["xpos"].accuracy == accuracy


@pytest.mark.parametrize("name", ORACLES)
def test_each_sentence_has_evalbs_counts(shared, name):
    folder = shared / "oracles/evalb"
    convention = read_parameters(folder / f"{name}.prm")
    rows = (folder / f"{name}.expected").read_text().splitlines()[3:303]
    pairs = zip(ramura.read(folder / "gold.mrg"), ramura.read(folder / "pred.mrg"), strict=True)
    for row, pair in zip(rows, pairs, strict=True):
        _, length, _, _, _, *expected, _ = row.split()
        scores = score_sentences(*([one] for one in pair), scheme=None, convention=convention)
        found, tags = scores.brackets, scores.tags["xpos"]
        ours = [
            found.matched,
            found.gold,
            found.predicted,
            found.crossing,
            tags.total,
            tags.correct,
        ]
        assert ours == list(map(int, expected)), row
        assert scores.within_cutoff.sentences == (int(length) <= convention.cutoff)


@pytest.mark.parametrize("name", ORACLES)
def test_the_summary_is_evalbs(cli, shared, name):
    folder = shared / "oracles/evalb"
    files = folder / "gold.mrg", folder / "pred.mrg"
    scores = json.loads(cli("score", *files, "--prm", folder / f"{name}.prm", "--json").out)
    summaries = (folder / f"{name}.expected").read_text().split("-- All --")[1].split("-- len")
    keys = ["recall", "precision", "f1", "exact_match", "average_crossing", "no_crossing"]
    for ours, summary in zip((scores, scores["within_cutoff"]), summaries, strict=True):
        figures = [ours["brackets"][key] for key in (*keys, "two_or_less_crossing")]
        figures.append(ours["tags"]["xpos"]["accuracy"])
        assert [f"{figure:.2f}" for figure in figures] == re.findall(r"\d+\.\d\d", summary)
