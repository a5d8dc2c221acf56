"""Raw text keeps its documents, paragraphs and every space, however long its lines are."""

import os
import re
import tracemalloc
import unicodedata
from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INPUTS, read_data

import ramura
from ramura import Dependencies, Sentence
from ramura.data.formats.reader import Reader
from ramura.data.formats.writer import encoded
from ramura.data.text import lines, passages

CORPUS = INPUTS / "corpus"


def split(passage):
    """Stands for a model: a sentence ends at a full stop, and ``New York`` is one word."""
    sentences, words = [], list(re.finditer(r"New\s+York|\.|[^\s.\u200b]+", passage.text))
    while words:
        end = next((n for n, word in enumerate(words, 1) if word[0] == "."), len(words))
        own, words = words[:end], words[end:]
        sentences.append(
            Sentence(
                [word[0] for word in own],
                {"upos": ["X"] * end},
                text=passage.text[own[0].start() : own[-1].end()],
                offsets=tuple((passage.offset + w.start(), passage.offset + w.end()) for w in own),
                lemmas=[word[0] for word in own],
                dependencies=Dependencies([0] + [1] * (end - 1), ["root"] + ["dep"] * (end - 1)),
            )
        )
    return passage.locate(sentences)


def sentences_of(*paths, rule="auto", format=None):
    found = Reader(paths, segmenting=True, format=format).with_text(rule)
    return [sentence for passage in found for sentence in split(passage)]


def as_conllu(sentences, after=None):
    return b"".join(encoded(sentences, "conllu", after)).decode()


def rebuilt(conllu):
    """As another program would do it, from the rows alone."""

    def unescape(text):
        marks = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}
        return re.sub(r"\\(u....|.)", lambda m: marks.get(m[1]) or chr(int(m[1][1:], 16)), text)

    text = ""
    for row in (line.split("\t") for line in conllu.split("\n") if line[:1].isdigit()):
        notes = {key: unescape(one) for key, one in (n.split("=", 1) for n in row[9].split("|"))}
        text += notes.get("SpacesBefore", "")
        text += notes.get("SpacesInToken") or notes.get("Uncomposed") or row[1]
        text += "" if "SpaceAfter" in notes else notes.get("SpacesAfter", " ")
    return text


def is_valid(conllu, path):
    udtools = pytest.importorskip("udtools")
    path.write_text(conllu)
    return udtools.Validator(lang="ud", level=2, output=None).validate_files([str(path)]).passed()


def test_files_are_documents_with_paragraphs_and_stable_ids(monkeypatch, tmp_path):
    monkeypatch.chdir(INPUTS)
    found = sentences_of("corpus/paragraphs-a.txt", "corpus/paragraphs-b.txt")
    assert [(*one.place, one.id) for one in found] == [
        ("corpus/paragraphs-a.txt", 1, "corpus:paragraphs-a.txt@0"),
        ("corpus/paragraphs-a.txt", 1, "corpus:paragraphs-a.txt@10"),
        ("corpus/paragraphs-a.txt", 2, "corpus:paragraphs-a.txt@33"),
        ("corpus/paragraphs-b.txt", 1, "corpus:paragraphs-b.txt@0"),
    ]
    assert sentences_of(CORPUS / "paragraphs-b.txt")[0].id == found[-1].id
    conllu = as_conllu(found)
    assert (conllu.count("# newdoc id = corpus/"), conllu.count("# newpar\n")) == (2, 3)
    assert conllu == as_conllu(found[:1]) + as_conllu(found[1:], found[0].place)
    assert is_valid(conllu, tmp_path / "out")
    backwards = read_data(as_conllu(found[::-1]))
    assert [(one.place, one.id) for one in backwards] == [(s.place, s.id) for s in found[::-1]]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["2020/news"], ["news/a", "news/deep/a"]),
        (["2020/news/a", "2020/news/deep/a"], ["news/a", "news/deep/a"]),
        (["2020/news/a", "blogs"], ["blogs/a", "news/a"]),
        (["2020/news/a", "2021/news/a"], ["2020/news/a", "2021/news/a"]),
    ],
)
@pytest.mark.parametrize(
    ("text", "line"), [("Il dort.", ""), ("# newdoc\n1\tIl" + "\t_" * 8, ":1")]
)
def test_names_do_not_depend_on_the_current_folder_or_the_order(
    monkeypatch, tmp_path, given, expected, text, line
):
    for folder in ("2020/news/deep", "2020/news", "2021/news", "blogs"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "a").write_text(text)
    for folder, step in ((tmp_path, 1), (tmp_path / "2020/news", -1), (tmp_path.anchor, 1)):
        monkeypatch.chdir(folder)
        paths = [os.path.relpath(tmp_path / one) for one in given[::step]]
        found = Reader(paths, segmenting=True).with_text("auto")
        assert sorted(one.document for one in found) == [name + line for name in expected]


