import re

import numpy as np
import pytest

from ramura.tasks.segmentation.segmenter import _plain_stops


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
    assert list(_plain_stops(text, atoms, margins)) == [2] * ends
