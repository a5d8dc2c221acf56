import json
import random
from dataclasses import replace

import pytest
from support import INPUTS, read_data, tree

import ramura
from ramura import Bracket, InputError, RamuraError, Sentence, Tree
from ramura.scoring.convention import read_parameters
from ramura.tasks.constituency.metric import count_crossing

GOLD = tree("(TOP (S (NP (NP (D a) (N b))) (VP (V c) (NP (N d))) (. .)))")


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


def test_deleted_words_may_be_absent_from_either_side(tmp_path):
    (tmp_path / "a.prm").write_text("DELETE_LABEL -NONE-\nDELETE_LABEL .\n")
    gold = tree("(S (NP (-NONE- *)) (VP (V go) (NP (N home))))")
    scores = ramura.score([gold], [tree("(S (VP (V go) (N home) (. .)))")], prm=tmp_path / "a.prm")
    assert (scores.by_sentence["f1"], scores.evalb) == ([(2, 3, 2)], None)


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


ONE, TWO, THREE = (f"(S (NP (N {word})) (VP (V sings)))\n" for word in "abc")


def score_files(cli, folder, gold, predicted, *flags):
    for name, text in (("gold.mrg", gold), ("predicted.mrg", predicted)):
        (folder / name).write_text(text)
    return cli("score", folder / "gold.mrg", folder / "predicted.mrg", *flags)


@pytest.mark.parametrize("failure", ["\n", "()\n", "(())\n"])
@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_failed_parse_is_a_miss_and_is_reported(cli, tmp_path, failure, line):
    lines = [ONE, TWO, THREE]
    lines[line - 1] = failure
    outcome = score_files(cli, tmp_path, ONE + TWO + THREE, "".join(lines), "--json")
    scores = json.loads(outcome.out)
    found = scores["brackets"]
    assert (scores["failed"], found["matched"], found["gold"], found["predicted"]) == (1, 6, 9, 6)
    assert found["exact_match"] == found["no_crossing"] == scores["tags"]["xpos"]["accuracy"] < 67
    assert "1 of 3 predictions failed" in outcome.err
    assert f"predicted.mrg:{line}" in outcome.err


@pytest.mark.parametrize(
    ("gold", "predicted", "failed"),
    [
        (ONE + TWO, f"\n{ONE}\n{TWO}\n\n", 0),
        (ONE + TWO + THREE, f"\n{ONE}\n\n\n{THREE}\n", 1),
        (ONE + TWO + ONE, f"\n\n{ONE}", 2),
        (ONE + ONE + TWO, f"{ONE}\n{ONE}\n", 1),
    ],
)
def test_a_blank_line_fails_only_if_a_prediction_is_missing(cli, tmp_path, gold, predicted, failed):
    scores = json.loads(score_files(cli, tmp_path, gold, predicted, "--json").out)
    assert scores["failed"] == failed
    assert scores["brackets"]["matched"] == 3 * (scores["sentences"] - failed)


def test_blank_lines_do_not_excuse_a_file_that_was_cut_short(cli, tmp_path):
    outcome = score_files(cli, tmp_path, ONE + TWO + THREE + ONE, f"{ONE}\n{TWO}")
    assert outcome.code == 1
    assert "sentence 3 has no prediction" in outcome.err


def test_trees_on_one_line_are_a_partial_parse_or_else_sentences(cli, tmp_path):
    predicted = f"{ONE.strip()} {TWO}(NP (N c)) (VP (V sings))\n\n"
    scores = json.loads(
        score_files(cli, tmp_path, ONE + TWO + THREE + ONE, predicted, "--json").out
    )
    assert (scores["failed"], scores["brackets"]["matched"]) == (1, 8)


def test_a_parser_that_always_fails_scores_zero():
    assert ramura.score([GOLD], [Sentence(())]).brackets.f1 == 0


def test_more_sentences_with_other_words_than_max_error_are_an_error(cli, tmp_path):
    (tmp_path / "a.prm").write_text("MAX_ERROR 1\n")
    prm = "--prm", tmp_path / "a.prm"
    one = score_files(cli, tmp_path, ONE + TWO + THREE, ONE + ONE + THREE, *prm)
    assert (one.code, "sentence 2 differs" in one.err) == (0, True)
    two = score_files(cli, tmp_path, ONE + TWO + THREE, ONE + ONE + ONE, *prm)
    assert (two.code, "MAX_ERROR allows (1)" in two.err) == (1, True)


def test_gold_sentences_with_no_tree_are_reported():
    scores = ramura.score([GOLD, replace(GOLD, tree=None)], [GOLD, GOLD])
    assert (scores.brackets.f1, scores.brackets.without_gold_tree) == (100, 1)
    assert ("no gold tree (not counted)", 1) in scores.tables["summary"].rows
    assert scores.by_sentence["f1"] == [(5, 5, 5), (0, 0, 0)]


def features(*tags):
    return [Sentence(tuple("abcd"[: len(tags)]), {"feats": tags})]