PIECES = [*"ab.. \t\n\n\xa0\u200b|\\", "\r\n", "\r", "e\u0301", "New\nYork", "New  York", "Été"]
PIECES += ["\x1b", "a\ufeffb"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.data())
def test_any_text_is_rebuilt_exactly_and_its_offsets_read_back(text, data):
    rule = data.draw(st.sampled_from(["auto", "sentences", "wrapped"]))
    with pytest.MonkeyPatch.context() as patch:
        if data.draw(st.booleans()):  # Lines then come in pieces, and passages are cut.
            patch.setattr(lines, "PIECE", 6)
            patch.setattr(lines, "_LAST_PIECE", 2)
            patch.setattr(passages, "_LONG", 4)
        text = data.draw(st.sampled_from(["a", " a", "\n\na"])) + text
        found = [
            one for passage in passages.passages_of_text(text, rule, "d") for one in split(passage)
        ]
    conllu = as_conllu(found)
    assert rebuilt(conllu) == text
    assert unicodedata.is_normalized("NFC", conllu)
    for written in (conllu, b"".join(encoded(found, "jsonl"))):
        back = read_data(written)
        assert [(s.text, s.offsets, s.spaces) for s in back] == [
            (s.text, s.offsets, s.spaces) for s in found
        ]


def test_awkward_texts_give_valid_conllu(tmp_path):
    texts = {"a b.txt": "  E\u0301te\u0301 a\u0300 New\nYork.Fin", "e\u0301.txt": "Un\u200bmot."}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    found = sentences_of(tmp_path, CORPUS / "spaces.txt", rule="wrapped")
    assert (
        rebuilt(as_conllu(found)) == "".join(texts.values()) + (CORPUS / "spaces.txt").read_text()
    )
    assert is_valid(as_conllu(found), tmp_path / "out")
    assert read_data(as_conllu(found))[0].words == ("Été", "à", "New York", ".")


def test_every_file_of_a_folder_of_text_is_read_but_not_a_treebanks_readme(tmp_path, caplog):
    assert len({one.document for one in sentences_of(CORPUS / "docs")}) == 5
    (tmp_path / "README.md").write_text("About this treebank.")
    (tmp_path / "a.mrg").write_text("(S (NP (N a)) (V b))")
    with caplog.at_level("INFO", "ramura"):
        (sentence,) = Reader(tmp_path, segmenting=True).with_text("auto")
    assert sentence.id.endswith("a.mrg#1")
    assert "README.md" in caplog.text


@pytest.mark.parametrize("between", [" ", "\n", ""])
def test_a_huge_line_streams_and_is_cut_between_sentences(tmp_path, between):
    sentence = "Dr. Smith, of Acme Inc. Europe,\nslept soundly. " if between else "今天下雨了。"
    (tmp_path / "huge").write_text(sentence.replace("\n", between) * 400_000)
    reader = Reader(tmp_path / "huge", format="text")
    tracemalloc.start()
    found = list(islice(reader.with_text("wrapped"), 10))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert all(one.offset % len(sentence) == 0 and len(one.text) < 40_000 for one in found)
    assert (peak < 3e6, 0 < reader.bytes_read < 1e6) == (True, True)


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_each_sentence_carries_its_rows_fields(name):
    found, name = sentences_of(CORPUS / name), f"corpus:{name}"
    first, second = {"id": "r1", "date": "2024-01-02"}, {"id": "r2", "date": "2024-01-03"}
    expected = [(f"{name}#1@0", first), (f"{name}#1@14", first), (f"{name}#2@0", second)]
    for back in (found, read_data(as_conllu(found)), read_data(b"".join(encoded(found, "jsonl")))):
        assert [(one.id, one.metadata) for one in back] == expected


