"""Schemes for treebanks whose leaves include ids, metadata and lemmas."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_data, tree

import ramura
from ramura.data.schemes.scheme import built_in_schemes, load_scheme

HERE = Path(__file__).parent
FILES = {
    "penn-historical": HERE / "id-nodes.psd",
    "greynir": HERE / "lemma-nodes.psd",
    "icepahc": HERE / "word-dash-lemma.psd",
}


def cleaned(text, scheme):
    return load_scheme(scheme).clean(tree(text))


def labels(sentence):
    return " ".join(bracket.label for bracket in sentence.tree.brackets)


@pytest.mark.parametrize(
    ("scheme", "words", "tags", "lemmas", "phrases"),
    [
        ("penn-historical", "The miller slept .", "D N VBD .", None, "IP NP"),
        (
            "greynir",
            "Hundur geltir .",
            "no_et_nf_kk so_0_et_p3 grm",
            ("hundur", "gelta", "_"),
            "S IP NP VP",
        ),
        (
            "icepahc",
            "Hestur inn hljóp .",
            "N-N D-N VBDI .",
            ("hestur", "hinn", "hlaupa", "."),
            "IP NP",
        ),
    ],
)
def test_only_words_are_left(caplog, scheme, words, tags, lemmas, phrases):
    (one,) = ramura.read(FILES[scheme], scheme=scheme)
    assert (" ".join(one.words), " ".join(one.tags["xpos"])) == (words, tags)
    assert (one.lemmas, labels(one), caplog.text) == (lemmas, phrases, "")


@pytest.mark.parametrize("scheme", FILES)
def test_under_penn_a_warning_names_the_right_scheme(caplog, scheme):
    list(ramura.read(FILES[scheme], scheme="penn"))
    (warning,) = caplog.messages
    assert warning.startswith(f"{FILES[scheme]}:1: ")
    assert warning.endswith(f"try --scheme {scheme}")


def test_an_idiom_tagged_id_is_not_taken_for_an_id(caplog):
    (one,) = read_data("((S (NP (NN a)) (ID b)))", scheme="penn")
    assert (one.words, caplog.text) == (("a", "b"), "")


@pytest.mark.parametrize("scheme", FILES)
def test_function_tags_survive_until_labels_are_cut(scheme):
    (raw,) = ramura.read(FILES[scheme])
    assert "NP-S" in labels(load_scheme(scheme).keep_real_words(raw))


def test_metadata_and_null_elements_go_and_a_real_zero_stays():
    one = cleaned(
        "((METADATA (AUTHOR A:1532)) (IP-MAT (CODE <P_8>) (NP-SBJ *con*) (MD Shal@) (BE @be)"
        " (CP (WNP-1 0) (C 0) (NP *T*-1) (VB *) (P $unto) (NUM-2 0) (N to-day))) (ID A,1))",
        "penn-historical",
    )
    assert (one.words, labels(one)) == (("Shal", "be", "unto", "0", "to-day"), "IP CP")
    assert one.tags["xpos"] == ("MD", "BE", "P", "NUM", "N")
    assert one.multiwords == (("Shalbe", 0, 2),)


@pytest.mark.parametrize(
    ("leaf", "word", "lemma"),
    [
        ("---", "-", "-"),
        ("-----", "--", "--"),
        ("-", "-", "_"),
        ("Nord-Norge-nord-norge", "Nord-Norge", "nord-norge"),
        ("a<dash/>b-a<dash/>c", "a<dash/>b", "a<dash/>c"),
        ("$-$", "$", "$"),
    ],
)
def test_a_leaf_is_split_at_the_right_dash(leaf, word, lemma):
    one = cleaned(f"((IP (VB-1 fer-fara) (N-D {leaf})) (ID A,.1))", "icepahc")
    assert (one.words, one.lemmas) == (("fer", word), ("fara", lemma))
    assert one.tags["xpos"] == ("VB", "N-D")


def test_lemmas_are_found_in_a_tree_with_no_id():
    assert cleaned("(IP (VB fer-fara) (. .-.))", "icepahc").lemmas == ("fara", ".")


def test_greynir_keeps_spaced_words_and_drops_their_expansions():
    text = "(S0 (NP (ao hins vegar (lemma hins vegar)) (no ab (lemma a) (exp_seg a-b)) (grm .)))"
    one = cleaned(text, "greynir")
    assert (one.words, one.lemmas) == (("hins vegar", "ab", "."), ("hins vegar", "a", "_"))
    assert (one.tags["xpos"], one.tree.brackets) == (("ao", "no", "grm"), (("NP", 0, 3),))


def test_a_greynir_word_may_have_an_expansion_and_no_lemma():
    one = cleaned("(NP (no (_ ab) (exp_seg a-b)) (so (_ c) (exp_seg c) (lemma d)))", "greynir")
    assert (one.words, one.tags["xpos"], one.lemmas) == (("ab", "c"), ("no", "so"), ("_", "d"))


@pytest.mark.parametrize("scheme", FILES)
@pytest.mark.parametrize("text", ["Nord-Norge", "bla-bla", "a-b c-d", "bla-bla .", "US$ $5 @me 0"])
def test_a_prediction_keeps_its_words(scheme, text):
    leaves = " ".join(f"(N {word})" for word in text.split())
    one = cleaned(f"(IP {leaves})", scheme)
    assert (" ".join(one.words), one.lemmas) == (text, None)


def test_a_prediction_from_raw_text_keeps_a_zero_with_a_wrong_tag():
    one = replace(tree("(IP (C 0) (N *))"), offsets=((0, 1), (2, 3)))
    assert load_scheme("penn-historical").clean(one).words == ("0", "*")


LEAVES = ["(N a-b)", "(N-D a$-a)", "(D $b-b)", "(. .-.)", "(. *-*)", "(, ---)", "(NUM 0-0)"]
LEAVES += ["(C 0)", "(NP-1 *T*-1)", "(N-1-2 c)", "(CODE <x>)", "(N @d@)", "(NP-SBJ (N e-f-e-f))"]
SCHEMES = built_in_schemes()


@given(st.lists(st.sampled_from(LEAVES), min_size=1, max_size=5), st.booleans())
def test_cleaning_twice_changes_nothing(leaves, has_id):
    raw = tree(f"((IP-MAT {' '.join(leaves)}) {'(ID A,1)' * has_id})")
    for scheme in SCHEMES:
        once = scheme.clean(raw)
        twice = scheme.clean(once)
        assert (twice, twice.lemmas, twice.multiwords) == (once, once.lemmas, once.multiwords)