def test_only_universal_features_count_and_their_order_does_not():
    gold = features("Case=Nom|Number=Sing", "Case=Acc|Typo=Yes", "Number[psor]=Plur", "Case=Nom")
    predicted = features("Number=Sing|Case=Nom", "Case=Acc", "_", "Case=Acc")
    found = ramura.score(gold, predicted).to_dict()["tags"]["feats"]
    assert (found["accuracy"], found["all_features"]) == (75, 25)


def test_features_in_another_notation_are_compared_whole():
    scores = ramura.score(features("g=m|n=s", "g=f"), features("n=s|g=m", "g=m"))
    assert scores.tags["feats"].accuracy == 50


def test_a_layer_copied_from_the_input_is_not_scored(caplog):
    gold = replace(GOLD, lemmas=GOLD.words)
    assert ramura.score([gold], [gold]).lemmas.accuracy == 100
    scores = ramura.score([gold], [replace(gold, copied=("lemmas", "tree"))])
    assert (list(scores._headlines()), scores.copied) == (["xpos_accuracy"], ("lemmas", "tree"))
    assert "not scored: lemmas, tree" in str(scores)
    assert "copied them from its input: lemmas, tree" in caplog.text


@pytest.mark.parametrize("raw", [False, True])
def test_a_column_with_no_error_is_scored_like_any_other(tmp_path, caplog, raw):
    gold, predicted = tmp_path / "gold", tmp_path / "predicted"
    gold.write_text("Ana\tAna\tNp\nvine\tveni\tVm\n")
    predicted.write_text("Ana\tAna\tNp\nvine\tveni\tNc\n")
    scores = ramura.score(gold, predicted, raw=raw)
    assert (scores.lemmas.accuracy, scores.tags["xpos"].accuracy, scores.copied) == (100, 50, ())


@pytest.mark.parametrize("raw", [(), ("--raw",)])
def test_function_tags_are_scored_when_asked(cli, raw):
    files = INPUTS / "search/traces.mrg", INPUTS / "search/traces-b.mrg"
    plain, found = (
        json.loads(cli("score", *files, "--json", *raw, *flag).out)
        for flag in ((), ["--function-tags"])
    )
    assert (plain["brackets"]["f1"], "function_tags" in plain) == (100, False)
    assert found["brackets"]["matched"] == plain["brackets"]["matched"] - 3
    assert [found["function_tags"][key] for key in ("matched", "gold", "predicted")] == [0, 3, 3]


def test_function_tags_count_in_any_order_without_indices_and_only_on_right_brackets():
    gold = tree("(S (NP-SBJ-TMP-1 (N a)) (VP-PRD (V b) (PP-LOC=2 (N c))))")
    predicted = tree("(S (NP-TMP-SBJ (N a)) (V b) (PP-LOC-DIR (N c)))")
    scores = ramura.score([gold], [predicted], function_tags=True)
    found = {
        tag: (s["matched"], s["gold"], s["predicted"])
        for tag, s in scores.function_tags["by_tag"].items()
    }
    assert found == {"SBJ": (1, 1, 1), "TMP": (1, 1, 1), "LOC": (1, 1, 1), "DIR": (0, 0, 1)}
    assert scores.brackets.matched == 2


def random_brackets(rng, start, end):
    cut = rng.randrange(start, end)
    parts = [(start, cut), (cut, end)] if cut > start else []
    own = [Bracket("X", start, end)] * rng.randrange(3)
    return own + [bracket for part in parts for bracket in random_brackets(rng, *part)]


def test_crossing_brackets_against_brute_force():
    rng, total = random.Random(1), 0
    for _ in range(300):
        gold, predicted = (random_brackets(rng, 0, 12) for _ in range(2))
        expected = sum(
            any(a < c < b < d or c < a < d < b for _, a, b in gold) for _, c, d in predicted
        )
        assert count_crossing(gold, predicted) == expected
        total += expected
    assert total > 300


def test_a_sentence_of_twenty_thousand_words():
    """Only the longest gold bracket crosses each predicted one, so a search would try them all."""
    n = 20_000
    gold = [Bracket("X", at, at + 1) for at in range(n)] + [Bracket("X", 0, n - 1)]
    predicted = [Bracket("X", at, n) for at in range(1, n - 1)]
    sides = ([Sentence(("a",) * n, tree=Tree(tuple(side)))] for side in (gold, predicted))
    assert ramura.score(*sides).brackets.crossing == n - 2


def test_jupyter_shows_the_tables_with_labels_as_text():
    odd = replace(GOLD, tree=Tree((Bracket("<b>", 0, 2),)))
    scores = ramura.score([odd], [odd])
    assert (scores.tables["labels"]["label"], scores.tables["labels"]["F1"]) == (["<b>"], [100])
    page = scores._repr_html_()
    assert (page.count("<table"), "&lt;b&gt;" in page, "<b>" in page) == (2, True, False)
