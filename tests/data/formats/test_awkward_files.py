"""Files that are easily misread: each gives the right sentences, or a message that says why not."""

import json

import pytest
from support import INPUTS, read_data

import ramura
from ramura import InputError
from ramura.data.formats.reader import Reader

FILES = INPUTS / "files"
BEAR = ["Der Bär schläft"]


def read(name, **options):
    return list(ramura.read(FILES / name, **options))


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("plus.conllup", ["Elle prend une décision"]),
        ("plus-reordered.conllup", ["Il dort"]),
        ("excel-quote.conllu", ['" pain ,']),
        ("markup-lines.conll", ["Koira haukkuu", "Sataa"]),
        ("long-head.xml", ["Hunde bellen"]),
        ("tiger-commented.xml", BEAR),
        ("tiger-latin1.xml", BEAR),
        ("no-format-line.export", ["Honden blaffen"]),
        ("negra-year.export", ["Der #2024 schläft ."]),
        ("col-spacy.tsv", ["Il dort .", "Le chat vient"]),
        ("col-ud.tsv", ["Il dort", "Elle vient"]),
        ("empty-last-column.vrt", ["Der Hund bellt .", "Er schläft ."]),
        (
            "docstart.txt",
            ["Anna lives in Oslo .", "She likes the old town .", "It rains in Bergen ."],
        ),
        ("tab-comment.tsv", ["Anna wohnt hier", "Bonn wächst"]),
    ],
)
def test_the_words_are_right_for_any_command(cli, name, texts):
    records = cli("convert", FILES / name, "--to", "jsonl").out.splitlines()
    assert [" ".join(json.loads(one)["words"]) for one in records] == texts
    as_input = Reader(FILES / name, segmenting=True).with_text("auto")
    assert [" ".join(one.words) for one in as_input] == texts


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("plus.conllup", {"PARSEME:MWE": "* 1:LVC.full * 1", "upos": "PRON VERB DET NOUN"}),
        ("plus-reordered.conllup", {"lemmas": "il dormir", "upos": "PRON VERB"}),
        ("excel-quote.conllu", {"feats": "_ Case=Acc,Nom _", "lemmas": '" pain ,'}),
        (
            "col-spacy.tsv",
            {"lemmas": "il dormir .", "upos": "PRON VERB PUNCT", "xpos": "CLS V PONCT"},
        ),
        ("col-ud.tsv", {"lemmas": "il dormir", "upos": "PRON VERB"}),
        ("empty-last-column.vrt", {"xpos": "ART NN VVFIN $."}),
        ("tab-comment.tsv", {"xpos": "B-PER O O"}),
    ],
)
def test_each_column_is_the_right_layer(cli, name, layers):
    first = read_data(cli("convert", FILES / name, "--to", "jsonl").out)[0]
    assert {name: " ".join(first.word_layers()[name]) for name in layers} == layers


@pytest.mark.parametrize("name", ["markup-lines.conll", "col-ud.tsv", "plus-reordered.conllup"])
def test_heads_are_kept(name):
    assert read(name)[0].dependencies.heads == (2, 0)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("conll2009.txt", ":1: this is CoNLL-2009"),
        ("conll2012.txt", ":1: this is CoNLL-2012"),
        ("other-xml.xml", ":1: this is Alpino XML"),
        ("tiger-truncated.xml", ":10: the file is cut off"),
        ("tiger-external.xml", ":11: part of the corpus is in another file"),
        ("col-malt.tsv", r":1: which column is which.*'Il', 'PRON', '2', 'nsubj'.*--columns"),
        ("col-fr.tsv", ":1: which column is which.*'Mot'"),
        ("wt-hash.pos", ":2: '#' has no tag"),
    ],
)
def test_what_cannot_be_read_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        read(name)
    with pytest.raises(InputError, match=message):
        list(Reader(FILES / name, segmenting=True).with_text("auto"))


@pytest.mark.parametrize("name", ["conll2009.txt", "conll2012.txt"])
def test_the_columns_that_a_refusal_suggests_work(cli, name):
    names = cli("stats", FILES / name).err.split("--columns ")[1].strip()
    sentences = read_data(cli("convert", FILES / name, "--columns", names, "--to", "jsonl").out)
    assert [one.tags["xpos"][:2] for one in sentences] == [("NNS", "VBP"), ("JJ", "NN")]


def test_named_columns_in_python_and_in_scoring(cli, tmp_path):
    names, gold = ["word", "upos", "head", "deprel"], FILES / "col-malt.tsv"
    sentences = read("col-malt.tsv", columns=names)
    assert sentences[1].dependencies == ramura.Dependencies((2, 3, 0), ("det", "nsubj", "root"))
    assert read("col-fr.tsv", columns=["word", "lemma", "upos"])[0].words == ("Il", "dort", ".")
    for format in ("conllu", "jsonl", "columns"):
        ramura.write(sentences, tmp_path / format, format=format)
        scored = cli("score", gold, tmp_path / format, "--columns", ",".join(names), "--json")
        assert json.loads(scored.out)["dependencies"]["las"]["f1"] == 100


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("<!DOCTYPE html>\n<html><body>Il dort</body></html>\n", "HTML"),
        ('<doc id="1">\nIl dort .\n</doc>\n', "markup that starts with <doc>"),
        ("<s> Il dort . </s>\n", "markup that starts with <s>"),
        ("# ::id 1\n# ::snt He sleeps\n(s / sleep-01\n  :ARG0 (h / he))\n", "AMR"),
        ("#FORMAT=WebAnno TSV 3.3\n\n#Text=Il dort\n1-1\t0-2\tIl\n", "WebAnno TSV"),
        ('"<dort>"\n\t"dormir" V\n', "Constraint Grammar"),
        ("{\\rtf1 Il dort}\n", "RTF"),
    ],
)
def test_other_formats_are_refused_by_name(text, name):
    with pytest.raises(InputError, match=f"data:1: this is {name}"):
        read_data(text)


@pytest.mark.parametrize("name", ["plus.conllup", "plus-reordered.conllup"])
def test_conllu_plus_is_written_back(cli, name):
    assert cli("convert", FILES / name, "--to", "conllup").out == (FILES / name).read_text()


def test_plain_conllu_says_that_it_drops_a_column(cli):
    outcome = cli("convert", FILES / "plus.conllup", "--to", "conllu")
    assert "no place for PARSEME:MWE; to keep them, write conllup" in outcome.err
    assert read_data(outcome.out)[0] == read("plus.conllup")[0].with_layers(
        ["upos", "feats", "lemmas", "dependencies"]
    )


def test_documents_and_ids_are_read_and_given_back(cli):
    first, second, third = read("docstart.txt")
    assert first.document != second.document == third.document
    assert cli("convert", FILES / "docstart.txt", "--to", "columns").out.count("-DOCSTART-") == 2
    assert read("no-format-line.export")[0].id == "story/1"
    assert read_data("( (S (N a) (V b)) (ID MILL,1.1))")[0].id == "MILL,1.1"
    assert read_data("(S (N a) (ID b))")[0].id is None
    assert "# sent_id = s1\n" in cli("convert", FILES / "tiger-latin1.xml", "--to", "conllu").out


def test_a_folder_as_out_does_not_become_a_file(cli, tmp_path):
    outcome = cli("convert", FILES / "col-ud.tsv", "--to", "jsonl", "--out", f"{tmp_path}/new/")
    assert (outcome.code, [*tmp_path.iterdir()]) == (1, [])
    assert "this names a folder" in outcome.err
    with pytest.raises(InputError, match="names a folder"):
        ramura.write([], f"{tmp_path}/new/", format="jsonl")
