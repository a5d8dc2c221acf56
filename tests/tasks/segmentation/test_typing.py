"""How text is typed changes no annotation."""

from dataclasses import replace

import pytest
from support import INPUTS, read_data, train_tiny
from tasks.segmentation.shorthand import conllu

import ramura

SENTENCES = [
    "L'|le|DET|2~ enfant|enfant|NOUN|4 n'|ne|ADV|4~ a|avoir|VERB|0 pas|pas|ADV|4 d'|de|ADP|7~ "
    "amis|ami|NOUN|4~ .|.|PUNCT|4",
    "L'|le|DET|2~ homme|homme|NOUN|7 qu'|que|PRON|5~ elle|lui|PRON|5 attend|attendre|VERB|2 "
    "n'|ne|ADV|7~ a|avoir|VERB|0 pas|pas|ADV|7 d'|de|ADP|10~ argent|argent|NOUN|7 "
    "aujourd'hui|aujourd'hui|ADV|7~ .|.|PUNCT|7",
    "Le|le|DET|2 train|train|NOUN|3 partira|partir|VERB|0 demain|demain|ADV|3 "
    "matin|matin|NOUN|4~ .|.|PUNCT|3",
    'Il|il|PRON|2 voit|voir|VERB|0 "|"|PUNCT|4~ Paris|Paris|PROPN|2~ "|"|PUNCT|4 -|-|PUNCT|7 '
    "peut-être|peut-être|ADV|2~ .|.|PUNCT|2",
]


@pytest.fixture(scope="module", params=["'", "’"])
def folder(request, tmp_path_factory, encoder):
    """A treebank with one kind of apostrophe, and its model."""
    folder = tmp_path_factory.mktemp("typing")
    (folder / "train").write_text(conllu(*SENTENCES * 15).replace("'", request.param), "utf-8")
    options = {"data": folder / "train", "scheme": "ud", "epochs": 12}
    train_tiny(folder / "model", encoder, settings={"keep": "last"}, **options)
    return folder


def predicted(cli, folder, text, *options):
    (one,) = read_data(cli("predict", folder / "model", *options, stdin=text.encode()).out)
    return one


@pytest.mark.parametrize(
    ("name", "number", "options"),
    [("curly-apostrophe.tok", 0, ["--from=tokens"]), ("curly-apostrophe.txt", 1, [])],
)
def test_either_apostrophe_gives_the_same_annotation(cli, folder, name, number, options):
    curly = (INPUTS / "text" / name).read_text("utf-8")
    gold = list(ramura.read(folder / "train"))[number]
    for mark in "’'":
        one = predicted(cli, folder, curly.replace("’", mark), *options)
        assert one.words == tuple(w.replace("’", "'").replace("'", mark) for w in gold.words)
        assert one.annotation() == gold.annotation()


def test_capitals_give_the_annotation_of_ordinary_case(cli, folder):
    text = (INPUTS / "text/capitals.tok").read_text("utf-8")
    for options in (["--from=tokens"], ["--from=text"]):
        one = predicted(cli, folder, text, *options)
        assert one.words == tuple(text.split())
        assert one.annotation() == list(ramura.read(folder / "train"))[2].annotation()


def test_quotes_dashes_spaces_and_capitals_change_no_probability(folder):
    nlp = ramura.load(folder / "model")
    plain = 'Il voit "Paris" - peut-être.'
    (expected,) = nlp(plain, confidence=True)
    for text in ("Il\u00a0voit “Paris” — peut\u2011être.", "Il voit «Paris»\u2009– peut-être."):
        (one,) = nlp(text, confidence=True)
        assert [text[start:end] for start, end in one.offsets] == list(one.words)
        assert replace(one, words=expected.words) == expected
        assert one.confidence == expected.confidence
    (loud,) = nlp.predict([[word.upper() for word in expected.words]], confidence=True)
    assert (loud.lemmas, loud.confidence) == (expected.lemmas, expected.confidence)
