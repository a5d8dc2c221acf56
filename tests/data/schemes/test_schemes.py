import pytest
from support import INPUTS, SAMPLE, read_data

import ramura
from ramura.data.schemes.scheme import Scheme, load_scheme


def test_penn_cuts_labels_and_drops_null_elements():
    text = "( (S (NP-SBJ-1 (-NONE- *T*-1)) (NP=2 (-LRB- -LRB-) (X-Y A*) (SYM *)) (-X- (V go))))"
    (sentence,) = read_data(text, scheme="penn")
    assert sentence.words == ("(", "A*", "*", "go")
    assert sentence.tags["xpos"] == ("-LRB-", "X-Y", "SYM", "V")
    assert sentence.tree.brackets == (("S", 0, 4), ("NP", 0, 3), ("-X-", 3, 4))


def test_niivtb_knows_null_elements_by_their_leaf(caplog):
    (sentence,) = ramura.read(INPUTS / "null-elements.mrg", scheme="niivtb")
    assert " ".join(sentence.words) == "biết điểm A* cao ."
    assert " ".join(bracket.label for bracket in sentence.tree.brackets) == "S VP SBAR S NP VP"
    assert sentence.tags["xpos"] == ("Vv", "Nn", "Nr", "Aa", "PU")
    assert not caplog.text


def test_niivtb_removes_nodes_inside_words():
    text = "((NP (Nn_swsp-H (Nc a) (Nn b)) (ON_swsp_Rt (ON c) (Nn_w (Nn d)))))"
    assert read_data(text, scheme="niivtb")[0].tree.brackets == (("NP", 0, 4),)


def test_a_scheme_that_does_not_fit_gets_a_warning(caplog):
    list(ramura.read(INPUTS / "null-elements.mrg", scheme="penn"))
    assert "null-elements.mrg:1: some leaves look like null elements" in caplog.text
    assert "try --scheme niivtb" in caplog.text
    list(ramura.read(SAMPLE / "train.mrg", scheme="ud"))
    assert "the scheme 'ud' may not fit" in caplog.text


@pytest.mark.parametrize(
    ("tag", "category", "word_class"),
    [
        ("Ncfsry", "Nc", "content"),
        ("Yn", "Yn", "content"),
        ("Va--3s", "Va", "functional"),
        ("I", "I", "functional"),
        ("Zc", "Z", "punctuation"),
        ("COMMA", "Z", "punctuation"),
    ],
)
def test_multext_categories(tag, category, word_class):
    scheme = load_scheme("multext")
    assert scheme.category(tag) == category
    assert scheme.word_class(tag) == scheme.word_class(category) == word_class


def test_a_category_is_its_own_category():
    scheme = Scheme(name="mine", category_length=2, punctuation_tags="Z.*")
    assert scheme.category(scheme.category("Zc")) == "PUNCT"


def test_a_user_can_write_a_scheme(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('cut_labels_at = ":"\nrename_labels = { SS = "S" }\nnull_words = "ø"\n')
    (sentence,) = read_data("(SS:main (NP (X ø)) (V a))", scheme=path)
    assert (sentence.words, sentence.tree.brackets) == (("a",), (("S", 0, 1),))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nul_words = 'x'", "unknown setting 'nul_words'; did you mean 'null_words'"),
        ("null_words = '('", "regular expression"),
        ("null_words = ", "bad TOML"),
    ],
)
def test_a_fault_in_a_scheme_names_its_line(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(f"# Mine\n{text}\n")
    with pytest.raises(ramura.InputError, match=rf"mine.toml:2: .*{cause}"):
        load_scheme(tmp_path / "mine.toml")


def test_cutting_tags_keeps_offsets():
    sentence = ramura.Sentence(["Ana"], {"xpos": ["N-H"]}, offsets=((4, 7),))
    cleaned = load_scheme("niivtb").clean(sentence)
    assert (cleaned.tags["xpos"], cleaned.offsets) == (("N",), ((4, 7),))
