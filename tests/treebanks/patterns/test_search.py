import csv
import io
import json
import random
import tracemalloc
import unicodedata

import pytest
from support import read_data, tree

from ramura import Sentence, Tree
from ramura.treebanks.patterns.found import search
from ramura.treebanks.patterns.searches import read_pattern
from ramura.treebanks.patterns.syntax import PatternError

TREES = """\
(ROOT (S (NP-SBJ (PRP$ my) (N cat)) (VP (V saw) (NP (NP (N Đà Lạt)) (, ,) (NP (N cat))))))

(S (NP (SYM =1) (Q ")) (VP (V ran) (P -LRB-)))
"""
SENTENCES = read_data(TREES)


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        ("@NP > S", ["my cat", '=1 "']),
        ("@VP|NP $+ VP", ["my cat", '=1 "']),
        ("NP > S", ['=1 "']),
        ('"PRP$" $++ N', ["my"]),
        ("NP $-- NP", ["cat"]),
        ("VP < !V|NP", ["ran ("]),
        ("NP <<- cat <` N", ["cat"]),
        ("VP <<<2 /Lạt/", ["saw Đà Lạt , cat"]),
        ("NP <<<-1 cat <<< /Đà/", ["Đà Lạt , cat"]),
        ("VP <+(NP) N", ["saw Đà Lạt , cat"]),
        ("S <+(!VP) V", []),
        ("N >+(NP) VP", ["Đà Lạt", "cat"]),
        ('V .+(N|",") cat', ["saw"]),
        ("V .+(N) cat", []),
        ('NP <... { NP ; "," ; NP < N }', ["Đà Lạt , cat"]),
        ('NP <... { NP ; "," }', []),
        ("/^N/ == NP <= (N < cat)", ["cat"]),
        ("cat , my", ["cat"]),
        ("V : Q", ["ran"]),
        ("ROOT", ["my cat saw Đà Lạt , cat"]),
        ('P < "("', ["("]),
        (unicodedata.normalize("NFD", '"Đà Lạt"'), ["Đà Lạt"]),
        ("N < (__=w .. ~w)", ["cat"]),
        ("NP < NP=a <- =a", ["Đà Lạt , cat"]),  # The first NP that is tried for a fails.
        ("NP=a $ (NP !== =a) !< (N < cat)", ["Đà Lạt"]),
        ("VP !< (NP=a < (__ > =a))", ["ran ("]),
    ],
)
def test_what_tregex_adds(pattern, texts):
    assert [match.text for match in search(pattern, SENTENCES)] == texts
    assert read_pattern(pattern).count(SENTENCES) == len(texts)


@pytest.mark.parametrize(
    ("pattern", "position", "cause"),
    [
        ("", 0, "expected a node"),
        ("NP <", 4, "the pattern ends"),
        ("NP VP", 3, "expected a relation"),
        ("S < (NP < N", 4, "is not closed"),
        ("S [< NP )", 8, "expected a relation or ']'"),
        ("NP <<<< N", 3, "no relation <<<<"),
        ("NP <0 N", 3, "no relation <0"),
        ("NP !(!< N)", 3, "two negations"),
        ("/a/#1%i", 3, "no group 1"),
        ("PRP$ < my", 5, '"PRP$"'),
        ("NP < /a(b/", 9, "regular expression"),
        ("NP < /ab", 5, "is not closed"),
        ("NP !< N=a < =a", 12, "no earlier node is named a"),
        ("NP < N &", 8, "expected a relation"),
        ("(" * 500, 50, "nested deeper"),
    ],
)
def test_a_fault_is_shown_at_its_place(pattern, position, cause):
    with pytest.raises(PatternError) as caught:
        read_pattern(pattern)
    message, _, caret = str(caught.value).splitlines()
    assert cause in message
    assert caret == " " * (2 + position) + "^"


def test_any_pattern_is_read_or_refused():
    generator, read = random.Random(0), 0
    parts = [*'<>$.,!?&|()[]{};:=~@/"*\\ ', "NP", " < ", "=a", "<+", "<...", "@ ", "N", "__"]
    for _ in range(3000):
        try:
            pattern = read_pattern(
                "NP" + "".join(generator.choices(parts, k=generator.randint(1, 5)))
            )
        except PatternError:
            continue
        assert pattern.count(SENTENCES) == len(list(pattern.find(SENTENCES)))
        read += 1
    assert read > 100


def test_the_result_has_data_a_table_and_a_display():
    found = search("VP < V=verb ?< NP=object", SENTENCES)
    table = found.tables["matches"]
    assert (table["line"], table["left"]) == ([1, 3], ["my cat", '=1 "'])
    assert (table["name_verb"], table["name_object"]) == (["saw", "ran"], ["Đà Lạt , cat", None])
    assert found[1].subtree() == tree("(VP (V ran) (P -LRB-))")
    assert json.loads(json.dumps(found.to_dict()))["count"] == 2
    assert "&lt;b&gt;" in search("N", [tree("(S (N <b>))")])._repr_html_()
    assert len(search("NP", SENTENCES, scheme="penn")) == len(search("NP", SENTENCES)) + 1
    assert len(search("__", SENTENCES, limit=3)) == 3
    assert str(search("__", [Sentence([])])) == "0 matches of __"


def test_depth_is_no_limit():
    deep = Sentence(["a"], tree=Tree([("X", 0, 1)] * 3000, None))
    (found,) = search("X !> __ <<: (a >> X)", [deep])
    assert found.subtree() == deep


def test_the_command_prints_each_style(cli):
    def out(*arguments):
        outcome = cli("search", *arguments, stdin=TREES.encode())
        assert outcome.code == 0, outcome.err
        return outcome.out

    assert out("V") == "<stdin>:1: (V saw)\n<stdin>:3: (V ran)\n"
    assert (out("NP", "--count"), out("NP", "--count", "--limit", 2)) == ("4\n", "2\n")
    assert out("VP < P", "--to", "text") == "<stdin>:3\nVP\n├─ V  ran\n└─ P  (\n\n"
    first, second = out("V", "--to", "concordance", "--context", 1).splitlines()
    assert first.endswith(" cat [saw] Đà Lạt")
    assert first.index("[") == second.index("[")
    rows = list(csv.DictReader(io.StringIO(out("V=v", "--to", "tsv")), delimiter="\t"))
    assert [(row["left"], row["name_v"]) for row in rows] == [("my cat", "saw"), ("'=1 \"", "ran")]
    assert json.loads(out("ROOT", "--to", "jsonl"))["tree"] == TREES.splitlines()[0]
    assert read_data(out("N", "--to", "sentences")) == SENTENCES[:1]
    failed = cli("search", "NP <", stdin=TREES.encode())
    assert (failed.code, failed.out, failed.err.splitlines()[-1]) == (2, "", "      ^")


def test_memory_does_not_grow_with_the_file(cli, tmp_path):
    peaks = []
    for copies in (1, 400, 3200):
        (tmp_path / "trees").write_text(TREES * copies, "utf-8")
        tracemalloc.start()
        assert cli("search", "V", tmp_path / "trees", "--out", tmp_path / "out").code == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len((tmp_path / "out").read_text("utf-8").splitlines()) == 6400
    assert peaks[2] < peaks[1] + 500_000  # Under 200 bytes for each further copy.
