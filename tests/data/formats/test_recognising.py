"""Telling plain text from annotated files, and what each format can hold."""

import pytest
from support import INPUTS, SAMPLE, read_data

import ramura
from ramura import InputError
from ramura.data.formats import FORMATS
from ramura.data.formats.reader import Reader

SAVED = ["verse", "aside", "numbered-lines", "labelled-lines", "ascii-commas-zh"]
PROSE = [
    *((INPUTS / f"{name}.txt").read_text() for name in SAVED),
    "Go Home\nCome Back\nStay Here\n\nGo Home\nCome Back\nStay Here\n",
    "(Ảnh (minh họa))\n(Nguồn: báo)\n",
    "(Laughs (very) loudly)\n(Applause)\n",
    "(1) (a) The tenant pays.\n(2) (b) The owner (if any) repairs.\n",
    "(xem (hình 1) (bảng 2))\n",
    "(See (Figure 1) (Table 2))\n",
    "Tôi đi học\tPOS\nTrời mưa to\tNEG\nRất hay\tPOS\n",
    "Tin mới\n\n(Xem thêm)\n",
    "Nam:\tChào anh.\nLan:\tChào em.\n",
    "cat\tmèo\ndog\tchó\n",
    "France\tParis\nItaly\tRome\n",
    "tuyệt vời\tpositive\nquá tệ\t0\n",
    "tôi rất thích món này lắm\tPOS\nquán này phục vụ quá tệ\tNEG\n",
    "我喜欢咖啡。\tPOS\n今天下雨了。\tNEG\n",
    "1\t2024\tvi\tbáo\tTrời mưa to.\n2\t2024\tvi\tbáo\tTôi đi học.\n",
    "Tôi đi\thọc.\n",
    '["Xin chào", anh nói.]\n',
    "[[Hà Nội]] là thủ đô.\n",
    "and/or he/she km/h\n",
    "AC/DC TCP/IP I/O\n",
    "12/3 1/2 và/hoặc\n",
]


@pytest.mark.parametrize("text", PROSE, ids=lambda text: text[:20])
def test_a_models_plain_input_loses_no_word(tmp_path, text):
    (tmp_path / "data").write_text(text)
    passages = Reader(tmp_path / "data", segmenting=True).with_text("auto")
    assert " ".join(one.text for one in passages).split() == text.split()
    sentences = Reader(tmp_path / "data", expect_prose=True)
    assert [word for one in sentences for word in one.words] == text.split()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 Ana Ana PROPN Np _ 2 nsubj\n2 vine veni VERB Vm _ 0 root\n", "8 columns came"),
        ("1 Ana Ana PROPN 2 nsubj\n2 vine veni VERB 0 ROOT\n", "6 columns came"),
        ("(S (VP (N 0=das) (V 2=lesen)) (V 1=will))\n", "discbracket"),
        ("<p>Xem <graph /> nhé</p>\n", "no <s> element"),
        ("<text><s>Xem <graph /> nhé</s></text>\n", "holds text"),
    ],
)
@pytest.mark.parametrize("segmenting", [False, True])
def test_a_near_miss_of_a_format_is_refused_and_not_misread(tmp_path, text, cause, segmenting):
    (tmp_path / "data").write_text(text)
    with pytest.raises(ramura.InputError, match=cause):
        list(Reader(tmp_path / "data", segmenting=segmenting))


def test_a_tree_with_labels_in_lower_case_is_known_by_its_tags(tmp_path):
    (tmp_path / "data").write_text("(câu (Np Ana) (Vm vine))\n")
    assert Reader(tmp_path / "data", segmenting=True).format == "brackets"


def test_a_doubt_names_the_tab_and_the_flag(caplog):
    Reader(INPUTS / "labelled-lines.txt", segmenting=True)
    assert "each tab as a space" in caplog.text
    assert "--from columns" in caplog.text


@pytest.mark.parametrize("format", ["brackets", "conllu", "columns", "jsonl", "word-tag"])
@pytest.mark.parametrize("count", [1, 20])
def test_a_models_annotated_input_is_still_recognised(tmp_path, format, count):
    ramura.write([*ramura.read(SAMPLE / "train.mrg")][:count], tmp_path / "data", format=format)
    assert Reader(tmp_path / "data", segmenting=True).format == format


@pytest.mark.parametrize(
    "name",
    [
        "hash-word.tsv",
        "id-header.tsv",
        "one-word-first.tsv",
        "lemma-last.tsv",
        "spreadsheet-quotes.tsv",
        "roots.mrg",
        "unclosed.mrg",
        "no-single-phrase.mrg",
        "wrapped-multiline.mrg",
        "bracketed-leaves.mrg",
        "lemma-nodes.psd",
        "short-row.conllu",
        "negra.export",
        "word-slash-tag.txt",
        "odd-words.jsonl",
    ],
)
def test_treebank_files_are_not_taken_for_text(name):
    assert Reader(INPUTS / name, segmenting=True).format == Reader(INPUTS / name).format != "tokens"


@pytest.mark.parametrize("header", ["", "word\ttag\n", "text\tpos\n"])
def test_a_long_word_does_not_make_columns_a_table(tmp_path, header):
    (tmp_path / "data.tsv").write_text(header + "Ana\tNp\nxem\tV\nvô tuyến truyền hình\tN\n.\tCH\n")
    assert Reader(tmp_path / "data.tsv", segmenting=True).format == "columns"
    assert len(next(ramura.read(tmp_path / "data.tsv")).words) == 4


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_table_of_texts_is_not_taken_for_words(delimiter):
    text = (INPUTS / "corpus/rows.csv").read_text().replace(",", delimiter)
    with pytest.raises(InputError, match="only `ramura predict` reads"):
        read_data(text)


def test_word_tag_lines():
    first, second = ramura.read(INPUTS / "word-slash-tag.txt")
    assert first.words + second.words == ("Mèo", "đang", "ngủ", ".", "Học_sinh", "đọc", "sách", ".")
    assert first.tags["xpos"] == ("N", "R", "V", "CH")
    (brown,) = read_data("The/at 1/2/cd //in ./.\n")
    assert (brown.words, brown.tags["xpos"]) == (("The", "1/2", "/", "."), ("at", "cd", "in", "."))
    with pytest.raises(InputError, match="data:2: 'c' has no tag"):
        read_data("a/N b/V ./Z\nc d/V\n")


@pytest.mark.parametrize(
    "format", [name for name, one in FORMATS.items() if one.writable and name != "parquet"]
)
def test_a_format_keeps_a_layer_or_says_that_it_cannot(tmp_path, caplog, format):
    (sentence,) = read_data(
        '{"tree": "(S (N a) (V b))", "tags": {"upos": ["X", "Y"], "ner": ["O", "B"]}, '
        '"lemmas": ["c", "d"], "heads": [0, 1], "relations": ["root", "dep"]}'
    )
    ramura.write([sentence] * 2, tmp_path / "out", format=format)
    back, _ = ramura.read(tmp_path / "out", format="tokens" if format == "text" else format)
    lost = [name for name in sentence.layers() if name not in back.layers()]
    assert FORMATS[format].lost(sentence) == lost
    assert [name for name in sentence.layers() if name in caplog.text] == lost
    assert len(caplog.records) == bool(lost)
