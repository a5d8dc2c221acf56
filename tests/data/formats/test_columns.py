"""Column files as treebanks and spreadsheets write them."""

from dataclasses import replace

import pytest
from support import INPUTS, read_data

import ramura
from ramura.data.formats import FORMATS

WORDS = [("Ana", "are", "mere"), ("Ion", "vine")]
TAGS = [("Np", "Vm", "Nc"), ("Np", "Vm")]
LEMMAS = [("Ana", "avea", "măr"), ("Ion", "veni")]


def table(header, row, between):
    sentences = (
        "".join(
            row.format(s=s, n=n + 1, z=n, w=w, t=t, l=lemma, first=f"Sentence: {s}" * (not n))
            + "\n"
            for n, (w, t, lemma) in enumerate(zip(*columns, strict=True))
        )
        for s, columns in enumerate(zip(WORDS, TAGS, LEMMAS, strict=True), 1)
    )
    return (header + between.join(sentences)).replace("|", "\t")


@pytest.mark.parametrize(
    ("header", "row", "between"),
    [
        ("", "{w}|{l}|{t}", "\n"),
        ("", "{w}|{t}|{l}", "\n"),
        ("", "{w}|X|{t}", "\n"),
        ("", "{n}|{w}|{t}", ""),
        ("", "{z}|{w}|{t}", ""),
        ("", "{s}|{w}|{t}", ""),
        ("", "s{s}|{w}|{t}", ""),
        ("", "{s}-{n}|{w}|{t}", "\n"),
        ("", '{n}|"{w}"|"{t}"', "\n"),
        ("nr.|cuvânt|etichetă\n", "{n}|{w}|{t}", "\n"),
        ("", "{n}.|{w}|{t}", "\n"),
        ("", "w0{n}|{w}|{t}", ""),
        ("", "s{s}.{n}|{w}|{t}", ""),
        ("", "news/{s}.txt|{w}|{t}", ""),
        ("", "news/all.txt|{z}|{w}|{t}", "\n"),
        ("", "{w}|{t}|{s}", ""),
        ("", "{w}|{t}|{n}", ""),
        ("Wort|POS\n", "{w}|{t}", "\n"),
        ("text|upos|chunk\n", "{w}|{t}|O", "\n"),
        ("#word|tag\n", "{w}|{t}", "\n"),
        ("tag|word\n", "{t}|{w}", "\n"),
        ("Sentence #|Word|POS\n", "{first}|{w}|{t}", ""),
        ("sent_id|token_id|form|xpos|upos|lemma\n", "{s}|{n}|{w}|{t}|X|{l}", ""),
        ("My corpus\nword|pos|chunk\n", "{w}|{t}|O", "\nword|pos|chunk\n"),
    ],
)
def test_each_column_is_found_and_written_back(tmp_path, header, row, between):
    def check(sentences):
        assert [one.words for one in sentences] == WORDS
        assert [one.tags["xpos"] for one in sentences] == TAGS
        assert [one.lemmas for one in sentences] == (LEMMAS if "{l}" in row else [None, None])

    check(sentences := read_data(table(header, row, between)))
    ramura.write(sentences, tmp_path / "out", format="columns")
    check(list(ramura.read(tmp_path / "out")))


@pytest.mark.parametrize("name", ["id-header", "one-word-first", "sentence-ids", "lemma-last"])
def test_numbers_and_lemmas_are_neither_words_nor_tags(name):
    found = [(one.words, one.tags["xpos"]) for one in ramura.read(INPUTS / f"{name}.tsv")]
    assert found == [(("Da",), ("R",))] * (name == "one-word-first") + [
        *zip(WORDS, TAGS, strict=True)
    ]


def test_numbered_words_need_no_tags_and_numbers_can_be_words():
    assert [(one.words, one.tags) for one in read_data(table("", "{n}|{w}", "\n"))] == [
        (words, {}) for words in WORDS
    ]
    assert read_data("1\tMc\n2\tMc\n3\tMc\n")[0].words == ("1", "2", "3")


def test_word_ids_that_repeat_after_a_one_word_sentence_are_not_sentence_ids():
    sentences = read_data("w1\tDa\tR\n\n" + table("", "w{n}|{w}|{t}", "\n"))
    assert [one.words for one in sentences] == [("Da",), *WORDS]


def test_offsets_do_not_end_a_sentence_and_numbers_can_be_tags():
    sentences = read_data("0-2\tDa\tR\n2-3\t!\tZ\n\n0-3\tAna\tNp\n4-8\tvine\tVm\n")
    assert [one.words for one in sentences] == [("Da", "!"), ("Ana", "vine")]
    (sentence,) = read_data("Ana\tNp\t1\nare\tVm\t0\nmere\tNc\t1\nmari\tAf\t0\n")
    assert sentence.tags["xpos"] == ("1", "0", "1", "0")


def test_the_tag_pos_is_no_header():
    assert read_data("'s\tPOS\ndog\tNN\nruns\tVBZ\n")[0].words == ("'s", "dog", "runs")


def test_tags_before_words_get_a_warning(caplog):
    words = ["Ana", "are", "mere", "iar", "Ion", "vinde", "pere"]
    read_data("".join(f"{word}\t{tag}\n" for word, tag in zip(words, "NVNCNVN", strict=True)))
    assert not caplog.text
    read_data("".join(f"{tag}\t{word}\n" for word, tag in zip(words, "NVNCNVN", strict=True)))
    assert "add a header line" in caplog.text


def test_a_spreadsheets_quotes_are_removed_and_a_clean_files_stay():
    first, _ = ramura.read(INPUTS / "spreadsheet-quotes.tsv")
    assert first.words == ("El", "zice", '"', "da", '"', ",")
    assert read_data("a\tN\n\n" * 200 + '""""\tZ\n')[-1].words == ('"',)
    assert read_data('"\tZ\n","\tX\n"a"\tX\n')[0].words == ('"', '","', '"a"')
    assert read_data(FORMATS["columns"].write(ramura.Sentence(['","'])))[0].words == ('","',)


def test_a_blank_line_inside_a_numbered_sentence_is_an_error():
    with pytest.raises(ramura.InputError, match="data:3: the sentence starts at word '2'"):
        read_data(table("", "{n}|{w}|{t}", "\n").replace("\n", "\n\n", 1))
    assert len(read_data("1\ta\tN\n2\tb\tV\n\n3\tc\tN\n")) == 2


def test_new_lemmas_replace_those_of_the_file():
    (sentence,) = read_data("vine\tvine\tVm\n")
    assert FORMATS["columns"].write(replace(sentence, lemmas=("veni",))) == "vine\tveni\tVm\n\n"


def test_real_lemmas(shared):
    assert next(ramura.read(shared / "data/ro-rrt/dev.tsv")).lemmas[:3] == ("întru", "un", "zi")
