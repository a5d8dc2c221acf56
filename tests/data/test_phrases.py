from dataclasses import replace

from support import tree

from ramura import Confidence, Dependencies, Sentence, Tree
from ramura.data.tree import Phrase

SENTENCE = tree("(S (NP-SBJ (N Đà Lạt) (P ,) (N Huế)) (VP (V có) (NPX (N sương))))")


def test_phrases_have_their_written_text_offsets_and_probability():
    whole = "Chào. Đà  Lạt, Huế có sương"
    placed = replace(
        SENTENCE,
        text=whole[6:],
        offsets=((6, 13), (13, 14), (15, 18), (19, 21), (22, 27)),
        confidence=Confidence(0.1, {}, (0.9, 0.8, 0.7, 0.6)),
    )
    words = ("Đà Lạt", ",", "Huế")
    assert placed.phrases("NP") == [Phrase("NP-SBJ", 0, 3, words, "Đà  Lạt, Huế", (6, 18), 0.8)]
    assert [whole[slice(*one.offsets)] for one in placed.phrases()] == [
        one.text for one in placed.phrases()
    ]


def test_phrases_of_a_treebank_have_no_offsets():
    assert SENTENCE.phrases("VP", "NP-OBJ") == [Phrase("VP", 3, 5, ("có", "sương"), "có sương")]
    assert Sentence(["a"]).phrases() == []


def test_print_shows_what_the_sentence_has():
    assert str(tree("(S (N a) (V b))")) == "S\n├─ N  a\n└─ V  b"
    assert repr(SENTENCE).startswith("Sentence(words=(")
    assert str(Sentence(["a", "bb"], {"upos": ["N", "V"]})) == "a   N\nbb  V"
    both = replace(tree("(S (N a))"), dependencies=Dependencies([0], ["root"]))
    assert str(both) == "S\n└─ N  a\n\n──> a  root  N"


def test_brackets_are_put_in_order_and_a_unary_chain_keeps_its_own():
    given = [("C", 1, 2), ("D", 0, 1), ("B", 0, 2), ("A", 0, 2)]
    assert [bracket.label for bracket in Tree(given).brackets] == ["B", "A", "D", "C"]
