import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramura.data.subwords.addresses import is_address
from ramura.data.subwords.typography import Typography, plain_marks

VOCABULARY = {"le", "train", "Berlin", "NATO", "Pierre", "de"}
FRENCH = ["Il voit l' ami de McCoy à Paris", 'La SNCF dit " pierre " peut-être', "UN GRAND TITRE"]


def count_pieces(word):
    return 1 if word in VOCABULARY else 2


def learnt(sentences):
    return Typography.of([one.split() for one in sentences], count_pieces)


def as_usual(treebank, sentence):
    return " ".join(learnt(treebank).as_usual(sentence.split(" "), count_pieces))


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        ("L’ ami dit « oui » — peut\u2011être 1\u202f000", 'L\' ami dit " oui " - peut-être 1 000'),
        ("LE TRAIN DE LA SNCF À PARIS .", "Le train de la SNCF à Paris ."),
        ("« L’ AMI DE MCCOY »", '" L\' ami de McCoy "'),
        ("LA PIERRE DE BERLIN", "La pierre de Berlin"),
        ("UN GRAND TITRE", "Un grand titre"),
        ("NATO", "NATO"),
        ("Il lit LE GRAND TRAIN ici", "Il lit le grand train ici"),
        ("Il voit ONU , OMS , OTAN et FMI", "Il voit ONU , OMS , OTAN et FMI"),
        ("IBM 和 HP 和 DEC", "IBM 和 HP 和 DEC"),
        ("VOIR WWW.A.FR/B ICI", "Voir WWW.A.FR/B ici"),
    ],
)
def test_words_get_the_treebanks_marks_and_their_ordinary_case(typed, usual):
    assert as_usual(FRENCH, typed) == usual


def test_a_treebank_with_curly_marks_keeps_them():
    treebank = ["l’ ami « oui » – peut-être"]
    assert as_usual(treebank, "l' ami \" oui » — a-b") == 'l’ ami " oui » – a-b'


def test_the_encoder_tells_a_dash_from_a_hyphen_only_if_the_treebank_does():
    marks = ["’", "“", "»", "``", "…", "\u2010", "—", "--"]
    assert " ".join(map(learnt(FRENCH).shown, marks)) == '\' " " " ... - - -'
    assert " ".join(map(learnt(["a-b – c"]).shown, marks)) == '\' " " " ... - – –'


def test_the_small_letter_for_a_capital_i_is_the_treebanks():
    assert as_usual(["ılık bir gün"], "İKİ SICAK İLK GÜN") == "İki sıcak ilk gün"
    assert as_usual(FRENCH, "İKİ SICAK İLK GÜN") == "İki sicak ilk gün"


def test_a_treebank_in_capitals_is_left_so():
    assert as_usual(["SHOW ME FLIGHTS"], "SHOW ME ALL FARES") == "SHOW ME ALL FARES"


def test_the_saved_words_do_not_keep_the_order_of_the_text():
    assert learnt(FRENCH) == learnt(FRENCH[::-1])
    assert learnt(FRENCH).cases == ("McCoy", "Paris", "SNCF", "pierre")


@given(st.lists(st.text(st.one_of(st.characters(), st.sampled_from("İIßΣ’—A ")))))
def test_any_words_stay_as_many_and_marks_stay_in_place(words):
    assert len(learnt(FRENCH).as_usual(words, count_pieces)) == len(words)
    assert all(len(plain_marks(word)) == len(word) for word in words)


def test_addresses():
    assert all(map(is_address, ["https://a.gal/b", "a.b@c.com", "lemonde.fr", "WWW.A.FR"]))
    assert not any(map(is_address, ["etc.", "a.b", "fin.Mais", "@home"]))
