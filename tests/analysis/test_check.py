"""``ramura check``."""

import json
import random
import runpy
import sys
from collections import Counter
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import pytest
import ud_sample
from browser import LAPTOP, chromium, scrolls_sideways, tab
from support import INPUTS, ROOT, SAMPLE, TINY, train_tiny, tree

import ramura
from ramura import Dependencies, Sentence
from ramura.analysis.checking import run
from ramura.analysis.checking.doubts import doubted
from ramura.analysis.checking.variation import inconsistent
from ramura.data.schemes.scheme import load_scheme

TYPOS = INPUTS / "search/typos.conllu"


def changes(sentences, **options):
    return [(one.given, one.suggested) for one in ramura.check(sentences, **options).findings]


def test_a_typo_is_given_with_the_line_of_its_word(cli):
    header, *rows = (
        line.split("\t") for line in cli("check", TYPOS, "--to", "tsv").out.splitlines()
    )
    assert header == ["file", "line", "finding"]
    lines = TYPOS.read_text().splitlines()
    assert len(rows) == 2
    for (file, line, text), typo in zip(rows, ("NOUM", "nsbuj"), strict=True):
        assert (file, typo in lines[int(line) - 1], typo in text) == (str(TYPOS), True, True)
    assert f"{TYPOS}:6: upos of cat1 (1): NOUM → NOUN" in cli("check", TYPOS).out
    assert len(json.loads(cli("check", TYPOS, "--json", "--limit", 1).out)["findings"]) == 1
    flagged = {(one.kind, one.label) for one in ramura.stats(TYPOS).possible_typos}
    assert flagged == {("upos", "NOUM"), ("relation", "nsbuj")}


def word(number, upos="NOUN", feats="Case=Nom|Number=Sing", relation="nsubj:pass"):
    tags = {"upos": (upos, "VERB"), "feats": (feats, "_")}
    return Sentence(
        (f"w{number}", "v"), tags, dependencies=Dependencies((2, 0), (relation, "root"))
    )


@pytest.mark.parametrize(
    ("odd", "meant"),
    [
        ({"upos": "Noun"}, "NOUN"),
        ({"upos": "PRPON"}, "PROPN"),
        ({"upos": "PROPN"}, None),
        ({"feats": "Case=Nom|Numbr=Sing"}, "Case=Nom|Number=Sing"),
        ({"feats": "Case=Nom|Number=Snig"}, "Case=Nom|Number=Sing"),
        ({"feats": "Case=Acc,Nmo"}, "Case=Acc,Nom"),
        ({"feats": "Case=Com|Number[psor]=Sing"}, None),
        ({"relation": "nsubj:psas"}, "nsubj:pass of v (2)"),
        ({"relation": "nusbj:pass"}, "nsubj:pass of v (2)"),
        ({"relation": "xcmop"}, "xcomp of v (2)"),
        ({"relation": "csubj"}, None),
    ],
)
def test_typos_of_every_kind_in_a_small_treebank_and_no_rare_name_of_ud(odd, meant):
    found = changes([*map(word, range(10)), word(10, **odd)])
    assert [suggested for _, suggested in found] == ([meant] if meant else [])


def test_the_rarer_annotation_of_the_same_words_is_found_in_every_layer():
    usual = tree("(S (NP (D the) (N dog)) (VP (V saw) (N me)))")
    usual = replace(usual, lemmas=usual.words, dependencies=Dependencies((2, 3, 0, 3), "abcd"))
    for layers, expected in (
        ({"xpos": ("D", "V", "V", "N")}, ("V", "N")),
        ({"lemmas": ("the", "dog", "see", "me")}, ("see", "saw")),
        ({"dependencies": Dependencies((3, 3, 0, 3), "abcd")}, ("a of saw (3)", "a of dog (2)")),
        ({"dependencies": Dependencies((2, 3, 0, 3), "abcb")}, ("b of saw (3)", "d of saw (3)")),
        (
            {"tree": tree("(S (VP (D the) (N dog)) (VP (V saw) (N me)))").tree},
            ("[VP the dog]", "[NP the dog]"),
        ),
        (
            {"tree": tree("(S (D the) (N dog) (VP (V saw) (N me)))").tree},
            ("no bracket", "[NP the dog]"),
        ),
    ):
        (found,) = ramura.check([usual, usual.annotated(layers), usual]).findings
        assert (found.sentence, found.given, found.suggested) == (2, *expected)
        assert found._suspect.corrected() == usual


def test_variation_in_tags_against_brute_force():
    rng = random.Random(0)
    sentences = [
        Sentence(rng.choices("ab", k=n), {"xpos": rng.choices("XXXY", k=n)}) for n in [1, 3, 5] * 9
    ]
    places = [
        (number, at, ("", *one.words, "")[at : at + 3], tag)
        for number, one in enumerate(sentences)
        for at, tag in enumerate(one.tags["xpos"])
    ]
    counts = Counter((context, tag) for _, _, context, tag in places)
    expected = {
        (number, at)
        for (number, at, context, tag), other in product(places, "XY")
        if other != tag and counts[context, other] >= counts[context, tag]
    }
    assert len(expected) > 10
    assert {(number, one.start) for number, one in inconsistent(sentences)} == expected


