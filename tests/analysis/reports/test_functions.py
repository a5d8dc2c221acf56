"""``analyze``, ``compare`` and ``report`` from Python, and their analyses of every layer."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from predictions import GOLD, PREDICTED, TRAIN, sure
from support import tree

import ramura
from ramura import InputError, RamuraError, Sentence
from ramura.analysis.inputs import AnalysisInputs
from ramura.analysis.options import Options
from ramura.analysis.reports import wrong_sentences
from ramura.analysis.reports.api import analyze, compare, report
from ramura.analysis.reports.blocks import Link
from ramura.analysis.reports.page import exported_files

FAST = {"samples": 100}


def counts(score):
    return score["matched"], score["gold"], score["predicted"]


def written(folder, **data):
    for name, sentences in data.items():
        ramura.write(sentences, folder / name, format="jsonl")
    return [folder / name for name in data]


def test_dependencies_worked_by_hand():
    found = analyze(GOLD, PREDICTED, train=TRAIN, **FAST).to_dict()["dependencies"]
    assert {name: counts(score) for name, score in found["by_relation"].items()} == {
        "root": (3, 3, 3),
        "nsubj": (2, 2, 2),
        "det": (0, 1, 1),
        "obj": (0, 1, 0),
        "obl": (0, 0, 1),
    }
    arcs = {row["length"]: counts(row) for row in found["by_arc_length"]}
    assert arcs == {"root": (3, 3, 3), "1": (2, 4, 3), "2": (0, 0, 1)}
    assert found["by_sentence_length"] == [
        {"length": "1-10", "words": 7, "correct": 5, "las": pytest.approx(500 / 7)}
    ]
    assert [tuple(row.values()) for row in found["confusions"]] == [
        ("det", "det", 1, 1),
        ("obj", "obl", 1, 0),
    ]


def test_lemmas_of_unseen_words_worked_by_hand():
    result = analyze(GOLD, PREDICTED, train=TRAIN, **FAST)
    bands = result.to_dict()["lemmas"]["bands"]
    assert bands["0"] == {"count": 2, "correct": 1, "accuracy": 50, "copying": 0}
    assert bands[">0"] == {"count": 5, "correct": 5, "accuracy": 100, "copying": 80}
    assert result.tables["wrong_lemmas_of_unseen_words"].rows == [("mouse", "mice", 1, 1, "mice")]


def test_the_calibration_of_arcs_and_lemmas():
    predicted = [sure(one, 0.95) for one in PREDICTED]
    found = analyze(GOLD, predicted, train=TRAIN, **FAST).to_dict()["calibration"]
    assert found["arcs"]["error"] == pytest.approx(0.95 - 5 / 7)
    assert found["lemmas"]["error"] == pytest.approx(0.95 - 6 / 7)


def with_features(sentences, features):
    return [replace(one, tags={"feats": features[: len(one.words)]}) for one in sentences]


UNKNOWN_LEMMA = replace(GOLD[0], lemmas=("the", "_", "chase", "_"))


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        (GOLD, PREDICTED),
        (GOLD, [PREDICTED[0], Sentence([]), PREDICTED[2]]),
        ([UNKNOWN_LEMMA, Sentence(GOLD[1].words), GOLD[2]], PREDICTED),
        (
            with_features(GOLD, ["Case=Nom|Number=Plur", "_", "Typo=Yes", "Case=Acc"]),
            [*with_features(PREDICTED[:2], ["Number=Plur|Case=Nom", "_", "_", "_"]), Sentence([])],
        ),
    ],
    ids=["plain", "failed parse", "partly annotated", "features"],
)
def test_analyses_add_up_to_the_scores(gold, predicted):
    scores = ramura.score(gold, predicted)
    ((column, tags),) = scores.tags.items()
    found = compare(gold, {"ours": predicted, "gold": gold}, **FAST).to_dict()
    for record, expected in (
        (found["brackets"], scores.brackets.f1),
        (found["tags"][column], tags.accuracy),
        (found["lemmas"], scores.lemmas.accuracy),
        (found["uas"], scores.dependencies.uas.f1),
        (found["las"], scores.dependencies.las.f1),
    ):
        assert record["systems"]["ours"]["score"] == pytest.approx(expected)
    found = analyze(gold, predicted, train=TRAIN, **FAST).to_dict()
    assert found["dependencies"]["by_relation"] == found["scores"]["dependencies"]["by_relation"]
    words = found["bands"]["content_and_functional"]["all"]
    assert (words["correct"], words["count"]) == (tags.correct, tags.total)


def under_other_names(sentences):
    """Each layer once more, among ``other_layers``."""
    names = {"chunks": "tree", "roles": "dependencies", "stems": "lemmas"}
    for one in sentences:
        copy = one.annotated({new: getattr(one, old) for new, old in names.items()})
        each = (0.9,) * len(one.words)
        shares = {"chunks": (0.9,) * len(one.tree.brackets), "roles": each, "stems": each}
        shares |= {old: shares[new] for new, old in names.items()}
        yield replace(copy, confidence=ramura.Confidence.of_layers(0.9, {}, shares))


def test_any_other_layer_gets_all_that_the_built_in_layer_of_its_kind_gets(tmp_path):
    gold, predicted = (list(under_other_names(side)) for side in (GOLD, PREDICTED))
    result = report(gold, {"a": predicted, "b": gold}, train=TRAIN, out=tmp_path / "r", **FAST)
    found, compared = result.to_dict()["systems"]["a"], result.to_dict()["comparison"]
    scores, calibration = found["scores"], found["calibration"]
    assert scores["other_layers"]["chunks"] == scores["brackets"]
    assert scores["other_layers"]["roles"]["las"] == scores["dependencies"]["las"]
    assert scores["other_layers"]["stems"] == {"accuracy": 600 / 7, "correct": 6, "total": 7}
    for new, old in (("chunks", "parsing"), ("roles", "dependencies"), ("stems", "lemmas")):
        assert found["other_layers"][new] == found[old]
    for new, old in (("chunks_f1", "brackets"), ("roles_las", "las"), ("stems_accuracy", "lemmas")):
        assert compared[new] == compared[old]
    for new, old in (("chunks", "brackets"), ("roles", "arcs"), ("stems", "lemmas")):
        assert calibration[new] == calibration[old]
    summary = dict(ramura.score(gold, predicted).tables["summary"].rows)
    assert (summary["chunks F1"], summary["roles LAS"]) == (summary["F1"], summary["LAS"])
    page = (tmp_path / "r").read_text("utf-8")
    assert "Wrong chunks: gold NP, predicted PP" in page
    assert "Wrong roles: det with a wrong head" in page
    assert "Commonest wrong stems: a" in page


@pytest.mark.parametrize("failure", ["", "()", "(())"])
def test_a_failed_parse_is_a_miss(cli, tmp_path, failure):
    gold, predicted = tmp_path / "gold", tmp_path / "predicted"
    gold.write_text("(S (N a))\n(S (NP (N b)) (V c))\n(S (N a))\n")
    predicted.write_text(f"(S (N a))\n{failure}\n(S (N a))\n\n")
    found = json.loads(cli("analyze", gold, predicted, "--train", gold, "--json").out)
    assert counts(found["parsing"]["by_sentence_length"][0]) == (2, 4, 2)
    assert [(row["sentence"], row["errors"]) for row in found["parsing"]["worst_sentences"]] == [
        (2, 2)
    ]
    assert {row["predicted"] for row in found["tag_confusions"]} == {"(none)"}


def test_paths_sentences_and_the_command_agree(cli, tmp_path):
    gold, first, train = written(tmp_path, gold=GOLD, first=PREDICTED, train=TRAIN)
    from_paths = analyze(gold, first, train=train, **FAST)
    from_sentences = analyze(ramura.read(gold), iter(PREDICTED), train=TRAIN, **FAST)
    command = ["analyze", gold, first, "--train", train, "--samples", 100]
    assert (
        from_paths.to_dict() == from_sentences.to_dict() == json.loads(cli(*command, "--json").out)
    )
    assert cli(*command).out == f"{from_paths}\n"
    assert from_paths.tables.keys() == from_sentences.tables.keys()
    labels = pd.DataFrame(from_paths.tables["scores_by_label"]).set_index("label")
    assert labels.loc["NP", "recall"] == pytest.approx(100 / 3)
    assert compare(gold, first, gold, **FAST) == compare(GOLD, [first, gold], **FAST)


def test_jupyter_shows_tables_and_figures_with_names_as_text():
    shown = compare(GOLD, {"<b>": PREDICTED, "gold": GOLD}, **FAST)._repr_html_()
    assert "&lt;b&gt;" in shown
    assert "<b>" not in shown
    assert ">LAS</td>" in shown.replace(" ", "")
    tagged = [replace(one, tree=None, dependencies=None) for one in PREDICTED]
    shown = analyze(GOLD, [sure(one, 0.9) for one in tagged], train=TRAIN, **FAST)._repr_html_()
    assert shown.count('src="data:image/svg+xml') == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analyze(GOLD, train=TRAIN), "give predictions, or a model"),
        (lambda: analyze(GOLD, [["the"]], train=TRAIN), "paths or Sentences"),
        (lambda: analyze(GOLD, PREDICTED, model=object()), "the model's folder"),
        (lambda: analyze(GOLD, PREDICTED, train=TRAIN, tags="all"), "'whole' or 'category'"),
        (lambda: compare(GOLD, [GOLD, PREDICTED], rare=2), "unknown setting 'rare'"),
        (lambda: compare(GOLD, PREDICTED), "two or more"),
        (lambda: report(GOLD, PREDICTED, train=TRAIN, formats=["doc"]), "cannot export 'doc'"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, message):
    with pytest.raises(RamuraError, match=message):
        call()


def test_no_input_is_overwritten(tmp_path):
    gold, first, train = written(tmp_path, gold=GOLD, first=PREDICTED, **{"scores.csv": TRAIN})
    scheme = tmp_path / "scheme.toml"
    scheme.write_text("cut_labels_at = '-'\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    targets = [{"out": path} for path in before] + [{"export": tmp_path, "out": tmp_path / "r"}]
    for target in targets:
        with pytest.raises(InputError, match="also the input"):
            report(gold, first, train=train, scheme=scheme, **target, **FAST)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_export_saves_tables_and_trees(tmp_path):
    result = report(GOLD, {"ours": PREDICTED}, train=TRAIN, **FAST)
    result.export(tmp_path, ["csv", "md", "tex"])
    assert {path.suffix for path in tmp_path.glob("scores.*")} == {".csv", ".md", ".tex"}
    saved = pd.read_csv(tmp_path / "scores-by-relation-ours.csv")
    pd.testing.assert_frame_equal(saved, pd.DataFrame(result.tables["scores_by_relation"]))
    files = exported_files(result._sections, ["svg", "pdf"])
    assert files["f1-by-label.pdf"]().startswith(b"%PDF")
    assert b">PP</text>" in files["ours-sentence-1-tree.svg"]()


def test_a_large_test_set_keeps_the_shortest_sentences_of_each_link(monkeypatch):
    monkeypatch.setattr(wrong_sentences, "SENTENCES_A_LAYER", 3)
    monkeypatch.setattr(wrong_sentences, "SENTENCES_A_LINK", 1)
    inputs = AnalysisInputs(GOLD * 4, train=TRAIN)
    wrong = wrong_sentences.WrongSentences(Options())
    wrong.add("ours", inputs, inputs.system(PREDICTED * 4))
    for label, total, kept in (("NP", 8, [2, 5, 8]), ("VP", 4, [1])):
        link = Link(("ours",), "tree", label)
        assert wrong.count(link) == total
        assert [entry.card.number for entry in wrong.entries(link)] == kept


def test_a_chart_has_every_label():
    labels = [f"L{number:02}" for number in range(60)]
    gold = [tree(f"({label} (N a))") for label in labels]
    files = exported_files(report(gold, [gold], train=TRAIN, **FAST)._sections, ["svg"])
    for name in ("f1-by-label.svg", "label-distribution.svg"):
        assert re.findall(r">(L\d+)</text>", files[name]().decode()) == labels


def test_the_verdict_and_the_table_give_one_interval_for_the_odds_ratio():
    words = [f"w{number}" for number in range(80)] * 6
    gold = [Sentence([word], {"xpos": ["NN"]}) for word in words]
    tags = ("VB" if int(word[1:]) % 4 == 0 else "NN" for word in words)
    predicted = [Sentence([word], {"xpos": [tag]}) for word, tag in zip(words, tags, strict=True)]
    result = analyze(gold, predicted, train=[Sentence(words[:40])], rare=1, **FAST)
    table = result.tables["odds_ratios"]
    (bounds,) = re.findall(r"interval (\S+ to [\d.]+)", result.verdict)
    assert table["odds ratio"][0] == f"1.00 ({bounds})"
    assert table["Woolf alone"][0] != bounds
