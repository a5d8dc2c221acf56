"""Files as people have them."""

import bz2
import gzip
import lzma
import shutil
import unicodedata

import pytest
from support import INPUTS, read_data, tree

import ramura
from ramura import InputError, Sentence, Tree
from ramura.data.formats import FORMATS, notation
from ramura.data.formats.reader import Reader
from ramura.data.schemes.scheme import Spelling
from ramura.data.text.lines import MAX_LINE_LENGTH

TREES = "(S (NP (N Ană)) (VP (V știe)) (P .))\n(S (NP (N Dan)) (VP (V tace)))\n" * 2
CLEAN = {
    name: "".join(map(FORMATS[name].write, read_data(TREES)))
    for name in ("brackets", "conllu", "columns", "tokens", "jsonl")
}
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be with no bom": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: "\n" * 300 + text.replace("\n\n", "\n \n\n\n") + "\n\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "utf-16-le with no bom": lambda text: text.encode("utf-16-le"),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("format", CLEAN)
@pytest.mark.parametrize("way", SAVED_AS)
def test_however_a_file_is_saved_it_reads_the_same(format, way):
    expected = read_data(CLEAN[format], format=format)
    assert len(expected) == 4
    assert read_data(SAVED_AS[way](CLEAN[format])) == expected


@pytest.mark.parametrize("format", ["brackets", "conllu", "columns", "jsonl"])
@pytest.mark.parametrize(
    "head", ["# a comment (really)\n", "My treebank\n\n", "Part 1) News (v2)\n"]
)
def test_comments_and_titles_are_not_data(format, head):
    assert read_data(head + CLEAN[format]) == read_data(CLEAN[format])


def test_a_title_is_never_passed_over_in_silence(caplog):
    read_data("My treebank\n" + TREES)
    assert "data:1: taken for a title" in caplog.text


@pytest.mark.parametrize(
    "layout",
    [
        TREES.replace("\n", " "),
        TREES.replace(" (", "\n  ("),
        TREES.replace(" (", "\n("),
        TREES.replace(" (", "\n\n\t("),
        TREES.replace("(", "( ").replace(")", " )"),
        TREES.replace(")", "\n)"),
        "".join(f"<s id=1>{line}</s>\n" for line in TREES.splitlines()),
        "".join(f"    {line}\n" for line in TREES.splitlines()),
    ],
)
def test_the_layout_of_trees_does_not_matter(layout):
    assert read_data(layout) == read_data(TREES)


def test_decomposed_words_stay_as_written_and_compare_as_composed():
    decomposed = read_data(unicodedata.normalize("NFD", TREES))
    assert decomposed[0].words[0] == "Ana\u0306"
    assert Spelling().plain(decomposed[0].words[0]) == "Ană"
    assert ramura.score(read_data(TREES), decomposed).brackets.f1 == 100


def test_a_folder_is_read_in_order_of_name(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "1.mrg").write_text("(S (N two))")
    (tmp_path / "a.mrg").write_text("(S (N one))")
    (tmp_path / "README.md").write_text("About (this) treebank")
    (tmp_path / ".hidden").write_bytes(b"\xff")
    assert [one.words for one in ramura.read(tmp_path)] == [("one",), ("two",)]


def test_another_encoding_needs_its_name():
    data = "(S (N x))\n(S (N Ană))\n".encode("cp1250")
    with pytest.raises(InputError, match=r"data:2: .*--encoding"):
        read_data(data)
    assert read_data(data, encoding="cp1250")[1].words == ("Ană",)
    assert len(read_data(data, skip_invalid=True)) == 1


@pytest.mark.parametrize(
    "data", [b"Ana \xbatie\n" * 2, b"Ana\0 vine\n" * 2, "Мама мыла\n".encode("cp1251")]
)
def test_bytes_that_are_not_utf8_are_not_taken_for_utf16(data):
    with pytest.raises(InputError, match=r"data:1: .*--encoding"):
        read_data(data)


@pytest.mark.parametrize("start", ["a ", "ab "])
def test_utf16_is_known_wherever_its_first_bytes_are_cut(start):
    assert read_data((start + "😀" * 600).encode("utf-16-le"))[0].words[1] == "😀" * 600


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_damaged_compressed_file_is_an_error(module):
    whole = module.compress(TREES.encode() * 50)
    for data in (whole[:-20], whole[:20] + bytes(20) + whole[40:]):
        with pytest.raises(InputError, match="file is damaged"):
            read_data(data)


def test_content_and_not_name_shows_compression(tmp_path):
    (tmp_path / "plain.gz").write_text(TREES)
    assert len(list(ramura.read(tmp_path / "plain.gz"))) == 4


@pytest.mark.parametrize(("kind", "name"), [("zip", "zip"), ("gztar", "tar")])
def test_an_archive_is_named(tmp_path, kind, name):
    archive = shutil.make_archive(tmp_path / "a", kind, INPUTS)
    with pytest.raises(InputError, match=f"this is a {name} archive"):
        list(ramura.read(archive))