def test_brackets_that_exclude_each_other_are_one_finding():
    given = tree("(S (NP (D a) (N b) (V c)) (N d) (PP (P e) (N f)))")
    answer = tree("(S (NP (D a) (N b)) (VP (V c) (N d)) (P e) (N f))")
    answer = replace(answer, confidence=ramura.Confidence(1, {}, (1, 0.9, 0.8)))
    found = list(doubted(given, answer, {"tree": (1, 0.1, 0.2)}))
    assert sorted((one.describe(one.given), one.describe(one.suggested)) for one in found) == [
        ("[NP a b c]", "[NP a b] [VP c d]"),
        ("[PP e f]", "no bracket"),
    ]


@pytest.fixture(scope="module")
def treebank(tmp_path_factory, encoder):
    """A folder with ``train`` and ``dev`` files, and a model of the first."""
    folder = tmp_path_factory.mktemp("check")
    ud_sample.write(folder / "train", 120, seed=1)
    ud_sample.write(folder / "dev", 130, seed=2)
    settings = {"segment_words": 0}
    train_tiny(folder / "model", encoder, data=folder / "train", settings=settings, epochs=8)
    return folder


@pytest.fixture
def planted(treebank, monkeypatch):
    """The dev sentences with 12 errors, and a function that counts those among some findings."""
    monkeypatch.setattr(sys, "path", [str(ROOT / "benchmarks"), *sys.path])
    script = runpy.run_path(str(ROOT / "benchmarks/planted_errors.py"))
    trained = {one.words for one in ramura.read(treebank / "train")}
    gold = [one for one in ramura.read(treebank / "dev") if one.words not in trained]
    sentences, errors = script["with_errors"](gold, seed=1, count=12)
    return sentences, lambda findings: script["found_kinds"](findings, errors).total()


def test_a_model_puts_planted_errors_first(treebank, planted):
    sentences, count = planted
    assert count(ramura.check(sentences).findings) < 10
    result = ramura.check(sentences, model=treebank / "model")
    assert (result.judged, count(result.findings[:20])) == (len(sentences), 12)


def test_folds_judge_every_sentence_and_find_planted_errors(planted, encoder):
    sentences, count = planted
    settings = TINY | {"batch_size": 4}
    result = ramura.check(sentences, folds=2, encoder=encoder, epochs=6, settings=settings)
    assert result.judged == len(sentences)
    assert count(result.findings[:24]) >= 10


def test_a_rare_label_that_the_model_predicts_is_no_typo(treebank):
    rare = next(ramura.read(treebank / "dev"))
    rare = rare.annotated({"upos": [{"VERB": "VERBS"}.get(tag, tag) for tag in rare.tags["upos"]]})
    sentences = [rare, *list(ramura.read(treebank / "dev"))[1:30]]
    agreeing = SimpleNamespace(_tag_level="whole", _judge=lambda own: [(own[0], {"upos": ()})])
    for judges, kinds in (([], {"typo"}), ([(agreeing, [0])], set())):
        suspects, _ = run._suspects(sentences, load_scheme("ud"), iter(judges))
        assert {one.kind for one in suspects[0]} - {"variation"} == kinds


def test_a_model_does_not_judge_what_it_was_trained_on(cli, parser):
    files = SAMPLE / "train.mrg", SAMPLE / "test.mrg"
    outcome = cli("check", *files, "--model", parser, "--json")
    found = json.loads(outcome.out)
    assert found["judged"] == len(list(ramura.read(files[1])))
    assert {one["file"] for one in found["findings"] if one["kind"] == "model"} == {str(files[1])}
    assert "the model was trained on" in outcome.err


def test_a_wrong_call_and_an_input_as_the_output_are_refused(cli, tmp_path):
    (file := tmp_path / "a.conllu").write_bytes(TYPOS.read_bytes())
    (text := tmp_path / "a.txt").write_text("just words\n")
    for arguments, message in (
        ((file, "--out", file), "also the input"),
        ((file, "--model", "m", "--folds", 2), "not both"),
        ((file, "--epochs", 2), "go with --folds"),
        ((file, "--folds", 1), "--folds must be from 2"),
        ((text,), "no annotation to check"),
    ):
        outcome = cli("check", *arguments)
        assert (outcome.code > 0, message in outcome.err) == (True, True), outcome.err
    assert file.read_bytes() == TYPOS.read_bytes()


def test_the_page_has_the_two_trees_side_by_side_and_words_as_text(cli, tmp_path):
    lines = [f"(S ({label} (D <b>) (N dog)) (V ran))\n" for label in ("NP", "VP", "NP")]
    (tmp_path / "a.mrg").write_text("".join(lines))
    assert cli("check", tmp_path / "a.mrg", "--out", tmp_path / "a.html").code == 0
    with chromium() as browser, tab(browser, LAPTOP) as page:
        page.goto((tmp_path / "a.html").as_uri())
        assert "[VP <b> dog] → [NP <b> dog]" in page.locator("h3").inner_text()
        assert "a.mrg:2" in page.locator("h4").inner_text()
        annotated, suggested = (one.bounding_box() for one in page.locator("svg").all())
        assert (annotated["y"], annotated["x"] < suggested["x"]) == (suggested["y"], True)
        assert page.locator("rect.missed + text, rect.wrong + text").all_text_contents() == [
            "VP",
            "NP",
        ]
        assert (page.locator("b").count(), scrolls_sideways(page)) == (0, False)
