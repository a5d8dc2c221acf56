"""Choosing lemmas, with a network that has no opinion unless a test gives it one."""

import json

import numpy as np
import pytest

from ramura import Sentence
from ramura.data.schemes.scheme import Scheme
from ramura.support.errors import InputError
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits, Request
from ramura.tasks.lemmas.task import LemmaOptions, Lemmatization
from ramura.tasks.tagging.task import Tagging, TaggingOptions

GERMAN = """Häuser/NOUN/Haus Bücher/NOUN/Buch Dächer/NOUN/Dach Kinder/NOUN/Kind Tücher/NOUN/Tuch
schöner/ADJ/schön größer/ADJ/groß kleiner/ADJ/klein neuer/ADJ/neu schneller/ADJ/schnell
sein/AUX/sein sein/DET/seiner Details/NOUN/Detail tests/NOUN/test hits/NOUN/hit"""
TURKISH = "İşler/NOUN/iş Işık/NOUN/ışık ALTI/NUM/altı İnce/ADJ/ince Bir/NUM/bir Eski/ADJ/eski"

ROMANIAN = "cărți/NOUN/carte părți/NOUN/parte învață/VERB/învăța nopți/NOUN/noapte şi/CCONJ/și"


def sentences(text):
    rows = [item.split("/") for item in text.split()]
    return [Sentence([word], {"upos": [tag]}, lemmas=[lemma]) for word, tag, lemma in rows]


def learn(text):
    return Lemmatization.learn(sentences(text), Scheme(name="none"), LemmaOptions(), None)


def lemmas(task, text, **request):
    """The lemmas of words whose tags the tagger is sure of."""
    words, tags = zip(*(item.rsplit("/", 1) for item in text.split()), strict=True)
    names = tuple(sorted(set(tags)))
    drafts, slots = Drafts([Sentence(words)], Request(**request)), len(words) + 2
    of_tags = np.zeros((1, slots, len(names)), np.float32)
    of_tags[0, np.arange(1, slots - 1), list(map(names.index, tags))] = 9
    tagger = Tagging(options=TaggingOptions(), tags={"upos": names})
    tagger.decode(Logits([len(words)], {"upos": of_tags}), drafts)
    task.decode(Logits([len(words)], {"scripts": np.zeros((1, slots, len(task.scripts)))}), drafts)
    return " ".join(drafts.values["lemmas"])


@pytest.mark.parametrize("confidence", [False, True])
@pytest.mark.parametrize(
    ("treebank", "words", "expected"),
    [
        (GERMAN, "Löcher/NOUN Fächer/NOUN Rinder/NOUN", "Loch Fach Rind"),
        (GERMAN, "sein/AUX sein/DET", "sein seiner"),
        (GERMAN, "weicher/ADJ", "weich"),
        (
            GERMAN,
            "https://exemple.org/Tests/NOUN Ana@x.org/NOUN",
            "https://exemple.org/Tests Ana@x.org",
        ),
        (TURKISH, "İki/NUM İlk/ADJ SICAK/ADJ", "iki ilk sıcak"),
        (TURKISH, "İșler/NOUN", "iș"),
        (ROMANIAN, "cărţi/NOUN învaţă/VERB hărţi/NOUN şi/CCONJ", "carte învăţa harte și"),
    ],
)
def test_lemmas_follow_the_treebank(treebank, words, expected, confidence):
    assert lemmas(learn(treebank), words, confidence=confidence) == expected


def test_nothing_saved_shows_the_order_of_the_text():
    items = GERMAN.split()
    forwards, backwards = learn(GERMAN), learn(" ".join(reversed(items)))
    assert forwards.model_dump_json() == backwards.model_dump_json()
    joined = learn(" ".join(items[7:])).extended(learn(" ".join(items[:7])))
    assert joined.lexicon.model_dump_json() == forwards.lexicon.model_dump_json()
    words = list(json.loads(forwards.model_dump_json())["lexicon"]["words"])
    assert words == sorted(words)


def overridden(tmp_path, text):
    path = tmp_path / "lexicon.tsv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return learn(GERMAN).with_lexicon(path, {"NOUN", "ADJ"})


def test_a_users_lexicon_overrides_the_model(tmp_path, caplog):
    lines = ["# form, tag, lemma", "Häuser\tNOUN\tHeim", "", "neuer\t_\tNEU", "neuer\tNOUN\tNeuer"]
    lines += ["geht's\t_\tgehen", "Löcher\tNOUN\tLocher", "Löcher\tNOUN\tLoch", "gut\tADV\tgut"]
    task = overridden(tmp_path, "\n".join(lines))
    assert lemmas(task, "Häuser/NOUN HÄUSER/NOUN Bücher/NOUN") == "Heim Heim Buch"
    assert lemmas(task, "Neuer/ADJ neuer/NOUN geht’s/ADJ") == "NEU Neuer gehen"
    assert lemmas(task, "Häuser/ADJ") != "Heim"
    assert lemmas(task, "Löcher/NOUN") == "Loch"
    assert "lexicon.tsv:9: the model has no tag 'ADV'" in caplog.text
    assert "Heim" not in task.model_dump_json()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tNOUN\ta\nb NOUN b\n", r"lexicon.tsv:2: the line has 1 field\b"),
        ("a\tNOUN\ta\tb\n", "lexicon.tsv:1: the line has 4 fields"),
        ("a\tNOUN\ta\n\nb\t\tb\n", "lexicon.tsv:3: the line has an empty field"),
        ("Häuser\tHaus\tNOUN\n", "lexicon.tsv:1: the model has no tag 'Haus'"),
        (b"a\tNOUN\ta\nH\xe4user\tNOUN\tHaus\n", "lexicon.tsv:2: .*UTF-8"),
        ("", "lexicon.tsv: it has no entries"),
    ],
)
def test_a_bad_lexicon_is_refused_by_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        overridden(tmp_path, text)
