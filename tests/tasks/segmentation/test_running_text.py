import json

import pytest
from support import INPUTS, read_data

import ramura
from ramura import Sentence
from ramura.data.schemes.scheme import load_scheme
from ramura.data.text.passages import lines_of, passages
from ramura.tasks.segmentation.running_text import own_tokens, typed_tokens, write_out


def written(sentences, scheme="penn", tokens=own_tokens):
    return write_out((one, tokens(one, load_scheme(scheme))) for one in sentences)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("`` I do n't , '' he said -LRB- twice -RRB- .", '"I don\'t," he said (twice).'),
        ("Să -l vadă într- o „ zi ” : 5 % .", "Să-l vadă într-o „zi”: 5%."),
        ('Thế thôi " .', 'Thế thôi".'),
        ("我们 用 GPU 。", "我们用GPU。"),
    ],
)
def test_bare_words_are_spaced_as_people_type(words, text):
    assert written([Sentence(words.split())]).text.strip() == text


def test_a_treebanks_own_spacing_is_kept_and_can_be_closed_up():
    sentence = Sentence(["Có", "25 . 000", "người", "!"], text="Có 25 . 000 người !")
    assert written([sentence]).text == "Có 25 . 000 người ! "
    assert written([sentence], tokens=typed_tokens).text == "Có 25.000 người! "


def test_the_words_of_a_contraction_share_its_offsets():
    text, (sentence,) = written(ramura.read(INPUTS / "multiword.conllu"), "ud")
    assert text.strip() == next(ramura.read(INPUTS / "multiword.conllu")).text
    assert len(sentence.offsets) == 5 > len(set(sentence.offsets))


def test_space_after_is_followed_where_there_is_no_text():
    rows = ["1\ta" + "\t_" * 7 + "\tSpaceAfter=No", "2\tb" + "\t_" * 8, "3\t." + "\t_" * 8]
    block = "\n".join(rows) + "\n\n"
    assert written(read_data(block + "# newpar\n" + block), "ud").text == "ab . \n\nab . "


def test_real_conllu_is_written_as_its_own_text(shared):
    sentences = list(ramura.read(shared / "data/ro-rrt/ro_rrt-ud-dev.conllu"))
    text, placed = written(sentences, "ud")
    assert [one.text for one in placed] == [one.text for one in sentences]
    assert all(tuple(text[a:b] for a, b in one.offsets) == one.words for one in placed)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("auto", ["Title", "It runs\r\non,\nAna said.", "new one", "last"]),
        ("sentences", ["Title", "It runs", "on,", "Ana said.", "new one", "last"]),
        ("wrapped", ["Title\nIt runs\r\non,\nAna said.\rnew one", "last"]),
    ],
)
def test_what_a_line_break_means(rule, expected):
    text = "\ufeffTitle\nIt runs\r\non,\nAna said.\rnew one\n \nlast"
    found = list(passages(lines_of(text), "f", rule))
    assert [one.text.strip() for one in found] == expected
    assert all(text.startswith(one.text.rstrip(), one.offset) for one in found)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("good shirt\nthin cloth\nwill buy again", [1, 1, 1]),
        ("good shirt\nthin cloth\nwill buy again.", [1, 1, 1]),
        ("Roses are red,\nViolets are blue\nand so are you", [2, 1]),
        ("The delegation will visit some schools in\nNorthern Ireland next week.", [2]),
        ("Farmers harvest their rice early this year\n" + "The tide is rising. " * 5, [1, 1]),
        ("Steps to take before the rice is cooked\n1. Wash it.\nb) Soak it.", [1, 1, 1]),
        ("Short heading\nIt rained.", [1, 1]),
    ],
)
def test_only_wrapped_prose_runs_on(text, lines):
    assert [len(one.text.splitlines()) for one in passages(lines_of(text), "f", "auto")] == lines


@pytest.mark.parametrize(
    "other",
    ['"offsets": [1]', '"confidence": 0.5', '"text": 3', '"text": "a", "offsets": [[0, 5]]'],
)
def test_other_programs_keys_pass_through_json(cli, other):
    line = '{"words": ["a"], ' + other + "}"
    (record,) = cli("convert", "-", "--to", "jsonl", stdin=line.encode()).out.splitlines()
    assert json.loads(record) == json.loads(line)
