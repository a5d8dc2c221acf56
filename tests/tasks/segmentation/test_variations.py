import re
from random import Random

from ramura.data.text.spacing import Token
from ramura.tasks.segmentation.variations import Variations

SENTENCE = [*map(Token, ["We", "met", "Ana", "in"]), Token("town", space=False), Token(".")]


def test_each_kind_of_variation_is_made_with_its_right_words():
    made = [
        "|".join(t.text for t in one) for one in Variations([SENTENCE], Random(0)).sentences(600)
    ]
    for kind in (
        r"We\|met\|[A-Z]\w{1,2}\.\|Ana\|in\|town\|\.",  # a title
        r"We\|met\|Ana\|[A-Z]\.\|in\|town\|\.",  # an initial
        r"We\|met\|Ana\|in\|town\|[A-Z]{2,5}\|\.",  # an acronym that ends the sentence
        r".*“\|.*\|\.\|”",
        r"\d+\.\|We.*",
        r"We\|met\n\|Ana.*\.",  # a wrapped line
        r"We.*\n",  # a heading
        r"we\|met\|ana\|in\|town\|\.",
    ):
        assert any(re.fullmatch(kind, one) for one in made), kind
    assert [token.text for token in SENTENCE] == ["We", "met", "Ana", "in", "town", "."]
