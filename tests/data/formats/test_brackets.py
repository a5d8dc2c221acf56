"""Bracketed trees as treebanks and parsers write them."""

import pytest
from support import INPUTS, read_data, tree

import ramura
from ramura import InputError, Tree
from ramura.data.formats import FORMATS, tree_blocks
from ramura.data.formats.reader import Reader

GOOD = "(S (N a) (V b))"


def predictions(tmp_path, text):
    (tmp_path / "data").write_text(text)
    return list(Reader.of_predictions(tmp_path / "data", format=None, encoding=None))


@pytest.mark.parametrize("failure", ["()", "(())", "( ( ) )", "(TOP ())", "", " "])
def test_a_failed_parse_keeps_its_place(tmp_path, failure):
    found = predictions(tmp_path, "\n".join([failure, GOOD, failure, GOOD, failure, ""]))
    assert [(one.source.line, len(one.words)) for one in found] == [*enumerate([0, 2, 0, 2, 0], 1)]
    for one in found[::2]:
        assert one.tree == Tree()
        assert one.extras == ({} if failure.strip() else {"blank line": True})


def test_every_parse_may_have_failed(tmp_path):
    assert [one.words for one in predictions(tmp_path, "(())\n()\n")] == [(), ()]


def test_blank_lines_between_trees_of_several_lines_are_no_failures(tmp_path):
    assert len(predictions(tmp_path, "\n(S (N a)\n  (V b))\n\n(())\n\n")) == 2


def test_words_may_stand_in_brackets_of_their_own():
    (sentence,) = ramura.read(INPUTS / "bracketed-leaves.mrg")
    assert sentence == tree("(S (NP-SBJ (NN Adik)) (VP (VB membaca) (NP (NN buku cerita))) (Z .))")


@pytest.mark.parametrize(
    "damaged", ["(S (NP (N)) (VP (V b)))", "(S (N ) (V b))", "(NP the (N dog))"]
)
def test_a_lost_word_or_tag_is_still_an_error(damaged):
    with pytest.raises(InputError, match="tag"):
        read_data(damaged, format="brackets")


@pytest.mark.parametrize("line_break", [" (", "\n  ("])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"(S (SYM :\)) (S (V won)))", (":)", "won")),
        (r"(S (P \() (N a) (P \)))", ("(", "a", ")")),
        (r"(S (N a) (P \())", ("a", "(")),
        (r"(S (SYM \) (NP (N C:\)))", ("\\", "C:\\")),
    ],
)
def test_a_backslash_escapes_a_bracket_unless_it_is_the_word(text, words, line_break):
    found = read_data(f"{GOOD}\n{text}\n{GOOD}\n".replace(" (", line_break))
    assert [one.words for one in found] == [("a", "b"), words, ("a", "b")]


def test_lemma_nodes_and_metadata_are_read_for_a_scheme_to_clean():
    (sentence,) = ramura.read(INPUTS / "lemma-nodes.psd")
    assert sentence.words == ("a,.1", "Hundur", "hundur", "geltir", "gelta", ".")
    written = FORMATS["brackets"].write(sentence)
    assert "(no_et_nf_kk Hundur (lemma hundur))" in written
    assert tree(written) == sentence


@pytest.mark.parametrize("unclosed", ["(S (NP (N c)) (V d)", "(S\n(NP (N c))\n(V d)"])
def test_skipping_unclosed_trees_reads_each_line_a_few_times(monkeypatch, unclosed):
    balance, calls = tree_blocks.balance, []
    monkeypatch.setattr(tree_blocks, "balance", lambda line: calls.append(line) or balance(line))
    monkeypatch.setattr(tree_blocks, "_LOOKAHEAD", 200)
    text = f"{unclosed}\n" * 1000 + GOOD
    assert read_data(text, skip_invalid=True) == [tree(GOOD)]
    assert len(calls) < 10 * text.count("\n")
