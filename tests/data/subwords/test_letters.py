import random

import pytest
from support import train_tiny

import ramura
from ramura.data.subwords.letters import letter_buckets, letter_features


def test_the_features_of_a_word():
    assert letter_features("Țară-12") == [
        *("2>", "12>", "-12>", "ă-12>", "ră-12>"),
        *("<ț", "<ța", "<țar"),
        "Aa-0",
    ]


def test_the_buckets_are_those_that_saved_models_use():
    assert letter_buckets(["Casa"]).tolist() == [
        [21010, 14357, 64157, 47405, 6321, 19343, 29656, 43196, 4694]
    ]


@pytest.mark.parametrize("letter_width", [0, 8])
def test_endings_tag_new_words_that_the_tokenizer_cannot_read(tmp_path, encoder, letter_width):
    generator = random.Random(0)
    for name in ("train", "test"):
        rows = [
            f"{''.join(generator.choices('αβγδεζηθ', k=6))}{ending}\t{tag}\n" + "\n" * (n % 4 == 3)
            for n, (ending, tag) in enumerate(generator.choices([("ος", "N"), ("ω", "V")], k=400))
        ]
        (tmp_path / name).write_text("".join(rows), "utf-8")
    settings = {"letter_width": letter_width, "segment_words": 0}
    model = train_tiny(
        tmp_path / "m", encoder, data=tmp_path / "train", settings=settings, epochs=4
    )
    accuracy = ramura.evaluate(model, tmp_path / "test").tags["xpos"].accuracy
    assert accuracy > 95 if letter_width else accuracy < 65