def test_linked_folders_are_read_once(tmp_path):
    for name in ("data", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.mrg").write_text(f"(S (N {name}))")
    (tmp_path / "data/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "data")
    assert [one.words for one in ramura.read(tmp_path / "data")] == [("data",), ("elsewhere",)]


@pytest.mark.parametrize("format", CLEAN)
def test_words_with_spaces_survive(format):
    (sentence,) = ramura.read(INPUTS / "spaced-words.mrg")
    (again,) = read_data(FORMATS[format].write(sentence))
    assert sentence.words == again.words == ("Đà Lạt", "có", "sương mù", ".")


def test_wrapped_trees_over_many_lines():
    found = list(ramura.read(INPUTS / "wrapped-multiline.mrg"))
    assert [(len(one.words), len(one.tree.brackets)) for one in found] == [(4, 4), (3, 3)]
    assert [one.source.line for one in found] == [2, 9]


def test_any_root_wrapper_gives_the_same_tree():
    found = list(ramura.read(INPUTS / "roots.mrg"))
    assert found == [found[0]] * 5
    assert found[0].tree.brackets == (("S", 0, 2), ("NP", 0, 1), ("VP", 1, 2))


def test_a_tree_needs_no_single_phrase():
    found = ramura.read(INPUTS / "no-single-phrase.mrg")
    assert [len(one.tree.brackets) for one in found] == [0, 1]


def test_penn_escapes_are_brackets():
    text = "(S (-LRB- -LRB-) (X :--RRB-) (LBRK LBKT))"
    assert tree(text).words == ("(", ":-)", "LBKT")
    assert tree(text).tags["xpos"][0] == "-LRB-"
    assert notation.format_tree(tree(text)) == text


def test_a_hash_is_a_word_in_columns():
    found = ramura.read(INPUTS / "hash-word.tsv")
    assert [one.words for one in found] == [("Locul", "#", "1"), ("#", "2")]


def test_columns_may_have_spaces_a_header_or_markup():
    expected = read_data("a\tN\nb\tV\n")
    assert read_data("a N\nb  V\n", format="columns") == expected
    assert read_data("word\ttag\na\tN\nb\tV\n") == expected
    assert read_data("<doc>\n<s>\na\tN\nb\tV\n</s>\n</doc>\n") == expected


def test_conllu_keeps_every_byte():
    (sentence,) = ramura.read(INPUTS / "multiword.conllu")
    assert sentence.words == ("Voy", "a", "el", "mar", ".")
    assert FORMATS["conllu"].write(sentence).encode() == (INPUTS / "multiword.conllu").read_bytes()


def test_other_columns_and_keys_are_kept():
    for format, text in (("columns", "a\t-\tN\n\n"), ("jsonl", '{"id": 7, "words": ["a"]}\n')):
        assert FORMATS[format].write(read_data(text)[0]) == text


@pytest.mark.parametrize("line", ["( a ) b", "(Reuters) Ana vine (azi)", "# 1 hit", "{ a } b"])
def test_plain_lines_are_not_taken_for_another_format(line):
    assert read_data(line)[0].words == tuple(line.split())


ROW = "\ta\ta\tX\t_\t_\t0\troot\t_\t_\n"


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        ((INPUTS / "unclosed.mrg").read_bytes(), 2, "not closed"),
        ((INPUTS / "short-row.conllu").read_bytes(), 2, "4 columns came where 10 were expected"),
        ("(S (N a))\n(S (N b)))\n", 2, "closes nothing"),
        ("(S (N a))\nS (N b))\n", 2, "'S' is in no tree"),
        ("(S (N a))\n(S\n  (N a) b)\n", 3, "'b' has no tag"),
        ("(S (N a))\n(S (N) (V b))\n", 2, "needs a tag and a word"),
        ("(S (N a))\n(S ((N a) (V b)) (P .))\n", 2, "no label"),
        ("(S " * 100_000 + "(N a)" + ")" * 100_000, 1, "limit of 5,000"),
        ("a b\n" + "x" * (MAX_LINE_LENGTH + 1), 2, "limit of 4,000,000"),
        (f"1{ROW}2{ROW}1{ROW}", 3, "blank line missing"),
        ("a\ta\tN\nb\tV\nc\tc\tN\n", 2, "2 columns came"),
        ('{"words": ["a"]}\n{"words": ["a"\n', 2, "bad JSON"),
        ('{"words": "a b"}', 1, "list of strings"),
        ('{"words": ["a"], "tags": {"xpos": []}}', 1, "0 xpos tags for 1 words"),
        ('{"words": ["a"], "tree": "(S (N b))"}', 1, "differ"),
        ('{"words": ["\\ud800"]}', 1, "surrogate"),
        ('{"words": ' + "[" * 100_000, 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_names_its_line_and_cause(data, line, cause):
    with pytest.raises(InputError, match=rf"data:{line}: .*{cause}"):
        read_data(data)


def test_a_deep_tree_within_the_limit_needs_no_recursion():
    text = "(S " * 4000 + "(N a)" + ")" * 4000
    assert notation.format_tree(tree(text)) == text
    assert ramura.score([tree(text)], [tree(text)]).brackets.matched == 4000


GOOD = ["(S (NP (N a)) (V b))", "(S (NP (N y)) (V z))"]


@pytest.mark.parametrize("breaks", [" (", "\n  ("])
@pytest.mark.parametrize("bad", ["(S (NP (N c)) (V d)", "(S (NP (N c))) (V d))", "(S (N c) d)"])
def test_skipping_loses_the_bad_tree_and_no_other(bad, breaks, caplog):
    text = "\n".join([GOOD[0], bad, GOOD[1], bad, GOOD[0]]).replace(" (", breaks)
    assert read_data(text, skip_invalid=True) == [tree(GOOD[0]), tree(GOOD[1]), tree(GOOD[0])]
    assert "skipped 2 invalid sentences" in caplog.text


@pytest.mark.parametrize("between", [0, 1, 3])
def test_an_unclosed_tree_and_an_overclosed_one_do_not_swallow_those_between(between):
    text = "\n".join([GOOD[0], "(S (N c) (V d)", *[GOOD[1]] * between, "(S (N e) (V f)))"])
    with pytest.raises(InputError, match=r"data:2: .*not closed"):
        read_data(text)
    assert read_data(text, skip_invalid=True) == [tree(GOOD[0]), *[tree(GOOD[1])] * between]


def test_a_bad_byte_costs_one_whole_tree():
    data = b"(S (NP (N caf\xe9))\n  (VP (V b))\n  (PP (P c)))\n" + GOOD[0].encode()
    assert read_data(data, skip_invalid=True) == [tree(GOOD[0])]


def test_a_reader_takes_sentences_or_another_reader():
    sentences = read_data(TREES)
    reader = Reader.of_predictions(iter(sentences), encoding="cp1250")
    assert (reader.files, reader.name, reader.format) == ([], "<sentences>", "brackets")
    assert list(reader) == sentences
    assert Reader(ramura.read(INPUTS / "multiword.conllu")).scheme(None).name == "ud"
    inner = Reader(INPUTS / "unclosed.mrg", skip_invalid=True)
    assert (len(list(Reader(inner))), inner.skipped) == (2, 1)


def test_a_folder_has_one_format(tmp_path):
    (tmp_path / "a.mrg").write_text("\n")
    (tmp_path / "b.mrg").write_text(GOOD[0])
    assert Reader(tmp_path).format == "brackets"
    (tmp_path / "c.log").write_text("Made on Monday")
    with pytest.raises(InputError, match=r"c.log: this reads as tokens"):
        list(ramura.read(tmp_path))


@pytest.mark.parametrize("row", ["{n}\t{word}\tN", '"{word}"\t"N"', "{word} N"])
def test_columns_may_be_numbered_quoted_or_spaced(row):
    block = "".join(row.format(n=n, word=word) + "\n" for n, word in enumerate("abc", 1))
    assert read_data(f"{block}\n{block}") == [Sentence([*"abc"], {"xpos": [*"NNN"]})] * 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Ana,Np\nvine,Vm\nazi,Rg\n", "looks like CSV"),
        ('[\n{"words": ["a"]}\n]\n', "JSON array"),
        ("s1\tAna vine azi .\n", "running text"),
        ("a\tN\n#tag\nb\tV\n", "1 columns came"),
    ],
)
def test_near_misses_are_refused_and_not_misread(data, cause):
    with pytest.raises(InputError, match=cause):
        read_data(data)


def test_sentence_markers_among_tokens():
    assert read_data('<s id="1">\na b\n</s>\n') == [Sentence(["a", "b"])]


def test_a_tree_orders_its_brackets_and_refuses_crossing_ones():
    assert Tree([("NP", 0, 1), ("S", 0, 2)]).brackets == (("S", 0, 2), ("NP", 0, 1))
    with pytest.raises(ramura.RamuraError, match="crosses"):
        Tree([("A", 0, 2), ("B", 1, 3)])


def test_a_sentence_is_a_value_made_of_words():
    assert len(set(read_data(TREES))) == 2
    with pytest.raises(InputError, match="a list of words"):
        Sentence("Ana vine")


@pytest.mark.parametrize("heads", ["2.0, 0.0, null", '"2", "0", null'])
def test_heads_in_json_may_be_whole_floats_or_strings(heads):
    text = f'{{"words": ["a", "b", "c"], "heads": [{heads}], "relations": ["x", "root", "_"]}}'
    assert read_data(text)[0].dependencies.heads == (2, 0, None)
