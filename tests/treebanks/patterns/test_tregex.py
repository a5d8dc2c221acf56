"""What Tregex's patterns mean. ``COUNTS`` is from Tregex itself, in CoreNLP at 1b7edd1."""

import pytest
from support import INPUTS, read_data, train_tiny, tree

import ramura
from ramura import RamuraError, Sentence, search
from ramura.data.schemes.scheme import Scheme, load_scheme
from ramura.treebanks.patterns import limits
from ramura.treebanks.patterns.searches import read_pattern

FILES = INPUTS / "search"
COUNTS = INPUTS / "search" / "tregex-counts.tsv"
TREES = [FILES / "categories.mrg", FILES / "signs.mrg"]


def rows(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


@pytest.mark.parametrize(("count", "pattern"), rows(COUNTS))
def test_counts_equal_those_of_tregex(count, pattern):
    assert (
        len(search(pattern, TREES)) == read_pattern(pattern).count(ramura.read(TREES)) == int(count)
    )


def test_counts_on_craft_equal_those_of_tregex(shared):
    sentences = list(ramura.read(shared / "data/en-craft/dev.mrg.gz"))
    expected = {
        text: int(count) for count, text in rows(shared / "oracles/tregex/en-craft-dev.tsv")
    }
    assert {text: read_pattern(text).count(sentences) for text in expected} == expected


def test_a_category_ends_at_any_annotation():
    assert len(search("@NP", FILES / "categories.mrg")) == 12


def test_nested_relations_do_not_multiply():
    nested = "N .. (N .. (N .. (N .. (N .. (N{} .. {})))))"
    assert len(search(nested.format("", "ZZ"), FILES / "wide.mrg")) == 0
    assert len(search(nested.format("=a", "(N < w0)"), FILES / "wide.mrg")) == 0
    found = search(nested.format("=a", "(N < w59)"), FILES / "wide.mrg")
    assert (len(found), found[0].named["a"].text) == (54, "w5")


@pytest.mark.parametrize(
    "pattern",
    ["N=a .. (N .. (N .. (N .. (N .. (N .. =a)))))", "pattern { A []; B []; C []; D []; E [] }"],
)
def test_a_pattern_with_too_many_ways_is_refused(cli, monkeypatch, pattern):
    monkeypatch.setattr(limits, "_MOST_STEPS", 100_000)
    outcome = cli("search", pattern, FILES / "wide.mrg", "--count")
    assert (outcome.code, outcome.out) == (2, "")
    assert "wide.mrg:1, since the pattern has too many ways" in outcome.err


def test_a_long_file_is_no_reason_to_refuse(monkeypatch):
    monkeypatch.setattr(limits, "_MOST_STEPS", 2000)
    assert len(search("N=a .. ~a", [tree("(S (N a) (N b) (N c))")] * 1000)) == 2000


def test_a_regular_expression_that_runs_away_is_answered_or_stopped(monkeypatch):
    monkeypatch.setattr(limits, "_MOST_SECONDS", 0.2)
    for pattern in (r"/^(\w+\s?)+$/ !< __", "/^(a|a)*$/", "pattern { X [form=/(a|a)*/] }"):
        try:
            outcome = str(search(pattern, FILES / "redos.mrg"))
        except RamuraError as refusal:
            outcome = str(refusal)
        assert outcome.startswith("0 matches") or "takes too long on 'aaa" in outcome
    assert "takes too long" in outcome


@pytest.mark.parametrize(
    ("pattern", "file", "reason"),
    [
        ("NOUN . VERB", "upos.conllu", "matches NOUN; the trees have xpos"),
        ("__ !< NOUN", "upos.conllu", "choose --tags upos"),
        ("nsubj", "upos.conllu", "it is a deprel, which a pattern { ... } of Grew"),
        ("PP", "categories.mrg", "write @PP"),
        ("np < NN", "categories.mrg", "did you mean NP?"),
        ("* < N", "wide.mrg", "any node is written __"),
        ("pattern { X -[obj]-> Y }", "categories.mrg", "the data has no dependencies"),
        ("pattern { X [upos=NNS] }", "upos.conllu", "but some xpos does"),
        ("pattern { X -[nsbuj]-> Y }", "upos.conllu", "did you mean nsubj?"),
        ("pattern { X [Lemma=cat] }", "upos.conllu", "has no Lemma; did you mean lemma?"),
        (r"/^\w+-cat/", "signs.mrg", "write /(?U)"),
        ("S < /NP/|/VP/", "signs.mrg", "starts another pattern"),
        ("NP <# N", "wide.mrg", "head rules were written for other tags"),
    ],
)
def test_a_search_that_cannot_match_says_why(cli, pattern, file, reason):
    assert reason in cli("search", pattern, FILES / file, "--count").err


def test_tags_chooses_the_column(cli):
    outcome = cli("search", "NOUN . VERB", FILES / "upos.conllu", "--tags", "upos")
    assert (outcome.out.split(": ")[1], outcome.err) == ("(NOUN Cats)\n", "")
    assert cli("search", "VBP . NNS", FILES / "upos.conllu").err == ""
    with pytest.raises(RamuraError, match="no tag column pos, but feats, upos, xpos"):
        search("NOUN", FILES / "upos.conllu", tags="pos")


def test_matches_are_counted_by_file_and_by_values(cli):
    outcome = cli("search", "MD", *TREES, "--by", "file")
    assert outcome.out == f"file\tcount\n{TREES[0]}\t1\n{TREES[1]}\t0\n"
    found = search("@VP <# __=head ?< @PRT|ADVP=particle", TREES[0], by=["head.label", "particle"])
    assert list(found.counts.items())[:2] == [(("MD", "_"), 1), (("TO", "_"), 1)]
    assert found.counts["VB", "up"] == 1
    assert search("@NP > @PP", TREES[0], by=["label", "form"]).counts == {("NP", "park"): 1}
    with pytest.raises(RamuraError, match="names no verb, but v"):
        search("VB=v", [Sentence(["a"])], by="verb.lemma")


MARKED = "((S (NP-SBJ (Nn_w (Nn-H a) (Nn b)) (Nr-H c)) (VP (VP (Vv-H d)) (Vv-H *E*) (Vv-H e))))"


@pytest.mark.parametrize("scheme", [None, "niivtb"])
def test_marks_give_the_heads_before_and_after_cleaning(scheme):
    sentences = read_data(MARKED.replace(" (Vv-H *E*)", ""), scheme=scheme)
    heads = {one.text: one.head for one in sentences[0].phrases("S", "NP", "VP")}
    assert heads == {"a b c d e": "e", "a b c": "c", "d e": "e", "d": "d"}
    assert [one.text for one in search("@S|NP <<# c|e", sentences, scheme=scheme)] == [
        "a b c d e",
        "a b c",
    ]
    assert read_data(MARKED, scheme="niivtb")[0].phrases()[0].head_index == 4


def test_phrases_have_the_heads_that_a_search_finds():
    for sentence in ramura.read(TREES, scheme="penn"):
        found = search("__ <<# (__=word !< __) < (__ < __) > __", [sentence])
        heads = [one.head_index for one in sentence.phrases()]
        assert heads == [one.named["word"].start for one in found] == [one.head for one in found]
    sentence = tree("(S (NP (DT the) (NNS cats) (CC and) (NNS dogs)) (VP (VBD ran)))")
    assert [one.head for one in sentence.phrases()] == ["ran", "cats", "ran"]
    assert tree("(NP (NNO buku) (ADJ baru))").phrases()[0].head is None


def test_a_scheme_of_ones_own_has_head_rules_that_saved_runs_ignore(tmp_path):
    path, text = tmp_path / "mine.toml", "(NP (ADJ a) (NNO b) (NNO c))"
    path.write_text('[heads.rules]\nNP = "right PRN; left NNO"\n')
    assert read_data(text, scheme=path)[0].phrases()[0].head == "b"
    assert load_scheme(path).identity() == Scheme(name="none").identity()
    with pytest.raises(RamuraError, match="no head rules"):
        search("NP <# NNO", read_data(text), scheme="icon")
    path.write_text('[heads.rules]\nNP = "NNO"\n')
    with pytest.raises(RamuraError, match=r"mine\.toml:2: .* must start with one of left"):
        load_scheme(path)


def test_a_model_keeps_the_head_rules_of_its_scheme(tmp_path, encoder):
    (tmp_path / "mine.toml").write_text('[heads]\ndefault = "right"\n')
    train_tiny(tmp_path / "model", encoder, scheme=tmp_path / "mine.toml")
    (sentence,) = ramura.load(tmp_path / "model").predict([["tôi", "ăn", "cơm"]])
    assert sentence.phrases()[0].head == "cơm"
