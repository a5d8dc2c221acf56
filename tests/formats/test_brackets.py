"""Bracketed trees as treebanks and parsers write them."""

import pytest

from ramura import Tree
from ramura.formats.reader import Reader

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
