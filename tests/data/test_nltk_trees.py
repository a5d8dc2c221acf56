import nltk
import pytest
from support import INPUTS, SAMPLE, tree

import ramura
from ramura import Sentence


@pytest.mark.parametrize(
    "file", [SAMPLE / "test.mrg", *(INPUTS / f"{n}.mrg" for n in ("roots", "no-single-phrase"))]
)
def test_trees_are_those_that_nltk_reads(file):
    lines = [line for line in file.read_text("utf-8").splitlines() if line.startswith("(")]
    for sentence, line in zip(ramura.read(file), lines, strict=True):
        assert sentence.to_nltk() == nltk.Tree.fromstring(line)
        assert Sentence.from_nltk(nltk.Tree.fromstring(line)) == sentence


def test_a_spaced_word_stays_one_word():
    line = "(S (Np Đà Lạt) (V có))"
    assert tree(line).to_nltk().pos() == [("Đà Lạt", "Np"), ("có", "V")]
    assert Sentence.from_nltk(nltk.ParentedTree.fromstring(line)) == tree(line)


def test_a_chunkers_tree_is_read():
    chunks = nltk.RegexpParser("NP: {<D><N>}").parse([("a", "D"), ("cat", "N"), ("ran", "V")])
    assert Sentence.from_nltk(chunks) == tree("(S (NP (D a) (N cat)) (V ran))")


def test_depth_is_harmless():
    deep = tree("(A " * 3000 + "(N x)" + ")" * 3000)
    assert Sentence.from_nltk(deep.to_nltk()) == deep


@pytest.mark.parametrize("wrong", ["(S (N a))", nltk.Tree("S", [3])])
def test_what_is_no_tree_is_refused(wrong):
    with pytest.raises(ramura.RamuraError, match=r"nltk\.Tree|a leaf must be"):
        Sentence.from_nltk(wrong)
