import re

import numpy as np
import pytest

from ramura.tasks.segmentation.sentence_ends import keep_quotes_inside, plain_stops, plausible_ends


@pytest.mark.parametrize(
    ("text", "log_odds", "ends"),
    [
        ("thần Pan. Mũ", -1, True),
        ("Khu 9. Tại", -1, True),
        ("160 km. Hồ", -1, True),
        ("am 3. Oktober", -5, False),
        ("tại TP. Huế", -1, False),
        ("ở St. John", -1, False),
        ("do ThS. Lan", -1, False),
        ("thần Pan. mũ", -1, False),
        ("thần Pan.Mũ", -1, False),
    ],
)
def test_a_doubtful_full_stop_ends_a_sentence_unless_it_follows_an_abbreviation(
    text, log_odds, ends
):
    atoms = [found.span() for found in re.finditer(r"\w+|\.", text)]
    margins = np.full(len(atoms), log_odds)
    assert list(plain_stops(text, atoms, margins)) == [2] * ends


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("« Oui.| » Il", "« Oui. »| Il"),
        ("Non. «| Oui", "Non.| « Oui"),
        ("« Quoi ?| » dit", "« Quoi ? » dit"),
        ("好。|”他", "好。”|他"),
        ("好。“|他", "好。|“他"),
        ('dit: "|Oui', 'dit: "Oui'),
        ('Oui.|" Il', 'Oui."| Il'),
        ('Oui.| " Il', 'Oui.| " Il'),
        ("„Ja.“| Er", "„Ja.“| Er"),
        ("Ja.| »Nein", "Ja.| »Nein"),
    ],
)
def test_a_quote_stays_in_the_sentence_that_it_opens_or_closes(found, expected):
    text = found.replace("|", "")
    atoms = [one.span() for one in re.finditer(r"\w+|\S", text)]
    ends = np.array([end == found.index("|") for _, end in atoms])
    keep_quotes_inside(text, atoms, np.where(ends, 1.0, -1.0), ends)
    places = [atoms[gap][1] for gap in np.flatnonzero(ends)]
    assert places == [one.start() for one in re.finditer(r"\|", expected)]


@pytest.mark.parametrize(
    ("log_odds", "reread", "ends"), [(4, False, True), (2, False, False), (2, True, True)]
)
def test_an_end_without_punctuation_needs_a_surer_head_if_nothing_is_reread(log_odds, reread, ends):
    margins = np.array([log_odds, -9])
    assert plausible_ends("Titre Le", [(0, 5), (6, 8)], margins, reread=reread)[0] == ends


def test_an_end_before_a_small_letter_always_needs_a_sure_head():
    atoms, margins = [(0, 1), (1, 2), (3, 5), (5, 6), (7, 9)], np.array([-9, 2, -9, 2, -9])
    assert np.flatnonzero(plausible_ends("K. va. Il", atoms, margins, reread=True)).tolist() == [3]