TEXTS = ['"Oui," dit-il; puis\n\nil part', "Il dort, ici"]


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.to_csv(path),
        lambda frame, path: frame.to_csv(
            path, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
        ),
        lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16", index=False),
        lambda frame, path: frame.to_csv(path, quoting=1, compression="gzip"),
        lambda frame, path: path.write_text("sep=,\nMy reviews,,\n,,\n" + frame.to_csv()),
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        lambda frame, path: frame.to_parquet(path),
    ],
)
@pytest.mark.parametrize("column", ["Text", "body"])
def test_tables_as_pandas_and_spreadsheets_save_them(tmp_path, caplog, save, column):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"who": ["a", "b", "c"], column: [TEXTS[0], None, TEXTS[1]]})
    save(frame, path := tmp_path / "rows.csv")
    if column == "body":
        with pytest.raises(ramura.InputError, match=r"no column 'text'.*'who', 'body'.*--text-col"):
            sentences_of(path)
    found = sentences_of(path, format="table:body" if column == "body" else None)
    assert rebuilt(as_conllu(found)) == "".join(TEXTS)
    assert [(one.metadata["who"], one.paragraph) for one in found] == [("a", 1), ("a", 2), ("c", 1)]
    assert "no sentence: 1" in caplog.text


def test_headings_between_tabs_may_be_any_few_words(tmp_path):
    (tmp_path / "data").write_text("Numéro\tAvis du client\n1\tIl pleut très fort.\n")
    with pytest.raises(ramura.InputError, match="'Numéro', 'Avis du client'"):
        sentences_of(tmp_path / "data")


def test_a_table_with_no_header_and_no_quoting(tmp_path):
    (tmp_path / "data").write_text('1\t"Oui," dit-il\tgood\n2\tIl dort\tbad\n')
    found = sentences_of(tmp_path / "data", format="table:2")
    assert [(one.text, one.metadata["3"]) for one in found] == [
        ('"Oui," dit-il', "good"),
        ("Il dort", "bad"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n1,Il dort\n2,Oui, il dort\n", ":3: 3 cells came"),
        ('id,text\n1,"Il dort\n2,Elle vient\n', ":2: the quotes"),
        ('# a note\n{"text": "Il dort"}\n{"text": 7}\n', ":3: .* not text"),
    ],
)
def test_a_bad_row_names_its_line(tmp_path, text, message):
    (tmp_path / "rows.csv").write_text(text)
    with pytest.raises(ramura.InputError, match=message):
        sentences_of(tmp_path / "rows.csv")


def test_parquet_and_a_dataframe_have_a_row_for_each_word(tmp_path, monkeypatch):
    pandas = pytest.importorskip("pandas")
    monkeypatch.setattr("ramura.data.formats.word_rows._SENTENCES_A_GROUP", 1)
    first, second, third = sentences_of(CORPUS / "rows.csv")
    tree = ramura.Tree([("S", 0, 3), ("NP", 0, 1)])
    confidence = ramura.Confidence(0.5, {}, (0.25, 0.75))
    sentences = [
        replace(first, metadata={"word": 1, "stars": None}),
        replace(second, metadata={"word": "two", "stars": 1}, tree=tree, confidence=confidence),
        replace(third, metadata={"stars": 2.5}),
    ]
    ramura.write(sentences, tmp_path / "out", format="parquet")
    stored = pandas.read_parquet(tmp_path / "out")
    for frame in (stored, ramura.to_dataframe([sentences[:2], sentences[2:]])):
        assert list(frame.word) == [word for one in sentences for word in one.words]
        rows = frame[frame.sentence_id == second.id]
        assert (list(rows["head"]), list(rows.start)) == ([0, 1, 1], [14, 17, 21])
        assert list(rows.tree) == ["(S(NP*)", "*", "*)"]
        assert [list(one) for one in rows.tree_probability] == [[0.25, 0.75], [], []]
        assert list(frame.stars.dropna().unique()) == [1, 2.5]
    assert list(stored.meta_word.dropna().unique()) == ["1", "two"]
